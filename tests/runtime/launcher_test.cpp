#include "runtime/launcher.h"

#include <limits>

#include "runtime/compiler.h"
#include "tests/support/catch.h"

namespace hone::test {
namespace {

constexpr Buffer kInput{0}, kWeights{1}, kOutput{2}, kResidual{13};

Signature doubling_signature() {
  Signature signature{{{kInput, "input", ParameterRole::kInput, ElementType::kF32, {2}},
                       {kWeights, "weights", ParameterRole::kConstant, ElementType::kF32, {1}},
                       {kOutput, "output", ParameterRole::kOutput, ElementType::kF32, {2}},
                       {kResidual, "residual", ParameterRole::kInput, ElementType::kF32, {2}}}};
  signature.parameters.back().may_alias = kOutput;
  return signature;
}

/// Packing doubles the weight, and a call adds the residual to the input times that.
const Recipe& doubling_recipe() {
  static const Recipe recipe = [] {
    const std::vector<Argument> buffers{kInput, kWeights, kResidual, kOutput, Buffer::kPacked};
    Recipe made{.kind = RecipeKind::kCpu,
                .source = R"(
                  extern "C" void pack(float** at) { *at[4] = at[0] ? -1 : 2 * *at[1]; }
                  extern "C" void call(float** at) {
                    for (int i = 0; i < 2; ++i) at[3][i] = at[0][i] * *at[4] + at[2][i];
                  })",
                .pack = {{.entry = "pack", .arguments = buffers}},
                .launch = {{.entry = "call", .arguments = buffers}},
                .packed_bytes = 4,
                .alignment_bytes = 4};
    made.binary = compile(made).binary;
    return made;
  }();
  return recipe;
}

struct DoublingCall {
  using Pair = std::array<float, 2>;

  DoublingCall() {
    const auto bind = [&](Buffer buffer, Pair& values) {
      bindings[buffer] = {reinterpret_cast<uint64_t>(values.data()), 8};
    };
    bind(kInput, input);
    bind(kWeights, weights);
    bind(kResidual, residual);
    bind(kOutput, output);
    bind(Buffer::kPacked, packed);
  }

  void run(const Recipe& recipe = doubling_recipe()) const {
    const Launcher launcher(recipe, doubling_signature());
    launcher.pack(bindings, nullptr);
    launcher.launch(bindings, nullptr);
  }

  Pair input{1, 2}, weights{3}, residual{100, 200}, output{}, packed{};
  Bindings bindings;
};

}  // namespace

TEST_CASE("a recipe packs from the constants alone, and then launches") {
  DoublingCall call;
  call.run();
  CHECK(call.output == DoublingCall::Pair{106, 212});
}

TEST_CASE("a launch with a wrong buffer names it, and writes nothing") {
  DoublingCall call;
  std::string expected;
  SECTION("missing") {
    call.bindings[kResidual] = {};
    expected = "the residual buffer is missing";
  }
  SECTION("short") {
    call.bindings[kInput].bytes = 4;
    expected = "the input buffer has 4 bytes, and needs 8";
  }
  SECTION("misaligned") {
    call.bindings[kWeights].address += 2;
    expected = "the weights buffer must be aligned to 4 bytes";
  }
  SECTION("overlapping") {
    call.bindings[kResidual] = call.bindings[kOutput];
    expected = "the output and residual buffers overlap";
  }
  CHECK_THROWS_WITH(call.run(), expected);
  CHECK(call.output == DoublingCall::Pair{});
}

TEST_CASE("the residual may be the output if the recipe says so") {
  Recipe recipe = doubling_recipe();
  recipe.residual_may_be_output = true;
  DoublingCall call;
  call.bindings[kOutput] = call.bindings[kResidual];
  call.run(recipe);
  CHECK(call.residual == DoublingCall::Pair{106, 212});
}

TEST_CASE("a kernel's flags leave its caller's arithmetic as it was") {
  Recipe recipe = doubling_recipe();
  recipe.compile_flags = {"-ffast-math"};
  const Compilation compilation = compile(recipe);
  REQUIRE(compilation.ok);
  recipe.binary = compilation.binary;
  DoublingCall().run(recipe);
  const volatile float least = std::numeric_limits<float>::min();
  CHECK(least / 2 > 0);
}

TEST_CASE("a binary that is absent or damaged is refused") {
  Recipe recipe = doubling_recipe();
  recipe.binary.clear();
  CHECK_THROWS_WITH(Launcher(recipe, doubling_signature()), contains("no binary"));
  recipe.binary = std::string(100, 'x');
  CHECK_THROWS_WITH(Launcher(recipe, doubling_signature()), contains("does not load"));
}

}  // namespace hone::test
