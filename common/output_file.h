// Every file that a user names for a program to write. An output replaces only an earlier output of
// its own kind, so a slip of the hand costs no model or database.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace hone {

struct OutputKind {
  std::string_view name;  ///< For messages, such as "a lock".
  /// Is shown the start of a file. Earlier releases' outputs count too.
  bool (*recognises)(std::string_view start);
  size_t bytes_needed = 4096;
};

/// Throws kBadInput unless `path` is free, empty, of this kind, or a stream such as a pipe or
/// /dev/stdout. Call it before long work, so that the refusal is quick.
void check_output(const std::filesystem::path& path, const OutputKind& kind);

/// check_output, then write_whole_file.
void write_output(const std::filesystem::path& path, const OutputKind& kind,
                  std::string_view bytes);

/// For a path that has been checked. A file is replaced whole or not at all, and keeps its
/// permissions and the symbolic links to it.
void write_whole_file(const std::filesystem::path& path, std::string_view bytes);

using ByteSink = std::function<void(std::string_view bytes)>;
/// The same, for bytes that come in pieces. If `produce` throws, a file stays as it was.
void write_whole_file(const std::filesystem::path& path,
                      const std::function<void(const ByteSink&)>& produce);

/// An output that grows as the work goes on, and is of use even if that is cut short.
class GrowingOutput {
 public:
  /// Checks the path as check_output does, and empties the file.
  GrowingOutput(std::filesystem::path path, const OutputKind& kind);
  GrowingOutput(const GrowingOutput&) = delete;
  ~GrowingOutput();

  void append(std::string_view bytes) const;

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace hone
