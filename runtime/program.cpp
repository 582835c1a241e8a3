#include "runtime/program.h"

#include "common/error.h"

namespace hone {

std::unique_ptr<LoadedProgram> load_program(const Recipe& recipe, bool dependent_launch) {
  if (recipe.binary.empty()) bad_input("the recipe has no binary; compile it first");
  return recipe.kind == RecipeKind::kCpu ? load_cpu_program(recipe)
                                         : load_cuda_program(recipe, dependent_launch);
}

}  // namespace hone
