// Writes a kernel's named numbers into its source. One that is the same for a whole workload is a
// constant. One that follows a range's sizes is a macro of the same name, which reads an argument.
#pragma once

#include <string>
#include <vector>

#include "workload/recipe.h"
#include "workload/size_formula.h"

namespace hone {

using Parameters = std::vector<std::pair<std::string_view, SizeFormula>>;

/// A tensor map at the top of a range. Its rules do not know their argument yet.
struct SizedMap : TensorMap {
  std::vector<SizeRule> rules;
};

class KernelSizes {
 public:
  virtual ~KernelSizes() = default;

  /// Each is an int if it fits one.
  std::string define(const Parameters& parameters);
  std::string define(std::string_view type, const Parameters& parameters);
  /// Each with a constant MOST_NAME too, which is its value at the top.
  std::string define_with_tops(std::string_view type, const Parameters& parameters);
  /// Follows the kernel's files.
  const std::string& ending() const { return ending_; }

 private:
  /// The expression for a value that varies.
  virtual std::string reading(const SizeFormula& value) = 0;
  std::string define(std::string_view type, std::string_view name, const SizeFormula& value);

  std::string ending_;
};

/// Each value that varies is an integer argument, where the kernel's parameters say HONE_SIZES.
class GpuSizes final : public KernelSizes {
 public:
  /// The kernel has its entry, and the arguments that come before the sizes. It must outlive this.
  explicit GpuSizes(Kernel& kernel) : kernel_(kernel), first_(kernel.arguments.size()) {}

  /// Comes after all definitions and HONE_KERNEL, and before the kernel's files.
  std::string opening() const;
  std::string closing() const { return ending() + "#undef HONE_SIZES\n"; }
  /// After all definitions.
  void set_launch(const SizeFormula& blocks, const std::vector<SizedMap>& maps);

 private:
  std::string reading(const SizeFormula& value) override;

  Kernel& kernel_;
  size_t first_;
};

/// A CPU kernel is given only addresses, so a size comes as binary digits: null for 0, and an
/// output's address for 1.
class CpuSizes final : public KernelSizes {
 public:
  /// `buffers` come before the digits.
  CpuSizes(Workload workload, std::vector<Argument> buffers);

  /// Comes before all definitions. Each entry must begin with `read_sizes(addresses)`.
  const std::string& opening() const { return opening_; }
  Kernel kernel(std::string entry) const;

 private:
  std::string reading(const SizeFormula& value) override;

  Workload workload_;
  Kernel kernel_;
  std::string opening_;
};

}  // namespace hone
