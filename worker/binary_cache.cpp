#include "worker/binary_cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <thread>
#include <vector>

#include "common/hash.h"
#include "runtime/child_process.h"
#include "runtime/scratch_folder.h"

namespace hone {
namespace {

namespace fs = std::filesystem;

/// Only files of this extension are ever removed.
constexpr std::string_view kCachedExtension = ".kernel";
constexpr size_t kHashLength = 64;

/// A file is its binary's hash, then the binary.
std::optional<std::string> read_cached_binary(const fs::path& path) {
  const std::optional<std::string> contents = file_contents(path);
  if (!contents || contents->size() <= kHashLength) return std::nullopt;
  std::string binary = contents->substr(kHashLength);
  if (!contents->starts_with(content_hash(binary))) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return binary;
}

/// Held while one process compiles what others may want too. They wait for it, but not for long,
/// since that process may have been stopped.
class CompilingLock {
 public:
  explicit CompilingLock(fs::path binary)
      : path_(binary.replace_extension(fmt::format("lock{}", kCachedExtension))),
        file_(open(path_.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666)) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    while (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
           std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  CompilingLock(const CompilingLock&) = delete;
  CompilingLock& operator=(const CompilingLock&) = delete;
  ~CompilingLock() { unlink(path_.c_str()); }

 private:
  fs::path path_;
  Descriptor file_;
};

}  // namespace

std::string source_key(const Recipe& recipe) {
  std::string text =
      fmt::format("{} {}\n", recipe.kind == RecipeKind::kCpu ? "cpu" : "gpu", recipe.target);
  for (const std::string& flag : recipe.compile_flags)
    text += fmt::format("{}:{}", flag.size(), flag);
  return content_hash(text + "\n" + recipe.source);
}

CachedCompilation BinaryCache::compile(const Recipe& recipe) {
  if (folder_.empty()) return {hone::compile(recipe)};
  const std::string name =
      content_hash(HONE_VERSION + compiler_version(recipe.kind) + source_key(recipe));
  const fs::path path = folder_ / fmt::format("{}{}", name, kCachedExtension);
  std::optional<std::string> binary = read_cached_binary(path);
  std::optional<CompilingLock> lock;
  if (!binary) {
    std::error_code ignored;
    fs::create_directories(folder_, ignored);
    lock.emplace(path);
    binary = read_cached_binary(path);
  }
  if (binary) return {{.ok = true, .binary = std::move(*binary)}, true};
  Compilation compilation = hone::compile(recipe);
  if (compilation.ok) store(path, compilation.binary);
  return {std::move(compilation)};
}

void BinaryCache::store(const fs::path& path, const std::string& binary) {
  std::error_code ignored;
  const fs::path draft =
      fs::path(path).replace_extension(fmt::format("{}{}", getpid(), kCachedExtension));
  if (std::ofstream(draft, std::ios::binary) << content_hash(binary) << binary << std::flush) {
    fs::rename(draft, path, ignored);
  }
  fs::remove(draft, ignored);

  // Listing the folder is slow, so each process lets it pass the cap by a little.
  bytes_since_trim_ += std::ssize(binary);
  if (bytes_since_trim_ > cap_bytes_ / 256) {
    trim();
    bytes_since_trim_ = 0;
  }
}

void BinaryCache::trim() const {
  struct CachedFile {
    fs::file_time_type used;
    int64_t bytes;
    fs::path path;
  };
  std::vector<CachedFile> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code gone;
    const auto bytes = static_cast<int64_t>(entry->file_size(gone));
    if (gone || entry->path().extension() != kCachedExtension) continue;
    files.push_back({entry->last_write_time(gone), bytes, entry->path()});
  }
  std::ranges::sort(files, std::ranges::greater(), &CachedFile::used);
  int64_t total = 0;
  for (const CachedFile& file : files) {
    total += file.bytes;
    if (total > cap_bytes_) fs::remove(file.path, error);
  }
}

}  // namespace hone
