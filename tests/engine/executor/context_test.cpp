#include "engine/executor/context.h"

#include "runtime/compiler.h"
#include "tests/support/catch.h"
#include "workload/wire.h"

namespace hone::test {
namespace {

constexpr size_t kLength = 8;
struct alignas(16) Line {
  std::array<char, 2 * kLength> text{};
  std::string_view first(size_t count, size_t from = 0) const { return {&text.at(from), count}; }
};

/// Two programs, which reverse 4 bytes and 8.
engine::Executable reverser() {
  static const Recipe recipe = [] {
    Recipe made{.kind = RecipeKind::kCpu, .target = cpu_target({.vector_bytes = 16})};
    made.source = R"(
      template <int kCount> void reverse(void* const* at) {
        for (int i = 0; i < kCount; ++i) ((char*)at[0])[i] = ((char*)at[1])[kCount - 1 - i];
      }
      extern "C" void four(void* const* at) { reverse<4>(at); }
      extern "C" void eight(void* const* at) { reverse<8>(at); })";
    for (const char* entry : {"four", "eight"}) {
      made.launch.push_back({.entry = entry, .arguments = {Buffer{0}, Buffer{1}}});
    }
    compile_if_needed(made, "the test's kernel");
    return made;
  }();
  v1::Executable description;
  *description.add_generic() = to_proto(recipe);
  for (int block = 0; block < 2; ++block) description.add_blocks()->set_bytes(kLength);
  for (const int kernel : {0, 1}) {
    const int64_t length = kernel == 0 ? 4 : 8;
    v1::Executable::Program& program = *description.add_programs();
    v1::Executable::Step& step = *program.add_steps();
    step.set_generic_kernel(kernel);
    for (v1::Executable::Port* port : {program.add_outputs(), program.add_inputs()}) {
      port->set_name("text");
      port->add_shape(length);
      port->mutable_region()->set_block(step.arguments_size());
      port->mutable_region()->set_bytes(length);
      *step.add_arguments() = port->region();
    }
  }
  return {description, [](const engine::ConstantSink&) {}};
}

void pass(engine::Context& context, const void* input, void* output) {
  context.launch({&input, 1}, {&output, 1}, nullptr);
  context.finish(nullptr);
}

}  // namespace

TEST_CASE("a pass works in the caller's memory, and the next may have other memory or none") {
  engine::Context context(reverser(), {});
  context.write(context.inputs()[0], "ABCDEFGH");
  Line input{"abcdefgh"}, first, second;
  pass(context, &input, &first);
  CHECK(first.first(8) == "hgfedcba");
  CHECK(context.read(0) == std::string(kLength, '\0'));
  pass(context, &first, &second);
  CHECK(second.first(8) == "abcdefgh");
  context.run();
  CHECK(context.read(0) == "HGFEDCBA");
  CHECK(second.first(8) == "abcdefgh");
}

TEST_CASE("memory that is misaligned, or both read and written, is copied") {
  engine::Context context(reverser(), {});
  Line line{"abcdefgh"}, output;
  pass(context, &line, &line);
  CHECK(line.first(8) == "hgfedcba");
  pass(context, &line, &output.text[1]);
  CHECK(output.first(8, 1) == "abcdefgh");
  CHECK(context.read(0) == "abcdefgh");
}

TEST_CASE("the inputs' shapes choose the program, and others are refused by name") {
  engine::Context context(reverser(), {});
  const auto choose = [&](int64_t length) {
    context.choose(std::array<const int64_t*, 1>{&length});
  };
  Line input{"abcdefgh"}, output{"........"};
  choose(4);
  pass(context, &input, &output);
  CHECK(output.first(8) == "dcba....");
  CHECK(context.output_shape(0)[0] == 4);
  CHECK_THROWS_WITH(choose(5), contains("the input \"text\" is 5, and the engine takes 4 or 8"));
  CHECK(context.output_shape(0)[0] == 4);
}

TEST_CASE("contexts of one engine have their own buffers, and keep it alive") {
  auto first = std::make_unique<engine::Context>(reverser(), engine::EngineOptions{});
  engine::Context second(first->engine());
  second.write(second.inputs()[0], "12345678");
  first->write(first->inputs()[0], "abcdefgh");
  first.reset();
  second.run();
  CHECK(second.read(0) == "87654321");
}

}  // namespace hone::test
