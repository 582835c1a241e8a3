// Turns a recipe's source into its binary. Needs no GPU, and any thread may call it.
#pragma once

#include <string>

#include "workload/recipe.h"

namespace hone {

struct Compilation {
  bool ok = false;
  std::string binary;  ///< A cubin, or a shared object for the CPU.
  std::string log;     ///< The compiler's errors, warnings and notes.
};

/// Compiles `source` with `compile_flags`: by NVRTC for `target`, or by the host's C++ compiler
/// ($CXX, else c++) if `kind` is kCpu. Wrong source is a result. A compiler that is missing, lacks
/// the target, is killed, or runs out of memory or disk throws kUnavailable.
Compilation compile(const Recipe& recipe);

/// Gives the recipe its binary, if it has source and none. Source that does not compile throws
/// kFailed, with `what` and the log.
void compile_if_needed(Recipe& recipe, std::string_view what);

/// Names the compiler for a kind of recipe, such as "nvrtc 13.0". Throws kUnavailable if missing.
std::string compiler_version(RecipeKind kind);

}  // namespace hone
