// A small kernel in a scratch folder, for tests to spoil.
#pragma once

#include <fstream>

#include "builtin/catalogue.h"
#include "common/error.h"
#include "kernel_file/kernel_file.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace hone::test {

class KernelFolder {
 public:
  KernelFolder() {
    write("scale.cu",
          "__global__ void scale(const float* x, float* y) {\n  y[0] = x[n - 1] * THREADS;\n}\n");
    write("reference.cpp", "void reference(const float* x, float* y) {}\n");
  }

  void write(const std::string& name, const std::string& bytes) const {
    create_directories((folder_.path() / name).parent_path());
    std::ofstream(folder_.path() / name, std::ios::binary) << bytes;
  }
  KernelFolder& change(const std::string& from, const std::string& to) {
    REQUIRE(text.find(from) != std::string::npos);
    text.replace(text.find(from), from.size(), to);
    return *this;
  }
  authored::SharedKernel read(const std::string& name = "kernel.toml",
                              authored::KernelFileOptions options = {}) const {
    write(name, text);
    if (!options.reference.empty()) options.reference = folder_.path() / options.reference;
    return authored::read_kernel_file(folder_.path() / name, options,
                                      builtin_catalogue().operators);
  }
  std::string complaint(const std::string& name = "kernel.toml") const {
    try {
      read(name);
    } catch (const Error& error) {
      CHECK(error.kind() == ErrorKind::kBadInput);
      return error.what();
    }
    return "it was taken";
  }

  std::string text = R"(name = "scale"
source = "scale.cu"
reference = "reference.cpp"
grid = ["n // THREADS"]
block = ["THREADS"]
rules = ["THREADS >= 64"]
[sizes]
n = 4096
[knobs]
THREADS = [32, 64, 2048]
[[arguments]]
name = "x"
type = "float32"
shape = ["n"]
role = "input"
[[arguments]]
name = "y"
type = "float32"
shape = ["n"]
role = "output"
)";

 private:
  ScratchFolder folder_;
};

inline bool says(const std::string& message, const std::string& part) {
  return message.find(part) != std::string::npos;
}

}  // namespace hone::test
