#include "kernel_file/code_files.h"

#include <algorithm>
#include <map>
#include <optional>

#include "authored/expression_syntax.h"
#include "authored/limits.h"
#include "authored/source.h"
#include "common/text.h"
#include "graph/sources/file.h"
#include "graph/sources/lines.h"

namespace hone::authored {
namespace {

namespace fs = std::filesystem;

/// What follows the "#" of a directive; empty for any other line.
std::string_view directive_of(std::string_view line) {
  line = trim(line);
  return line.starts_with('#') ? trim(line.substr(1)) : std::string_view();
}

/// Whether a block comment is open after the line.
bool leaves_comment_open(std::string_view line, bool open) {
  for (size_t at = 0; at + 1 < line.size(); ++at) {
    const std::string_view pair = line.substr(at, 2);
    if (!open && pair == "//") break;
    if (!open && line[at] == '"') at = std::min(line.find('"', at + 1), line.size());
    if (pair != (open ? "*/" : "/*")) continue;
    open = !open;
    ++at;
  }
  return open;
}

class Inliner {
 public:
  Inliner(fs::path folder, std::span<const fs::path> includes)
      : folder_(std::move(folder)), includes_(includes) {}

  void add(const fs::path& name) {
    const std::string code = read_text_file(folder_ / name, kMaxCodeBytes);
    const fs::path real = fs::weakly_canonical(folder_ / name);
    // A header that includes itself, however indirectly, counts on a guard to stop it.
    if (std::ranges::count(open_, real) != 0) return;
    open_.push_back(real);
    const size_t start = text.size(),
                 number = numbers_.emplace(real, numbers_.size()).first->second;
    if (add_lines(code, name)) {
      text.insert(start, fmt::format("#ifndef HONE_HEADER_{0}\n#define HONE_HEADER_{0}\n", number));
      text += "#endif\n";
    }
    open_.pop_back();
  }

  std::string text;

 private:
  /// Returns whether the file is to be included only once.
  bool add_lines(std::string_view code, const fs::path& name) {
    const std::string shown = name.lexically_normal().string();
    text += line_directive(1, shown);
    bool once = false, in_comment = false, has_headers = false;
    for (int64_t number = 1; !code.empty(); ++number) {
      const std::string_view line = code.substr(0, code.find('\n'));
      code.remove_prefix(std::min(line.size() + 1, code.size()));
      const std::string_view directive = in_comment ? "" : directive_of(line);
      in_comment = leaves_comment_open(line, in_comment);
      const std::optional<fs::path> header = in_comment ? std::nullopt : header_of(directive, name);
      const bool is_once =
          directive.starts_with("pragma") && trim(directive.substr(6)).starts_with("once");
      once = once || is_once;
      has_headers = has_headers || header;
      if (header) add(*header);
      text.append(header || is_once ? "" : line) += '\n';
      // A directive in a branch that is not taken has no effect, though its lines count.
      const bool ends_branch = directive.starts_with("el") || directive.starts_with("endif");
      if (header || (has_headers && ends_branch && !in_comment && !line.ends_with('\\'))) {
        text += line_directive(number + 1, shown);
      }
      if (text.size() > kMaxCodeBytes) {
        bad_input("with its headers, it is past the limit of {} MiB", kMaxCodeBytes >> 20);
      }
    }
    return once;
  }

  std::optional<fs::path> header_of(std::string_view directive, const fs::path& includer) const {
    if (!directive.starts_with("include")) return std::nullopt;
    const std::string_view rest = trim(directive.substr(7));
    const size_t end = rest.find_first_of("\">", 1);
    if (end == std::string_view::npos) return std::nullopt;
    std::vector<fs::path> folders(includes_.begin(), includes_.end());
    if (rest[0] == '"') folders.insert(folders.begin(), includer.parent_path());
    for (const fs::path& folder : folders) {
      fs::path header = folder / rest.substr(1, end - 1);
      if (std::error_code ignored; fs::is_regular_file(folder_ / header, ignored)) return header;
    }
    return std::nullopt;
  }

  fs::path folder_;
  std::span<const fs::path> includes_;
  std::vector<fs::path> open_;
  std::map<fs::path, size_t> numbers_;
};

}  // namespace

std::string read_text_file(const fs::path& path, size_t most_bytes) {
  const std::string decoded = decode_text(SourceFile(path).read_all(most_bytes));
  if (decoded.find('\0') != std::string::npos) {
    bad_input("\"{}\" is not text; save it as UTF-8", clean_text(path.string(), 400));
  }
  std::string text;
  for (size_t i = 0; i < decoded.size(); ++i) {
    const bool ends_later =
        decoded.compare(i, 2, "\r\n") == 0 || decoded.compare(i, 3, "\r\r\n") == 0;
    if (!ends_later) text += decoded[i] == '\r' ? '\n' : decoded[i];
  }
  return text;
}

std::string read_code(const fs::path& folder, const fs::path& name,
                      std::span<const fs::path> includes) {
  Inliner inliner(folder, includes);
  inliner.add(name);
  return std::move(inliner.text);
}

std::string with_c_linkage(std::string source, const std::string& entry) {
  constexpr std::string_view kGlobal = "__global__", kLinkage = "extern \"C\" ";
  for (size_t at = source.find(kGlobal); at != std::string::npos;
       at = source.find(kGlobal, at + 1)) {
    const size_t start = source.find_last_of("\n;{}", at) + 1;
    const std::string_view before = trim(std::string_view(source).substr(start, at - start));
    const std::string_view head =
        std::string_view(source).substr(at, source.find_first_of("{;", at) - at);
    const bool is_entry = std::ranges::count(split(head, " \t\n()"), entry) != 0;
    if (!is_entry || (!before.empty() && before != "void")) continue;
    source.insert(start, kLinkage);
    at += kLinkage.size();
  }
  return source;
}

}  // namespace hone::authored
