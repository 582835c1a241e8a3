#include "engine/executor/context.h"

#include <algorithm>

#include "common/error.h"
#include "engine/executor/timing.h"

namespace hone::engine {

Context::Loaded::Loaded(const Engine& engine)
    : queue(open_queue(*engine.processor())),
      blocks(engine.shared_blocks(), *engine.processor(), *queue) {
  engine.processor()->wait(queue->stream());
}

Context::Context(std::shared_ptr<const Engine> engine)
    : engine_(std::move(engine)), caches_(engine_->description()), loans_(engine_->description()) {
  processor().enter([&] {
    loaded_ = std::make_unique<Loaded>(*engine_);
    try {
      choose_for(greatest_shapes(engine_->description()));
      if (loans_.is_lacking()) return;
      rehearse();
      chosen_->record();
    } catch (...) {
      loaded_.reset();
      throw;
    }
  });
}

Context::~Context() {
  processor().enter_to_release([this] { loaded_.reset(); });
}

void Context::rehearse() const {
  engine_->kernels().rehearse(engine_->description(), loaded_->blocks, own_stream());
  processor().wait(own_stream());
}

void Context::lend(std::span<void* const> weights) {
  const bool is_first = loans_.is_lacking();
  const bool is_new = loans_.take(weights, loaded_->blocks);
  processor().enter([&] {
    if (is_first) rehearse();
    for (auto& [key, pass] : loaded_->passes) {
      if (is_new && key.first == loans_.number()) pass.drop_recording();
    }
    choose_for(shapes_);
  });
}

void Context::choose(std::span<const int64_t* const> input_shapes) {
  const auto is_new = [&](size_t i) {
    return input_shapes[i] != nullptr &&
           !std::equal(shapes_[i].begin(), shapes_[i].end(), input_shapes[i]);
  };
  std::vector<Extents> shapes;
  for (size_t i = 0; i < input_shapes.size(); ++i) {
    if (!is_new(i)) continue;
    if (shapes.empty()) shapes = shapes_;
    std::copy_n(input_shapes[i], shapes[i].size(), shapes[i].begin());
  }
  // Choosing again also gives a counted output its bound, for which a caller makes room.
  if (shapes.empty() && engine_->description().input_shapes().empty()) return;
  choose_for(shapes.empty() ? shapes_ : std::move(shapes));
}

void Context::choose_for(std::vector<Extents> shapes) {
  choice_ = choose_program(engine_->description(), shapes, caches_.tokens());
  shapes_ = std::move(shapes);
  chosen_ = &loaded_->passes
                 .try_emplace({loans_.number(), choice_.program}, *choice_.program,
                              engine_->kernels(), loaded_->blocks, *loaded_->queue)
                 .first->second;
  chosen_->resize(choice_);
  counted_shapes_.assign(outputs().size(), {});
}

std::span<const int64_t> Context::output_shape(size_t output) const {
  const std::vector<int64_t>& counted = counted_shapes_.at(output);
  return counted.empty() ? outputs()[output].shape : counted;
}

void Context::launch(std::span<const void* const> inputs, std::span<void* const> outputs,
                     void* stream) {
  loans_.check();
  processor().enter([&] {
    if (caches_.exist()) {
      if (loaded_->queue->is_captured(stream)) {
        bad_input("a pass that adds to a cache cannot be captured; it is a CUDA graph already");
      }
      choose_for(shapes_);
      caches_.advance(choice_, loaded_->blocks, processor(), stream);
    }
    chosen_->send_sizes(stream);
    chosen_->launch(inputs, outputs, stream);
  });
}

void Context::copy_in(const DevicePort& port, const void* from, void* stream) const {
  processor().enter([&] { loaded_->queue->copy(port.address, from, port.bytes, stream); });
}

void Context::copy_out(const DevicePort& port, void* to, void* stream) const {
  processor().enter([&] { loaded_->queue->copy(to, port.address, port.bytes, stream); });
}

void Context::finish(void* stream) {
  const v1::Executable::Faults& faults = engine_->description().faults();
  std::vector<std::array<int32_t, kFaultBytes / sizeof(int32_t)>> raised(faults.messages_size());
  processor().enter([&] {
    const Queue& queue = *loaded_->queue;
    if (queue.is_captured(stream))
      bad_input("a stream that is being captured cannot be waited for");
    if (!raised.empty()) {
      queue.copy(raised.data(), loaded_->blocks.address(faults.region()),
                 std::ssize(raised) * kFaultBytes, stream);
    }
    clear_faults(stream);
    fetch_counts(stream);
    processor().wait(stream);
  });
  for (size_t i = 0; i < counted_shapes_.size(); ++i) {
    // After a fault a count means nothing, and a caller's reads must still stay within the port.
    for (size_t axis = 0; int64_t & extent : counted_shapes_[i]) {
      extent = std::clamp<int64_t>(extent, 0, outputs()[i].shape[axis++]);
    }
  }
  for (int i = 0; i < faults.messages_size(); ++i) {
    if (raised[i].front() != 0) bad_input("{}", faults.messages(i));
  }
}

void Context::fetch_counts(void* stream) {
  for (int i = 0; i < program().outputs_size(); ++i) {
    std::vector<int64_t>& shape = counted_shapes_[i];
    shape = outputs()[i].counted ? outputs()[i].shape : std::vector<int64_t>{};
    for (const v1::Executable::Count& count : program().outputs(i).counts()) {
      loaded_->queue->copy(&shape.at(count.axis()), loaded_->blocks.address(count.region()),
                           sizeof(int64_t), stream);
    }
  }
}

void Context::clear_faults(void* stream) const {
  const v1::Executable::Region& region = engine_->description().faults().region();
  if (region.bytes() != 0)
    processor().clear(loaded_->blocks.address(region), region.bytes(), stream);
}

void Context::write(const DevicePort& port, std::string_view bytes) const {
  if (std::ssize(bytes) != port.bytes) {
    bad_input("\"{}\" takes {} bytes, and its data has {}", port.name, port.bytes, bytes.size());
  }
  copy_in(port, bytes.data(), own_stream());
  processor().enter([&] { processor().wait(own_stream()); });
}

void Context::run() {
  launch({}, {}, own_stream());
  finish(own_stream());
}

std::string Context::read(size_t output) const {
  DevicePort port = outputs().at(output);
  for (size_t axis = 0; axis < port.shape.size() && port.bytes != 0; ++axis) {
    port.bytes = port.bytes / port.shape[axis] * output_shape(output)[axis];
  }
  std::string bytes(port.bytes, '\0');
  copy_out(port, bytes.data(), own_stream());
  processor().enter([&] { processor().wait(own_stream()); });
  return bytes;
}

/// A pass that is only timed writes to the caches and raises faults, as any other does.
void Context::without_trace(const std::function<void()>& timing) {
  loans_.check();
  const v1::Executable& description = engine_->description();
  processor().enter([&] {
    std::vector<std::pair<void*, std::string>> kept;
    const auto keep = [&](const v1::Executable::Region& region) {
      if (region.bytes() == 0) return;
      kept.emplace_back(loaded_->blocks.address(region), std::string(region.bytes(), '\0'));
    };
    keep(description.faults().region());
    for (const v1::Executable::Cache& cache : description.caches()) keep(cache.region());
    for (auto& [address, bytes] : kept) {
      loaded_->queue->copy(bytes.data(), address, std::ssize(bytes), own_stream());
    }
    chosen_->send_sizes(own_stream());
    processor().wait(own_stream());
    chosen_->record();
    timing();
    for (const auto& [address, bytes] : kept) {
      loaded_->queue->copy(address, bytes.data(), std::ssize(bytes), own_stream());
    }
    processor().wait(own_stream());
  });
}

SampleSummary Context::time() {
  SampleSummary summary;
  without_trace([&] {
    summary = time_work(*loaded_->queue, [&](void* stream) { chosen_->launch({}, {}, stream); });
  });
  return summary;
}

SampleSummary Context::time(std::span<const size_t> steps) {
  SampleSummary summary;
  if (steps.empty()) return summary;
  without_trace([&] {
    std::vector<Work> some;
    for (const size_t step : steps) some.push_back(chosen_->steps().at(step));
    summary = time_work(*loaded_->queue, recorded(*loaded_->queue, some));
  });
  return summary;
}

std::vector<double> Context::profile_us() {
  std::vector<double> times;
  without_trace([&] { times = time_steps_us(*loaded_->queue, chosen_->steps()); });
  return times;
}

}  // namespace hone::engine
