#include "engine/executor/engine.h"

#include <set>

#include "common/error.h"
#include "engine/executor/suitability.h"

namespace hone::engine {

Engine::Engine(const Executable& executable, const EngineOptions& options)
    : description_(executable.description), processor_(processor_for(description_, options.gpu)) {
  if (description_.programs().empty()) bad_input("the executable has no program");
  processor_->enter([&] {
    std::unique_ptr<Kernels> kernels;
    with_driver_advice(description_.target(), [&] {
      const bool dependent = options.dependent_launch && !description_.no_dependent_launch();
      kernels =
          std::make_unique<Kernels>(description_, *processor_, dependent, options.open_vendor);
    });
    const std::unique_ptr<Queue> queue = open_queue(*processor_);
    auto blocks = std::make_unique<Blocks>(executable, *processor_, *queue);
    kernels->pack(description_, *blocks, queue->stream());
    // A dependent launch reads the constants before it waits for anything.
    processor_->wait(queue->stream());
    kernels_ = std::move(kernels);
    blocks_ = std::move(blocks);
  });
}

Engine::~Engine() {
  processor_->enter_to_release([this] {
    blocks_.reset();
    kernels_.reset();
  });
}

std::vector<std::string> nodes_on_fallback(const v1::Executable& description) {
  std::vector<std::string> nodes;
  std::set<std::string_view> seen;
  for (const v1::Executable::Program& program : description.programs()) {
    for (const v1::Executable::Step& step : program.steps()) {
      if (!step.has_layer() || description.layers().at(step.layer()).latency_us() != 0) continue;
      if (seen.insert(step.node()).second) nodes.push_back(step.node());
    }
  }
  return nodes;
}

}  // namespace hone::engine
