// An executable's memory on its device. Make and destroy it within Processor::enter.
#pragma once

#include "engine/executor/executable.h"
#include "runtime/queue.h"

namespace hone::engine {

class Blocks {
 public:
  /// Those that contexts share. The constants are in place when it returns.
  Blocks(const Executable& executable, const Processor& processor, const Queue& queue);
  /// Those, and a context's own. It queues their clearing.
  Blocks(Blocks shared, const Processor& processor, const Queue& queue);

  /// Null for a context's, in the shared ones. Throws kBadInput for a region that is not inside its
  /// block.
  void* address(const v1::Executable::Region& region) const;
  /// Whether it is the whole of a working block, which other memory could stand in for.
  bool can_borrow(const v1::Executable::Region& region) const;
  /// Uses the caller's memory for a block, or with null its own again.
  void borrow(int block, void* memory) { blocks_.at(block).borrowed = memory; }

 private:
  struct Block {
    v1::Executable::Block::Kind kind{};
    int64_t bytes = 0;
    std::shared_ptr<void> memory;
    void* borrowed = nullptr;

    void* allocate(const Processor& processor);
    void allocate_zeros(const Processor& processor, const Queue& queue);
  };

  std::vector<Block> blocks_;
};

}  // namespace hone::engine
