#include "runtime/libraries.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <mutex>

#include "common/error.h"
#include "common/text.h"

namespace hone {
namespace {

struct LibraryFacts {
  std::string_view name;
  std::string_view file;   ///< Its soname; for the toolkit's libraries, less the CUDA version.
  std::string_view wheel;  ///< Its own folder under site-packages/nvidia, if it has a wheel.
  std::string_view remedy;
  std::string_view package_13, package_12;  ///< For pip, by the release of CUDA.
};

constexpr std::array<LibraryFacts, 5> kLibraryFacts{{
    {"CUDA driver", "libcuda.so.1", "",
     "install NVIDIA's driver; in a container, start it with access to the GPU"},
    {"NVRTC", "libnvrtc.so.", "cuda_nvrtc", "install the CUDA toolkit and set CUDA_HOME",
     "nvidia-cuda-nvrtc", "nvidia-cuda-nvrtc-cu12"},
    {"cuDNN", "libcudnn.so.9", "cudnn", "put cuDNN 9 on LD_LIBRARY_PATH", "nvidia-cudnn-cu13",
     "nvidia-cudnn-cu12"},
    {"cuBLASLt", "libcublasLt.so.", "cublas", "install the CUDA toolkit and set CUDA_HOME",
     "nvidia-cublas", "nvidia-cublas-cu12"},
    {"NVML", "libnvidia-ml.so.1", "", "install NVIDIA's driver with its management library"},
}};
constexpr std::array kToolkitMajors{13, 12};

const LibraryFacts& facts_of(Library library) {
  return kLibraryFacts.at(static_cast<size_t>(library));
}

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::vector<std::string> matching_paths(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  return paths;
}

/// Told from where python3 lies, since running it would slow every start. The link is not followed:
/// that would leave a virtual environment.
std::string python_prefix() {
  const std::string path = environment_value("PATH");
  for (std::string_view folder : split(path, ":")) {
    const std::filesystem::path python = std::filesystem::path(folder) / "python3";
    if (python.is_absolute() && access(python.c_str(), X_OK) == 0) {
      return python.parent_path().parent_path();
    }
  }
  return "";
}

/// Where pip has put the package that holds this library or program, if it has.
std::vector<std::string> folders_around_package() {
  Dl_info library{};
  dladdr(&kToolkitMajors, &library);
  std::error_code error;
  std::vector<std::string> folders;
  for (const std::filesystem::path& package :
       {std::filesystem::weakly_canonical(library.dli_fname, error).parent_path(),
        std::filesystem::read_symlink("/proc/self/exe", error).parent_path().parent_path()}) {
    if (package.filename() == "hone" && exists(package / "__init__.py", error)) {
      folders.push_back(package.parent_path());
    }
  }
  return folders;
}

std::vector<std::string> site_package_folders() {
  std::vector<std::string> folders = folders_around_package();
  const std::string home = environment_value("HOME");
  for (const std::string& prefix :
       {environment_value("VIRTUAL_ENV"), python_prefix(), environment_value("CONDA_PREFIX"),
        home.empty() ? "" : home + "/.local", std::string("/usr/local")}) {
    if (prefix.empty()) continue;
    for (std::string& folder : matching_paths(prefix + "/lib/python3*/*-packages")) {
      folders.push_back(std::move(folder));
    }
  }
  return folders;
}

/// As cuDriverGetVersion counts; 0 with no driver.
int installed_driver_version() {
  int version = 0;
  if (void* get = find_library(Library::kDriver).find("cuDriverGetVersion")) {
    reinterpret_cast<int (*)(int*)>(get)(&version);
  }
  return version;
}

/// Newest first, leaving out toolkits that the driver is too old for.
std::vector<std::string> library_files(Library library) {
  const std::string_view file = facts_of(library).file;
  if (!file.ends_with('.')) return {std::string(file)};
  const int driver_major = installed_driver_version() / 1000;
  std::vector<std::string> files;
  for (int major : kToolkitMajors) {
    if (driver_major == 0 || major <= driver_major)
      files.push_back(fmt::format("{}{}", file, major));
  }
  return files;
}

bool try_to_open(SharedLibrary& shared, const std::string& path) {
  shared.handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (shared.handle == nullptr) {
    shared.tried.emplace_back(dlerror());
    return false;
  }
  link_map* map = nullptr;
  shared.path = dlinfo(shared.handle, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : path;
  return true;
}

SharedLibrary search_for(Library library, const std::vector<std::string>& files) {
  SharedLibrary shared{.library = library};
  if (files.empty()) shared.tried.emplace_back("the driver is too old: CUDA 12 or later is needed");
  for (const std::string& file : files) {
    if (try_to_open(shared, file)) return shared;
    for (const std::string& folder : library_folders(library)) {
      const std::string path = fmt::format("{}/{}", folder, file);
      if (access(path.c_str(), F_OK) != 0) {
        shared.tried.push_back(path);
      } else if (try_to_open(shared, path)) {
        return shared;
      }
    }
  }
  return shared;
}

void open_beside(const SharedLibrary& shared, const char* pattern) {
  const std::filesystem::path folder = std::filesystem::path(shared.path).parent_path();
  for (const std::string& path : matching_paths(folder / pattern)) {
    dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  }
}

/// NVRTC and cuDNN open further libraries by name alone. The loader answers such a request with a
/// library that is already open, wherever that came from.
void open_dependencies(const SharedLibrary& shared) {
  if (shared.library == Library::kNvrtc) open_beside(shared, "libnvrtc-builtins.so.*");
  if (shared.library == Library::kCudnn) {
    // The other parts of cuDNN are opened by this one, which looks in its own folder.
    open_beside(shared, "libcudnn_graph.so.9");
    find_library(Library::kNvrtc);
    find_library(Library::kCublasLt);
  }
}

bool built_with_headers([[maybe_unused]] Library library) {
#ifndef HONE_HAS_CUDNN
  if (library == Library::kCudnn) return false;
#endif
#ifndef HONE_HAS_CUBLASLT
  if (library == Library::kCublasLt) return false;
#endif
#ifdef HONE_HAS_CUDA
  return true;
#else
  return false;
#endif
}

}  // namespace

void* SharedLibrary::find(const char* symbol) const {
  return found() ? dlsym(handle, symbol) : nullptr;
}

void* SharedLibrary::require(const char* symbol) const {
  if (void* address = find(symbol)) return address;
  if (!found()) {
    fail(ErrorKind::kUnavailable, "{} was not found; {}", to_text(library), remedy(library));
  }
  fail(ErrorKind::kUnavailable, "{} at {} has no {}; install a newer one", to_text(library), path,
       symbol);
}

std::vector<std::string> library_folders(Library library) {
  const std::string_view wheel = facts_of(library).wheel;
  if (wheel.empty())
    return {"/usr/local/nvidia/lib64", "/usr/local/nvidia/lib", "/usr/lib/wsl/lib"};

  std::vector<std::string> folders;
  for (const std::string& root : {environment_value("CUDA_HOME"), environment_value("CUDA_PATH"),
                                  std::string("/usr/local/cuda")}) {
    if (root.empty()) continue;
    folders.push_back(root + "/lib64");
    folders.push_back(root + "/lib");
  }
  for (const std::string& site : site_package_folders()) {
    folders.push_back(site + "/nvidia/cu13/lib");
    folders.push_back(fmt::format("{}/nvidia/{}/lib", site, wheel));
  }
  return folders;
}

const SharedLibrary& find_library(Library library) {
  static std::array<std::once_flag, kLibraryFacts.size()> searched;
  static std::array<SharedLibrary, kLibraryFacts.size()> libraries;
  const auto index = static_cast<size_t>(library);
  std::call_once(searched.at(index), [&] {
    libraries[index] = search_for(library, library_files(library));
    if (libraries[index].found()) open_dependencies(libraries[index]);
  });
  return libraries[index];
}

const SharedLibrary& find_nvrtc_12() {
  static const SharedLibrary shared = [] {
    SharedLibrary found = search_for(Library::kNvrtc, {"libnvrtc.so.12"});
    if (found.found()) open_dependencies(found);
    return found;
  }();
  return shared;
}

const SharedLibrary& require_library(Library library) {
  const SharedLibrary& shared = find_library(library);
  if (!shared.found()) {
    fail(ErrorKind::kUnavailable, "{} was not found; {}", to_text(library), remedy(library));
  }
  return shared;
}

std::string library_version(Library library) {
  const SharedLibrary& shared = find_library(library);
  if (!shared.found()) return "";
  if (library == Library::kDriver) {
    const int version = installed_driver_version();
    return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
  }
  if (library == Library::kNvrtc) {
    int major = 0;
    int minor = 0;
    reinterpret_cast<int (*)(int*, int*)>(shared.require("nvrtcVersion"))(&major, &minor);
    return fmt::format("{}.{}", major, minor);
  }
  if (library == Library::kNvml) return "";
  void* get = shared.require(library == Library::kCudnn ? "cudnnGetVersion" : "cublasLtGetVersion");
  const size_t version = reinterpret_cast<size_t (*)()>(get)();
  return fmt::format("{}.{}.{}", version / 10000, version % 10000 / 100, version % 100);
}

std::optional<std::string> why_unusable(Library library) {
  if (!built_with_headers(library)) {
    return "Hone was built without its headers; install them, set CUDA_HOME, and build afresh";
  }
  if (!find_library(library).found()) return fmt::format("not found; {}", remedy(library));
  return std::nullopt;
}

std::string_view to_text(Library library) { return facts_of(library).name; }

std::string remedy(Library library, int driver_version) {
  const LibraryFacts& facts = facts_of(library);
  if (facts.wheel.empty()) return std::string(facts.remedy);
  const int major = driver_version / 1000;
  if (major > 0 && major < 12) return "install a driver for CUDA 12 or later";
  return fmt::format("{}, or run: pip install {}", facts.remedy,
                     major == 12 ? facts.package_12 : facts.package_13);
}

std::string remedy(Library library) { return remedy(library, installed_driver_version()); }

}  // namespace hone
