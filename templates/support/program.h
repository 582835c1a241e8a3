// Builds a recipe's source and launches from kernel files and their parameters.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "templates/support/problem.h"
#include "templates/support/sizes.h"
#include "workload/device.h"
#include "workload/recipe.h"

namespace hone {

/// The embedded text of a .cuh or .inc file, by its path under templates/.
std::string_view kernel_file(std::string_view path);

struct KernelSpec {
  std::string_view name;
  /// They follow device/problem.cuh and device/epilogue.cuh. One defines HONE_KERNEL.
  std::vector<std::string_view> files;
  Parameters parameters;
  std::vector<std::pair<std::string, std::string>> macros;
  SizeFormula blocks = 1;
  int64_t threads = 1, shared_bytes = 0, cluster = 1;
  /// Each is a parameter's declaration and its buffer. They come within HONE_PARAMETERS.
  std::vector<std::pair<std::string_view, Buffer>> more_buffers;
  std::string prelude;                ///< Comes just before `files`.
  std::vector<SizedMap> tensor_maps;  ///< Passed after HONE_PARAMETERS.
  /// Two integers come last, for the Upcoming of device/prefetch.cuh. A recipe has kNoHint in both.
  bool takes_prefetch_hint = false;
};

inline constexpr int64_t kNoHint = -1;
bool takes_prefetch_hint(const Kernel& kernel);

/// The extents and strides of a problem, of the type `Index`.
std::string problem_constants(const Problem& problem, KernelSizes& sizes);
/// All of a problem that bears on what is packed from its constants.
std::string packing_facts(const Problem& problem);
/// The array EPILOGUE, which ends with END, and a flag for each step that reads memory.
std::string epilogue_constants(const EpilogueSteps& epilogue);
/// With their values at the top of a range.
std::string parameter_constants(const Parameters& parameters);

class Program {
 public:
  /// Adds to `recipe`, which must outlive the program.
  Program(Recipe& recipe, const Device& device);

  /// Sets aside part of kPacked or kWorkspace, and returns its offset.
  int64_t reserve(Buffer buffer, int64_t bytes);

  /// Adds a kernel that runs for each call.
  void launch(const Problem& problem, const KernelSpec& spec);
  /// Adds a kernel that runs once, on the constants.
  void pack(const Problem& problem, const KernelSpec& spec);

  Recipe& recipe() { return recipe_; }

 private:
  Kernel add_source(const Problem& problem, const KernelSpec& spec);

  Recipe& recipe_;
  int compute_capability_;
};

}  // namespace hone
