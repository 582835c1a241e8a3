#include "engine/executor/blocks.h"

#include <deque>

#include "common/error.h"

namespace hone::engine {

void* Blocks::Block::allocate(const Processor& processor) {
  memory = processor.allocate(std::max<int64_t>(bytes, 1));
  return memory.get();
}

void Blocks::Block::allocate_zeros(const Processor& processor, const Queue& queue) {
  void* address = allocate(processor);
  if (bytes > 0) processor.clear(address, bytes, queue.stream());
}

Blocks::Blocks(const Executable& executable, const Processor& processor, const Queue& queue) {
  std::deque<size_t> unfilled;
  for (const v1::Executable::Block& block : executable.description.blocks()) {
    if (block.kind() == v1::Executable::Block::KIND_CONSTANT) unfilled.push_back(blocks_.size());
    blocks_.push_back({block.kind(), block.bytes()});
  }
  // Each is allocated as its values come, since making those may need the device's memory too.
  executable.constants([&](std::string_view bytes) {
    if (unfilled.empty() || std::ssize(bytes) != blocks_[unfilled.front()].bytes) {
      bad_input("a constant of {} bytes does not fit the executable", bytes.size());
    }
    queue.copy(blocks_[unfilled.front()].allocate(processor), bytes.data(), std::ssize(bytes),
               queue.stream());
    processor.wait(queue.stream());
    unfilled.pop_front();
  });
  if (!unfilled.empty()) bad_input("the executable lacks {} of its constants", unfilled.size());
  for (Block& block : blocks_) {
    if (block.kind == v1::Executable::Block::KIND_PACKED) block.allocate_zeros(processor, queue);
  }
}

Blocks::Blocks(Blocks shared, const Processor& processor, const Queue& queue)
    : blocks_(std::move(shared.blocks_)) {
  for (Block& block : blocks_) {
    if (block.kind == v1::Executable::Block::KIND_WORKING) block.allocate_zeros(processor, queue);
  }
}

void* Blocks::address(const v1::Executable::Region& region) const {
  const auto index = static_cast<size_t>(region.block());
  if (index >= blocks_.size() || region.offset_bytes() < 0 || region.bytes() < 0 ||
      region.bytes() > blocks_[index].bytes - region.offset_bytes()) {
    bad_input("the executable reaches outside its block {}", region.block());
  }
  const Block& block = blocks_[index];
  auto* start = static_cast<char*>(block.borrowed != nullptr ? block.borrowed : block.memory.get());
  return start == nullptr ? nullptr : start + region.offset_bytes();
}

bool Blocks::can_borrow(const v1::Executable::Region& region) const {
  const Block& block = blocks_.at(region.block());
  return block.kind == v1::Executable::Block::KIND_WORKING && block.bytes > 0 &&
         block.bytes == region.bytes();
}

}  // namespace hone::engine
