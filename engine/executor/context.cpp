#include "engine/executor/context.h"

#include "common/error.h"
#include "engine/executor/shapes.h"
#include "engine/executor/timing.h"

namespace hone::engine {

Context::Loaded::Loaded(const Engine& engine)
    : queue(open_queue(*engine.processor())),
      blocks(engine.shared_blocks(), *engine.processor(), *queue) {
  engine.processor()->wait(queue->stream());
  engine.kernels().rehearse(engine.description(), blocks, queue->stream());
  for (const v1::Executable::Program& program : engine.description().programs()) {
    passes.emplace_back(program, engine.kernels(), blocks, *queue);
  }
  engine.processor()->wait(queue->stream());
}

Context::Context(std::shared_ptr<const Engine> engine) : engine_(std::move(engine)) {
  processor().enter([&] { loaded_ = std::make_unique<Loaded>(*engine_); });
  chosen_ = &loaded_->passes.back();
  counted_shapes_.resize(outputs().size());
}

Context::~Context() {
  processor().enter_to_release([this] { loaded_.reset(); });
}

void Context::choose(std::span<const int64_t* const> input_shapes) {
  chosen_ = &loaded_->passes[program_for(engine_->description(), input_shapes)];
}

std::span<const int64_t> Context::output_shape(size_t output) const {
  const std::vector<int64_t>& counted = counted_shapes_.at(output);
  return counted.empty() ? outputs()[output].shape : counted;
}

void Context::launch(std::span<const void* const> inputs, std::span<void* const> outputs,
                     void* stream) {
  processor().enter([&] { chosen_->launch(inputs, outputs, stream); });
}

void Context::copy_in(const DevicePort& port, const void* from, void* stream) const {
  processor().enter([&] { loaded_->queue->copy(port.address, from, port.bytes, stream); });
}

void Context::copy_out(const DevicePort& port, void* to, void* stream) const {
  processor().enter([&] { loaded_->queue->copy(to, port.address, port.bytes, stream); });
}

void Context::finish(void* stream) {
  const auto& faults = engine_->description().faults();
  std::vector<int32_t> raised(faults.size());
  processor().enter([&] {
    if (loaded_->queue->is_captured(stream))
      bad_input("a stream that is being captured cannot be waited for");
    const auto fetch = [&](auto& value, const v1::Executable::Region& region) {
      loaded_->queue->copy(&value, loaded_->blocks.address(region), sizeof value, stream);
    };
    for (int i = 0; i < faults.size(); ++i) fetch(raised[i], faults[i].region());
    clear_faults(stream);
    for (int i = 0; i < program().outputs_size(); ++i) {
      if (outputs()[i].counted) counted_shapes_[i] = outputs()[i].shape;
      for (const v1::Executable::Count& count : program().outputs(i).counts()) {
        fetch(counted_shapes_[i].at(count.axis()), count.region());
      }
    }
    processor().wait(stream);
  });
  for (int i = 0; i < faults.size(); ++i) {
    if (raised[i] != 0) bad_input("{}", faults[i].message());
  }
}

void Context::clear_faults(void* stream) const {
  for (const v1::Executable::Fault& fault : engine_->description().faults()) {
    processor().clear(loaded_->blocks.address(fault.region()), sizeof(int32_t), stream);
  }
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

SampleSummary Context::time() {
  SampleSummary summary;
  processor().enter([&] {
    summary = time_work(*loaded_->queue, [&](void* stream) { chosen_->launch({}, {}, stream); });
  });
  return summary;
}

// Part of a pass reads leftovers, so an index that was out of range is no fault of the data.

SampleSummary Context::time(std::span<const size_t> steps) const {
  SampleSummary summary;
  if (steps.empty()) return summary;
  processor().enter([&] {
    std::vector<Work> some;
    for (const size_t step : steps) some.push_back(chosen_->steps().at(step));
    summary = time_work(*loaded_->queue, recorded(*loaded_->queue, some));
    clear_faults(own_stream());
    processor().wait(own_stream());
  });
  return summary;
}

std::vector<double> Context::profile_us() const {
  std::vector<double> times;
  processor().enter([&] {
    times = time_steps_us(*loaded_->queue, chosen_->steps());
    clear_faults(own_stream());
    processor().wait(own_stream());
  });
  return times;
}

}  // namespace hone::engine
