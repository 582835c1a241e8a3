// decode_saved FILE.hone runs the decoder of sized_models.py through the C++ class. Each thread has
// a context, and writes a line with its last logits.
#include <hone/engine.h>

#include <array>
#include <future>
#include <iostream>
#include <numeric>

namespace {

using hone::client::Engine;

/// A token's id is its position.
std::vector<float> step(const Engine& engine, int64_t tokens) {
  const int64_t past = engine.cached_tokens();
  std::vector<int64_t> ids(tokens);
  std::iota(ids.begin(), ids.end(), past);
  const std::vector<int64_t> mask(past + tokens, 1);
  engine.set_shapes({{1, tokens}, {1, past + tokens}});
  std::vector<float> logits(engine.output_shape(0).back());
  engine.launch({ids.data(), mask.data()}, {logits.data()});
  engine.finish();
  return logits;
}

/// The pass is refused for its short mask, and its tokens stay in the port.
void time_other_tokens(const Engine& engine) {
  const std::vector<int64_t> ones(engine.cached_tokens(), 1);
  try {
    engine.launch({ones.data(), ones.data()});
  } catch (const hone::client::Error&) {
    engine.latency_us();
    return;
  }
  throw std::runtime_error("a short mask was taken");
}

std::vector<float> decode(const Engine& engine, int64_t taken_back) {
  step(engine, 4 + taken_back);
  engine.rewind(4);
  step(engine, 3);
  time_other_tokens(engine);
  return step(engine, 1);
}

}  // namespace

int main(int /*count*/, char** arguments) try {
  const Engine engine = Engine::load(arguments[1]);
  std::array<std::future<std::vector<float>>, 3> texts;
  for (int64_t taken_back = 0; auto& text : texts) {
    text = std::async(std::launch::async, decode, engine.new_context(), taken_back);
    taken_back += 2;
  }
  for (auto& text : texts) {
    for (const float logit : text.get()) std::cout << logit << ' ';
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
