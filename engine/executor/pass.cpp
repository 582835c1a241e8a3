#include "engine/executor/pass.h"

#include <algorithm>

namespace hone::engine {
namespace {

DevicePort located(const v1::Executable::Port& port, const Blocks& blocks) {
  return {.name = port.name(),
          .type = port.type(),
          .shape = {port.shape().begin(), port.shape().end()},
          .counted = !port.counts().empty(),
          .bytes = port.region().bytes(),
          .address = blocks.address(port.region())};
}

void fit(DevicePort& port, const v1::Executable::Port& described, const Choice& choice) {
  if (described.sizes().empty()) return;
  port.shape = choice.shape_of(described);
  port.bytes = described.region().bytes();
  for (int axis = 0; axis < described.shape_size() && port.bytes != 0; ++axis) {
    port.bytes = port.bytes / described.shape(axis) * port.shape.at(axis);
  }
}

bool touches(const v1::Executable::Step& step, int block) {
  return std::ranges::any_of(step.arguments(), [&](const v1::Executable::Region& region) {
    return region.block() == block && region.bytes() != 0;
  });
}

bool overlap(const void* first, int64_t first_bytes, const void* second, int64_t second_bytes) {
  const auto distance = reinterpret_cast<intptr_t>(second) - reinterpret_cast<intptr_t>(first);
  return distance < first_bytes && -distance < second_bytes;
}

}  // namespace

Pass::Pass(const v1::Executable::Program& program, const Kernels& kernels, Blocks& blocks,
           const Queue& queue)
    : program_(program), kernels_(kernels), blocks_(blocks), queue_(queue) {
  for (const auto& port : program.inputs()) inputs_.push_back(located(port, blocks));
  for (const auto& port : program.outputs()) outputs_.push_back(located(port, blocks));
  for (int i = 0; i < std::ssize(inputs_); ++i) add_socket(inputs_[i], program.inputs(i).region());
  for (int i = 0; i < std::ssize(outputs_); ++i) {
    add_socket(outputs_[i], program.outputs(i).region());
  }
  for (const v1::Executable::Step& step : program.steps()) {
    steps_.emplace_back([&](void* stream) { kernels.launch(step, blocks, stream); });
  }
}

void Pass::record() {
  if (!recording_) recording_ = queue_.record(steps_);
}

void Pass::drop_recording() {
  recording_.reset();
  stale_steps_.clear();
  for (Socket& socket : sockets_) socket.recorded = nullptr;
}

void Pass::resize(const Choice& choice) {
  for (int i = 0; i < program_.inputs_size(); ++i) fit(inputs_[i], program_.inputs(i), choice);
  for (int i = 0; i < program_.outputs_size(); ++i) fit(outputs_[i], program_.outputs(i), choice);
  sizes_ = choice.values_of(program_.sizes());
}

void Pass::send_sizes(void* stream) {
  if (sizes_.empty()) return;
  const Extents& sizes =
      queue_.is_captured(stream) ? *captured_sizes_.insert(sizes_).first : sizes_;
  queue_.copy(blocks_.address(program_.sizes_region()), sizes.data(),
              std::ssize(sizes) * int64_t{sizeof(int64_t)}, stream);
}

void Pass::add_socket(const DevicePort& port, const v1::Executable::Region& region) {
  Socket socket{.port = &port, .block = region.block()};
  // A bucket's kernels reach past the ends of what a caller holds.
  bool movable = program_.variables().empty() && blocks_.can_borrow(region);
  for (int i = 0; i < program_.steps_size(); ++i) {
    const v1::Executable::Step& step = program_.steps(i);
    if (!touches(step, socket.block)) continue;
    socket.steps.push_back(i);
    socket.alignment_bytes = std::max(socket.alignment_bytes, kernels_.alignment_bytes(step));
    movable = movable && kernels_.only_kernel(step) != nullptr;
  }
  for (Socket& other : sockets_) {
    if (other.block != socket.block) continue;
    other.alignment_bytes = 0;
    movable = false;
  }
  if (!movable) socket.alignment_bytes = 0;
  sockets_.push_back(std::move(socket));
}

bool Pass::can_use_in_place(size_t socket) const {
  const Socket& ours = sockets_[socket];
  if (ours.given == nullptr || ours.alignment_bytes == 0) return false;
  if (reinterpret_cast<uintptr_t>(ours.given) % ours.alignment_bytes != 0) return false;
  // An output may be an input's memory, which it must not write until the pass has ended.
  for (size_t i = 0; i < sockets_.size(); ++i) {
    if (i == socket || std::max(i, socket) < inputs_.size()) continue;
    const Socket& other = sockets_[i];
    const void* theirs = other.given != nullptr ? other.given : other.port->address;
    if (overlap(ours.given, ours.port->bytes, theirs, other.port->bytes)) return false;
  }
  return queue_.is_local(ours.given);
}

void Pass::update_recording() {
  for (Socket& socket : sockets_) {
    if (std::exchange(socket.recorded, socket.in_place) == socket.in_place) continue;
    for (const int step : socket.steps) {
      if (std::ranges::count(stale_steps_, step) == 0) stale_steps_.push_back(step);
    }
  }
  for (; !stale_steps_.empty(); stale_steps_.pop_back()) {
    const v1::Executable::Step& step = program_.steps(stale_steps_.back());
    recording_->rebind(stale_steps_.back(), *kernels_.only_kernel(step),
                       Kernels::addresses(step, blocks_));
  }
}

void Pass::launch(std::span<const void* const> inputs, std::span<void* const> outputs,
                  void* stream) {
  const std::span sources = std::span(sockets_).first(inputs_.size());
  const std::span targets = std::span(sockets_).subspan(inputs_.size());
  const bool is_captured = queue_.is_captured(stream);
  if (!is_captured) record();
  for (Socket& socket : sockets_) socket.given = nullptr;
  for (size_t i = 0; i < inputs.size(); ++i) sources[i].given = const_cast<void*>(inputs[i]);
  for (size_t i = 0; i < outputs.size(); ++i) targets[i].given = outputs[i];
  for (size_t i = 0; i < sockets_.size(); ++i) {
    Socket& socket = sockets_[i];
    if (socket.given == socket.port->address) socket.given = nullptr;
    socket.in_place = can_use_in_place(i) ? socket.given : nullptr;
  }

  for (const Socket& source : sources) {
    if (source.given == source.in_place) continue;
    queue_.copy(source.port->address, source.given, source.port->bytes, stream);
  }
  const auto give_back = [](Pass* pass) {
    for (const Socket& socket : pass->sockets_) pass->blocks_.borrow(socket.block, nullptr);
  };
  const std::unique_ptr<Pass, decltype(give_back)> loans(this);
  for (const Socket& socket : sockets_) blocks_.borrow(socket.block, socket.in_place);
  if (is_captured) {
    for (const Work& step : steps_) step(stream);
  } else {
    update_recording();
    recording_->launch(stream);
  }
  for (const Socket& target : targets) {
    if (target.given == target.in_place) continue;
    queue_.copy(target.given, target.port->address, target.port->bytes, stream);
  }
}

}  // namespace hone::engine
