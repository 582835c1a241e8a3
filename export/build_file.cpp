#include <fmt/format.h>
#include <algorithm>

#include "export/host_check.h"
#include "export/plan.h"

namespace hone {

void add_build_file(const ExportPlan& plan, ExportFiles& files) {
  // An author's flags are for that kernel alone.
  const auto built_in = std::ranges::find_if_not(plan.kernels, &ExportedKernel::is_authored);
  const Recipe recipe = built_in != plan.kernels.end()
                            ? built_in->recipe
                            : Recipe{.target = plan.kernels.front().recipe.target};
  const std::string host_reference =
      files.contains(kHostReferencePath) ? std::string(" ") + kHostReferencePath : "";
  std::string own_flags;
  const std::string flags =
      plan.is_cpu()
          ? fmt::format("-O3 {}", fmt::join(recipe.compile_flags, " "))
          : fmt::format("-O2 -gencode=arch=compute_{0},code=sm_{0}", recipe.target.substr(3));
  std::string sources = fmt::format("  kernels/tables.{}", plan.suffix());
  for (size_t task = 0; task < plan.kernels.size(); ++task) {
    sources += "\n  " + plan.source_path(task);
    const ExportedKernel& kernel = plan.kernels[task];
    if (!kernel.is_authored() || kernel.recipe.compile_flags.empty()) continue;
    own_flags += fmt::format(
        "# Its author's flags, which a build without CMake needs "
        "too.\nset_source_files_properties({} PROPERTIES COMPILE_OPTIONS \"{}\")\n",
        plan.source_path(task), fmt::join(kernel.recipe.compile_flags, ";"));
  }
  files["CMakeLists.txt"] = fmt::format(
      R"(# Written by `tunectl export`. Without CMake:
#   {compiler} -std=c++17 {flags} kernels/*.{suffix} check/self_check.{suffix}{host_reference} -o self_check
cmake_minimum_required(VERSION 3.18)
project({name} LANGUAGES {language}{host_language})

{architectures}{host_standard}set(CMAKE_{language}_STANDARD 17)
add_compile_options("$<$<COMPILE_LANGUAGE:{language}>:SHELL:{flags}>")
{own_flags}

add_library({name}_kernels STATIC
{sources})
set_target_properties({name}_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories({name}_kernels PUBLIC ${{CMAKE_CURRENT_SOURCE_DIR}})

add_executable({name}_self_check check/self_check.{suffix}{host_reference})
target_link_libraries({name}_self_check PRIVATE {name}_kernels)
set_target_properties({name}_self_check PROPERTIES OUTPUT_NAME self_check)
enable_testing()
add_test(NAME {name}_self_check COMMAND {name}_self_check)
)",
      fmt::arg("name", plan.name), fmt::arg("compiler", plan.is_cpu() ? "c++" : "nvcc"),
      fmt::arg("language", plan.is_cpu() ? "CXX" : "CUDA"), fmt::arg("flags", flags),
      fmt::arg("own_flags", own_flags), fmt::arg("host_reference", host_reference),
      fmt::arg("host_language", host_reference.empty() || plan.is_cpu() ? "" : " CXX"),
      fmt::arg("host_standard",
               host_reference.empty() || plan.is_cpu() ? "" : "set(CMAKE_CXX_STANDARD 17)\n"),
      fmt::arg("suffix", plan.suffix()), fmt::arg("sources", sources),
      fmt::arg("architectures", plan.is_cpu()
                                    ? ""
                                    : "# The kernels are for one architecture, which the "
                                      "flags name.\nset(CMAKE_CUDA_ARCHITECTURES OFF)\n"));
}

}  // namespace hone
