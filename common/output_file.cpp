#include "common/output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <random>

#include "common/error.h"
#include "common/text.h"

namespace hone {
namespace {

namespace fs = std::filesystem;

std::string shown_path(const fs::path& path) { return clean_text(path.string(), 1024); }

[[noreturn]] void fail_to_write(const fs::path& path, int cause) {
  fail(ErrorKind::kFailed, "cannot write \"{}\": {}", shown_path(path),
       std::generic_category().message(cause));
}

/// Where a path leads once its links are followed.
struct Destination {
  explicit Destination(const fs::path& given) : path(given) {
    constexpr int kMostLinks = 40;
    std::error_code error;
    for (int links = 0; is_symlink(status = fs::symlink_status(path, error)); ++links) {
      if (fs::equivalent(path.parent_path(), "/proc/self/fd", error)) {
        inherited = parse_integer(path.filename().string());
        return;
      }
      if (links == kMostLinks) fail_to_write(given, ELOOP);
      path = path.parent_path() / fs::read_symlink(path, error);
    }
  }

  bool is_stream() const { return inherited || is_fifo(status) || is_character_file(status); }

  /// An inherited descriptor is shared, since opening its file anew would undo a shell's ">>".
  int open_in_place() const {
    if (inherited) return fcntl(static_cast<int>(*inherited), F_DUPFD_CLOEXEC, 0);
    return open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  }

  fs::path path;
  fs::file_status status;
  std::optional<int64_t> inherited;  ///< The descriptor that /dev/stdout or /dev/fd/N names.
};

/// Returns errno, or 0.
int write_all_bytes(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return errno;
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return 0;
}

void write_and_close(const fs::path& path, int descriptor,
                     const std::function<void(const ByteSink&)>& produce) {
  if (descriptor < 0) fail_to_write(path, errno);
  try {
    produce([&](std::string_view bytes) {
      if (const int cause = write_all_bytes(descriptor, bytes)) fail_to_write(path, cause);
    });
  } catch (...) {
    close(descriptor);
    throw;
  }
  if (close(descriptor) != 0) fail_to_write(path, errno);
}

}  // namespace

void check_output(const fs::path& path, const OutputKind& kind) {
  if (path.empty()) bad_input("the file to write needs a name");
  const Destination destination(path);
  if (destination.is_stream() || !exists(destination.status)) return;
  if (is_regular_file(destination.status)) {
    std::error_code error;
    const uintmax_t size = fs::file_size(destination.path, error);
    if (size == 0) return;
    std::string start(std::min<uintmax_t>(size, kind.bytes_needed), '\0');
    std::ifstream file(destination.path, std::ios::binary);
    if (file.read(start.data(), std::ssize(start)) && kind.recognises(start)) return;
  }
  bad_input("\"{}\" exists and is not {}, so it was left as it is; name another file, or remove it",
            shown_path(path), kind.name);
}

void write_output(const fs::path& path, const OutputKind& kind, std::string_view bytes) {
  check_output(path, kind);
  write_whole_file(path, bytes);
}

void write_whole_file(const fs::path& path, std::string_view bytes) {
  write_whole_file(path, [&](const ByteSink& sink) { sink(bytes); });
}

void write_whole_file(const fs::path& path, const std::function<void(const ByteSink&)>& produce) {
  const Destination destination(path);
  if (destination.is_stream()) return write_and_close(path, destination.open_in_place(), produce);
  const fs::path draft =
      destination.path.parent_path() / fmt::format(".hone-{:08x}.part", std::random_device()());
  const bool replaces = exists(destination.status);
  const int descriptor =
      open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
  if (descriptor < 0) fail_to_write(path, errno);
  std::error_code ignored;  // Some file systems have no permissions.
  if (replaces) fs::permissions(draft, destination.status.permissions() & fs::perms::all, ignored);
  try {
    write_and_close(path, descriptor, produce);
    if (rename(draft.c_str(), destination.path.c_str()) != 0) fail_to_write(path, errno);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

GrowingOutput::GrowingOutput(fs::path path, const OutputKind& kind) : path_(std::move(path)) {
  check_output(path_, kind);
  descriptor_ = Destination(path_).open_in_place();
  if (descriptor_ < 0) {
    bad_input("cannot write \"{}\": {}", shown_path(path_), std::generic_category().message(errno));
  }
}

GrowingOutput::~GrowingOutput() { close(descriptor_); }

void GrowingOutput::append(std::string_view bytes) const {
  if (const int cause = write_all_bytes(descriptor_, bytes)) fail_to_write(path_, cause);
}

}  // namespace hone
