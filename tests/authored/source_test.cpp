#include "runtime/compiler.h"
#include "runtime/libraries.h"
#include "tests/authored/kernel_folder.h"

namespace hone::test {
namespace {

bool lacks_nvrtc() {
  const bool lacks = !find_library(Library::kNvrtc).found();
  if (lacks) WARN("SKIPPED: there is no NVRTC");
  return lacks;
}

Compilation compiled(const KernelFolder& folder) {
  const authored::SharedKernel kernel = folder.read();
  return compile(kernel->recipe(kernel->workloads().at(0), typical_device(90), {{"THREADS", 64}}));
}

TEST_CASE("a compile error names the author's file and line, in a header and after one") {
  if (lacks_nvrtc()) return;
  KernelFolder folder;
  folder.change("[sizes]", "include = [\"headers\"]\n[sizes]");
  folder.write("headers/twice.h",
               "#pragma once\n#include \"twice.h\"\nstruct Once {};\nint first = absent;\n");
  folder.write("scale.cu",
               "#include <twice.h>\n#if 0\n#include \"twice.h\"\n#endif\n#include \"twice.h\"\n"
               "__global__ void scale(const float* x, float* y) { y[0] = missing; }\n");
  const std::string log = compiled(folder).log;
  CAPTURE(log);
  CHECK(says(log, "headers/twice.h(4): error"));
  CHECK(says(log, "scale.cu(6): error"));
  CHECK_FALSE(says(log, "Once"));
}

TEST_CASE(
    "parameters that differ from the arguments do not compile, and name the argument's line") {
  if (lacks_nvrtc()) return;
  KernelFolder folder;
  folder.write("scale.cu", "__global__ void scale(const float* x, double* y) {}");
  CHECK(says(compiled(folder).log, "kernel.toml(17): error"));
  folder.write("scale.cu", "__global__ void scale(const float* x, float* y, int count) {}");
  CHECK(says(compiled(folder).log, "scale must have 2 parameters"));
}

TEST_CASE("a kernel needs no C linkage, and may include the C library's headers") {
  if (lacks_nvrtc()) return;
  KernelFolder folder;
  folder.write("scale.cu",
               "#include <cstdint>\n#include <float.h>\n#include <stdio.h>\n"
               "__constant__ int unused; __global__ void __launch_bounds__(THREADS)\nscale(const "
               "float4* __restrict__ x, "
               "float* y) {\n"
               "#pragma unroll THREADS\nfor (std::int64_t i = 0; i < n; ++i) y[i] = x[i].x > "
               "FLT_MIN ? INFINITY : 0;\n}\n");
  const Compilation compilation = compiled(folder);
  CAPTURE(compilation.log);
  CHECK(compilation.ok);
  CHECK(says(compilation.binary, ".text.scale"));
}

TEST_CASE("the first and the last config of each CUDA example compile") {
  if (lacks_nvrtc()) return;
  for (const std::string name : {"softmax", "stencil", "conv2d"}) {
    const authored::SharedKernel kernel =
        authored::read_kernel_file(HONE_SOURCE_DIR "/examples/kernels/" + name + "/kernel.toml", {},
                                   builtin_catalogue().operators);
    const Workload workload = kernel->workloads().at(0);
    const std::vector<Config> configs = legal_configs(*kernel, workload, typical_device(90));
    REQUIRE_FALSE(configs.empty());
    for (const Config& config : {configs.front(), configs.back()}) {
      const Compilation compilation = compile(kernel->recipe(workload, typical_device(90), config));
      CAPTURE(name, compilation.log);
      CHECK(compilation.ok);
    }
  }
}

}  // namespace
}  // namespace hone::test
