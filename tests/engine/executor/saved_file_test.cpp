#include "engine/executor/saved_file.h"

#include <fstream>

#include "tests/engine/executor/greeting.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace hone::test {
namespace {

std::string saved(const engine::Executable& executable) {
  std::string file;
  write_executable(executable, [&](std::string_view bytes) { file += bytes; });
  return file;
}

std::string output_of_file(const std::string& bytes) {
  const ScratchFolder folder;
  std::ofstream(folder / "model.hone", std::ios::binary) << bytes;
  return output_of(engine::read_executable(folder / "model.hone"));
}

}  // namespace

TEST_CASE("an executable gives the same from a file as from memory") {
  CHECK(output_of(greeting()) == "hello");
  CHECK(output_of_file(saved(greeting())) == "hello");
}

TEST_CASE("a file that is cut anywhere, has any byte changed or has grown says which") {
  const std::string whole = saved(greeting());
  for (size_t at = 0; at < whole.size(); ++at) {
    CHECK_THROWS_WITH(output_of_file(whole.substr(0, at)), contains("is cut short"));
    std::string changed = whole;
    changed[at] = static_cast<char>(changed[at] ^ 1 << at % 8);
    CHECK_THROWS_WITH(output_of_file(changed), contains("is damaged"));
  }
  CHECK_THROWS_WITH(output_of_file(whole + "\n"), contains("follow its end"));
}

TEST_CASE("a constant from another file is refused, though its own seal came with it") {
  engine::Executable other = greeting("oh jello!");
  other.description.mutable_target()->set_device("b-cpu");
  const std::string ours = saved(greeting()), theirs = saved(other);
  const size_t constant = ours.find("oh hello!");
  CHECK_THROWS_WITH(output_of_file(ours.substr(0, constant) + theirs.substr(constant)),
                    contains("is damaged"));
}

TEST_CASE("a file from a later version says so") {
  engine::Executable later = greeting();
  later.description.set_version(engine::kExecutableVersion + 1);
  CHECK_THROWS_WITH(output_of_file(saved(later)), contains("upgrade"));
}

}  // namespace hone::test
