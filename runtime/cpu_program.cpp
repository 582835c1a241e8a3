#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cfenv>
#include <fstream>
#include <map>

#include "common/error.h"
#include "runtime/child_process.h"
#include "runtime/program.h"

namespace hone {
namespace {

/// A shared object loaded from memory.
class SharedObject {
 public:
  explicit SharedObject(const std::string& binary)
      : file_(memfd_create("hone-kernel", MFD_CLOEXEC)),
        path_(fmt::format("/proc/self/fd/{}", file_.get())) {
    if (!(std::ofstream(path_, std::ios::binary) << binary << std::flush)) {
      fail(ErrorKind::kUnavailable, "cannot make a file in memory for a CPU kernel");
    }
    // What -ffast-math links would flush small numbers to zero in all of this thread's arithmetic.
    std::fenv_t arithmetic{};
    std::fegetenv(&arithmetic);
    handle_ = dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL);
    std::fesetenv(&arithmetic);
    if (handle_ == nullptr) fail(ErrorKind::kFailed, "the kernel does not load: {}", dlerror());
  }
  SharedObject(const SharedObject&) = delete;
  SharedObject& operator=(const SharedObject&) = delete;

  ~SharedObject() {
    dlclose(handle_);
    // The loader knows objects by path. If it keeps this one, the next must not get its number.
    if (dlopen(path_.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr) file_.release();
  }

  void* find(const std::string& symbol) const { return dlsym(handle_, symbol.c_str()); }

 private:
  Descriptor file_;
  std::string path_;
  void* handle_ = nullptr;
};

class CpuProgram : public LoadedProgram {
 public:
  explicit CpuProgram(const Recipe& recipe) : object_(recipe.binary) {
    for (const Kernel& kernel : recipe.pack) add(kernel);
    for (const Kernel& kernel : recipe.launch) add(kernel);
  }

  void run(const Kernel& kernel, const DeviceAddresses& addresses, void*) const override {
    std::vector<void*> arguments;
    arguments.reserve(kernel.arguments.size());
    for (const Argument& argument : kernel.arguments) {
      const auto* buffer = std::get_if<Buffer>(&argument);
      arguments.push_back(reinterpret_cast<void*>(buffer != nullptr
                                                      ? addresses.at(static_cast<size_t>(*buffer))
                                                      : std::get<int64_t>(argument)));
    }
    entries_.at(kernel.entry)(arguments.data());
  }

  KernelResources resources(const Kernel&) const override { return {}; }

 private:
  using Entry = void (*)(void* const*);

  void add(const Kernel& kernel) {
    for (const Argument& argument : kernel.arguments) {
      if (std::holds_alternative<TensorMap>(argument))
        bad_input("a CPU kernel takes no tensor map");
    }
    void* entry = object_.find(kernel.entry);
    if (entry == nullptr) fail(ErrorKind::kFailed, "the binary has no kernel \"{}\"", kernel.entry);
    entries_[kernel.entry] = reinterpret_cast<Entry>(entry);
  }

  SharedObject object_;
  std::map<std::string, Entry> entries_;
};

}  // namespace

std::unique_ptr<LoadedProgram> load_cpu_program(const Recipe& recipe) {
  return std::make_unique<CpuProgram>(recipe);
}

}  // namespace hone
