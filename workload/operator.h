// What the rest of Hone may ask of an operator with all its sizes set. docs/operators.md walks
// through writing one. An instance is checked and made canonical when it is built, and any thread
// may call it.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "workload/signature.h"

namespace hone {

class FieldWriter;
class Workload;
struct HostReference;
struct Reference;
struct TestCases;

/// A size that one kernel may take at run time. `write` puts it as a whole number, under this name.
struct FreeSize {
  std::string_view name;
  int64_t value = 1;
};

class Operator {
 public:
  virtual ~Operator() = default;

  /// The first word of its text.
  virtual std::string_view name() const = 0;
  /// All that changes a kernel. Two instances that write the same are the same.
  virtual void write(FieldWriter& fields) const = 0;
  /// In few words, for a table.
  virtual std::string summary() const = 0;
  virtual Signature signature() const = 0;

  virtual Precision arithmetic() const = 0;
  /// The same work in another precision. Unless this is overridden, it throws kBadInput.
  virtual Workload in_precision(Precision precision) const;
  /// Two for each multiply-add. Never 0.
  virtual int64_t flops() const = 0;
  /// What any kernel must read or write. Unless this is overridden, each parameter once.
  virtual int64_t least_traffic_bytes() const;

  /// The sizes that may be ranges (workload/range.h). Unless this is overridden, there are none.
  virtual std::vector<FreeSize> free_sizes() const { return {}; }
  /// The same work with these values for its free sizes. Throws kBadInput if they are
  /// impossible.
  virtual Workload resized(std::span<const int64_t> values) const;

  virtual TestCases test_cases() const = 0;
  virtual Reference reference() const = 0;
  /// Unless it is null, it takes the place of that one.
  virtual const HostReference* host_reference() const { return nullptr; }

  /// The sizes that the cost model learns from, beside FLOPs and bytes.
  using Features = std::array<int64_t, 8>;
  virtual Features features() const { return {}; }
  /// How little the other's best configs say of this one's: 0 for the same work, about 1 for each
  /// factor of two in a size, and infinite for another kind of work.
  virtual double distance(const Operator& other) const;

 protected:
  static double octaves_apart(int64_t a, int64_t b);
};

/// The text that people see and RPCs carry.
std::string to_text(const Operator& op);

}  // namespace hone
