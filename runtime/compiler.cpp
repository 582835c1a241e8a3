#include "runtime/compiler.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "common/error.h"
#include "common/text.h"
#include "runtime/child_process.h"
#include "runtime/nvrtc.h"
#include "runtime/scratch_folder.h"

namespace hone {
namespace {

std::string read_to_end(const Descriptor& from) {
  std::string text;
  std::array<char, 4096> piece{};
  while (true) {
    const ssize_t count = read(from.get(), piece.data(), piece.size());
    if (count > 0) {
      text.append(piece.data(), static_cast<size_t>(count));
    } else if (count == 0 || errno != EINTR) {
      return text;
    }
  }
}

/// Whether a log has a line such as "kernel.cpp:3:9: error: ...". A full disk, a lack of memory and
/// a killed cc1plus, as or ld end the driver with the same status, but with no such line.
bool blames_the_source(std::string_view log) {
  // An author may also ask for a header or a flag that there is not.
  for (const char* words :
       {": No such file or directory\n ", "unrecognized command-line option", "unknown argument",
        "file not found", "cc1plus: error: ", "error: invalid "}) {
    if (log.find(words) != std::string_view::npos) return true;
  }
  // The second is the assembler's.
  for (const char* error : {": error: ", ": Error: "}) {
    for (size_t at = log.find(error, 1); at != std::string_view::npos;
         at = log.find(error, at + 1)) {
      const size_t before_number = log.find_last_not_of("0123456789", at - 1);
      if (before_number < at - 1 && log[before_number] == ':') return true;
    }
  }
  return false;
}

ChildProcess start_compiler(const std::vector<std::string>& command, const SpawnOptions& options) {
  try {
    return {command, options};
  } catch (const Error& error) {
    fail(error.kind(), "{}; the CPU device needs a C++ compiler: install g++, or set CXX",
         error.what());
  }
}

/// Runs the host's C++ compiler. The result has no binary.
Compilation run_host_compiler(const std::vector<std::string>& arguments,
                              std::vector<std::string> variables) {
  const char* chosen = std::getenv("CXX");
  std::vector<std::string> command;
  for (const std::string_view word : split(chosen != nullptr ? chosen : "", " ")) {
    if (!word.empty()) command.emplace_back(word);
  }
  if (command.empty()) command.emplace_back("c++");
  command.insert(command.end(), arguments.begin(), arguments.end());
  variables.emplace_back("LC_ALL=C");

  // Through a pipe, since a full disk has no room for the news of it.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    fail(ErrorKind::kUnavailable, "cannot make a pipe: {}", std::generic_category().message(errno));
  }
  const Descriptor log(ends[0]);
  Descriptor far_end(ends[1]);
  ChildProcess compiler =
      start_compiler(command, {.descriptors = {{ends[1], STDOUT_FILENO}, {ends[1], STDERR_FILENO}},
                               .variables = std::move(variables)});
  far_end = Descriptor();
  Compilation compilation{.log = read_to_end(log)};
  const int status = compiler.wait();
  compilation.ok = status == 0;
  if (!compilation.ok && !blames_the_source(compilation.log)) {
    fail(ErrorKind::kUnavailable, "{} {}, through no fault of the source: {}", command[0],
         describe_status(status),
         compilation.log.empty() ? "it gave no reason" : clean_text(compilation.log, 400));
  }
  return compilation;
}

Compilation compile_for_cpu(const Recipe& recipe) {
  const ScratchFolder folder;
  const std::filesystem::path source = folder.path() / "kernel.cpp";
  const std::filesystem::path binary = folder.path() / "kernel.so";
  if (!(std::ofstream(source) << recipe.source << std::flush)) {
    fail(ErrorKind::kUnavailable, "cannot write {}: {}; set TMPDIR", source.string(),
         std::generic_category().message(errno));
  }
  std::vector<std::string> arguments{"-O3", "-shared", "-fPIC", "-std=c++17",
                                     "-fdiagnostics-color=never"};
  arguments.insert(arguments.end(), recipe.compile_flags.begin(), recipe.compile_flags.end());
  arguments.insert(arguments.end(), {source.string(), "-o", binary.string()});
  Compilation compilation = run_host_compiler(arguments, {"TMPDIR=" + folder.path().string()});
  if (!compilation.ok) return compilation;
  compilation.binary = file_contents(binary).value_or("");
  if (compilation.binary.empty())
    fail(ErrorKind::kUnavailable, "the C++ compiler left no binary in {}", folder.path().string());
  return compilation;
}

std::string ask_host_compiler_version() {
  const Compilation answer = run_host_compiler({"--version"}, {});
  if (!answer.ok) {
    fail(ErrorKind::kUnavailable, "the C++ compiler cannot run: {}", clean_text(answer.log, 400));
  }
  return answer.log.substr(0, answer.log.find('\n'));
}

}  // namespace

Compilation compile(const Recipe& recipe) {
  return recipe.kind == RecipeKind::kCpu ? compile_for_cpu(recipe) : compile_for_gpu(recipe);
}

void compile_if_needed(Recipe& recipe, std::string_view what) {
  if (!recipe.binary.empty() || recipe.source.empty()) return;
  Compilation compilation = compile(recipe);
  if (!compilation.ok) {
    fail(ErrorKind::kFailed, "{} does not compile: {}", what, clean_text(compilation.log, 4000));
  }
  recipe.binary = std::move(compilation.binary);
}

std::string compiler_version(RecipeKind kind) {
  if (kind != RecipeKind::kCpu) return nvrtc_version();
  static const std::string version = ask_host_compiler_version();
  return version;
}

}  // namespace hone
