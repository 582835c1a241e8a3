#include "runtime/nvrtc.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "common/error.h"
#include "common/text.h"
#include "runtime/libraries.h"
#include "runtime/nvrtc_headers.h"

namespace hone {
namespace {

/// The few calls of nvrtc.h that we need, so that kernels compile where that header is absent.
struct Nvrtc {
  static constexpr int kSuccess = 0, kInvalidOption = 5, kCompilationError = 6;

  int (*version)(int*, int*);
  const char* (*error_string)(int);
  int (*create)(void**, const char*, const char*, int, const char* const*, const char* const*);
  int (*destroy)(void**);
  int (*compile)(void*, int, const char* const*);
  int (*log_size)(void*, size_t*);
  int (*log)(void*, char*);
  int (*cubin_size)(void*, size_t*);
  int (*cubin)(void*, char*);
  int (*architecture_count)(int*);
  int (*list_architectures)(int*);
  int major = 0, minor = 0;
  std::vector<int> architectures;
  std::vector<std::string> include_flags;

  explicit Nvrtc(const SharedLibrary& library)
      : include_flags(toolkit_include_flags(library.path)) {
    const auto find = [&]<class Call>(Call& call, const char* name) {
      call = reinterpret_cast<Call>(library.require(name));
    };
    find(version, "nvrtcVersion");
    find(error_string, "nvrtcGetErrorString");
    find(create, "nvrtcCreateProgram");
    find(destroy, "nvrtcDestroyProgram");
    find(compile, "nvrtcCompileProgram");
    find(log_size, "nvrtcGetProgramLogSize");
    find(log, "nvrtcGetProgramLog");
    find(cubin_size, "nvrtcGetCUBINSize");
    find(cubin, "nvrtcGetCUBIN");
    find(architecture_count, "nvrtcGetNumSupportedArchs");
    find(list_architectures, "nvrtcGetSupportedArchs");
    check(version(&major, &minor));
    int count = 0;
    check(architecture_count(&count));
    architectures.resize(static_cast<size_t>(count));
    check(list_architectures(architectures.data()));
  }

  bool at_least(int wanted_major, int wanted_minor) const {
    return std::pair(major, minor) >= std::pair(wanted_major, wanted_minor);
  }

  void check(int result, std::string_view detail = {}) const {
    if (result == kSuccess) return;
    fail(ErrorKind::kUnavailable, "NVRTC cannot run: {} {}", error_string(result), detail);
  }

  std::string fetch(void* program, int (*get_size)(void*, size_t*),
                    int (*get)(void*, char*)) const {
    size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    if (size != 0) check(get(program, bytes.data()));
    return bytes;
  }
};

const Nvrtc& nvrtc() {
  static const Nvrtc library(require_library(Library::kNvrtc));
  return library;
}

const Nvrtc& nvrtc_for(int architecture) {
  if (architecture >= 75) return nvrtc();
  if (!find_nvrtc_12().found()) {
    fail(ErrorKind::kUnavailable, "sm_{} needs the NVRTC of CUDA 12; {}", architecture,
         remedy(Library::kNvrtc, 12000));
  }
  static const Nvrtc library(find_nvrtc_12());
  return library;
}

/// 90 for "sm_90a".
int architecture_of(const std::string& target) {
  const size_t digits = target.size() - (target.ends_with('a') ? 4 : 3);
  const int64_t number =
      target.starts_with("sm_") ? parse_integer(target.substr(3, digits)).value_or(0) : 0;
  if (number < 50 || number > 999) bad_input("no GPU is a \"{}\"", clean_text(target, 60));
  return static_cast<int>(number);
}

/// NVRTC reports a lack of memory as it does wrong source.
bool blames_the_machine(const std::string& log) {
  const std::string text = lower_case(log);
  const auto says = [&](std::string_view words) { return text.find(words) != std::string::npos; };
  return text.empty() || says("out of memory") || says("memory allocation failure");
}

}  // namespace

int architecture_to_compile_for(int wanted, std::span<const int> known) {
  int chosen = 0;
  for (const int each : known) {
    const bool is_tegra = each == 72 || each == 87 || each == 101;  // Its cubins run on it alone.
    const bool runs = each == wanted || (each / 10 == wanted / 10 && each < wanted && !is_tegra);
    if (runs) chosen = std::max(chosen, each);
  }
  return chosen;
}

Compilation compile_for_gpu(const Recipe& recipe) {
  const int wanted = architecture_of(recipe.target);
  const Nvrtc& library = nvrtc_for(wanted);
  const int chosen = architecture_to_compile_for(wanted, library.architectures);
  if (chosen == 0) {
    fail(ErrorKind::kUnavailable, "NVRTC {}.{} cannot compile for sm_{}; it needs a newer one: {}",
         library.major, library.minor, wanted, remedy(Library::kNvrtc));
  }
  const std::string architecture =
      "-arch=" + (chosen == wanted ? recipe.target : fmt::format("sm_{}", chosen));
  std::vector<const char*> flags{architecture.c_str(), "-std=c++17"};
  if (library.at_least(12, 4)) flags.push_back("--minimal");
  // NVRTC's own cache starts the driver, and we keep the binaries ourselves.
  if (library.at_least(12, 9)) flags.push_back("--no-cache");
  for (const std::string& flag : library.include_flags) flags.push_back(flag.c_str());
  for (const std::string& flag : recipe.compile_flags) flags.push_back(flag.c_str());

  const MemoryHeaders& headers = c_library_headers();
  void* program = nullptr;
  library.check(library.create(&program, recipe.source.c_str(), "kernel.cu",
                               static_cast<int>(headers.names.size()), headers.texts.data(),
                               headers.names.data()));
  const std::unique_ptr<void*, int (*)(void**)> owner(&program, library.destroy);
  const int result = library.compile(program, static_cast<int>(flags.size()), flags.data());
  const std::string log = library.fetch(program, library.log_size, library.log);
  Compilation compilation{.log = std::string(trim(log.substr(0, log.find('\0'))))};
  const bool refused = result == Nvrtc::kCompilationError || result == Nvrtc::kInvalidOption;
  if (refused && !blames_the_machine(compilation.log)) return compilation;
  library.check(result, compilation.log);
  compilation.binary = library.fetch(program, library.cubin_size, library.cubin);
  compilation.ok = !compilation.binary.empty();
  if (!compilation.ok) compilation.log += fmt::format("\n{} gives no cubin", recipe.target);
  return compilation;
}

std::string nvrtc_version() { return fmt::format("nvrtc {}.{}", nvrtc().major, nvrtc().minor); }

}  // namespace hone
