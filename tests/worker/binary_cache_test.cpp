#include "worker/binary_cache.h"

#include <fstream>
#include <future>

#include "runtime/discovery.h"
#include "runtime/libraries.h"
#include "tests/support/builtin.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"
#include "tests/worker/any_device/planted.h"
#include "worker/harness/rig.h"

namespace hone::test {
namespace {

Recipe tiny_recipe(int number) {
  return {.kind = RecipeKind::kCpu, .source = "int number = " + std::to_string(number) + ";"};
}

}  // namespace

TEST_CASE("a binary is found again by its source and flags, unless its file is damaged") {
  const ScratchFolder folder;
  BinaryCache cache(folder.path(), 1 << 20);
  const CachedCompilation first = cache.compile(tiny_recipe(1));
  REQUIRE(first.compilation.ok);
  CHECK_FALSE(first.hit);
  const CachedCompilation second = cache.compile(tiny_recipe(1));
  CHECK(second.hit);
  CHECK(second.compilation.binary == first.compilation.binary);

  std::filesystem::resize_file(*std::filesystem::directory_iterator(folder.path()), 1000);
  CHECK_FALSE(cache.compile(tiny_recipe(1)).hit);
  Recipe flagged = tiny_recipe(1);
  flagged.compile_flags = {"-O1"};
  CHECK_FALSE(cache.compile(flagged).hit);
}

TEST_CASE("a full cache drops the binary used longest ago, and no file of anyone else") {
  const ScratchFolder folder;
  std::ofstream(folder / "notes.txt") << std::string(1 << 20, 'x');
  BinaryCache roomy(folder.path(), 1 << 20);
  const int64_t bytes = std::ssize(roomy.compile(tiny_recipe(1)).compilation.binary);
  roomy.compile(tiny_recipe(2));
  roomy.compile(tiny_recipe(1));
  BinaryCache(folder.path(), bytes * 3 / 2).trim();
  CHECK(roomy.compile(tiny_recipe(1)).hit);
  CHECK_FALSE(roomy.compile(tiny_recipe(2)).hit);
  CHECK(std::filesystem::exists(folder / "notes.txt"));
}

TEST_CASE("of two that want a binary at once, both get it and one file is left") {
  const ScratchFolder folder;
  const auto compile = [&] { return BinaryCache(folder.path(), 1 << 20).compile(tiny_recipe(1)); };
  std::future<CachedCompilation> other = std::async(std::launch::async, compile);
  const CachedCompilation own = compile();
  REQUIRE(own.compilation.ok);
  CHECK(other.get().compilation.binary == own.compilation.binary);
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("a cache that cannot be written still compiles") {
  const ScratchFolder folder;
  std::ofstream(folder / "file") << "in the way";
  CHECK(BinaryCache(folder / "file" / "cache", 1 << 20).compile(tiny_recipe(1)).compilation.ok);
}

TEST_CASE("the harness and the planted kernels compile for GPUs") {
  if (!find_library(Library::kNvrtc).found()) HONE_SKIP("NVRTC is not installed");
  std::vector capabilities{75, 90};
  if (find_nvrtc_12().found()) capabilities.push_back(61);
  std::vector<Recipe> recipes;
  for (const int capability : capabilities) {
    for (const auto& [name, recipe] : harness_kernels(capability, builtin_operators()))
      recipes.push_back(recipe);
  }
  for (int i = 0; i < kDefectCount; ++i) {
    const auto defect = static_cast<Defect>(i);
    if (defect != Defect::kSyntaxError) recipes.push_back(planted(defect, typical_device(90)));
  }
  for (const Recipe& recipe : recipes) {
    const Compilation compilation = compile(recipe);
    INFO(compilation.log);
    CHECK(compilation.ok);
  }
}

}  // namespace hone::test
