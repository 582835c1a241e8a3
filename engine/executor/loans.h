// The caller's memory that stands in a context's lent blocks. One engine may serve many sets of
// weights in turn, as a network's repeated blocks are, so each set has a number under which its
// recordings are kept.
#pragma once

#include <span>

#include "engine/executor/blocks.h"

namespace hone::engine {

class Loans {
 public:
  explicit Loans(const v1::Executable& description);

  /// Whether the executable has lent blocks, and nothing has been lent.
  bool is_lacking() const { return !lent_blocks_.empty() && sets_.empty(); }
  /// Throws kBadInput if so.
  void check() const;
  /// Of the set that is in the blocks.
  size_t number() const { return number_; }

  /// Puts an address in each lent block. Gives whether the set is new, and its number may then
  /// have been another's. Throws kBadInput, and then nothing has changed.
  bool take(std::span<void* const> addresses, Blocks& blocks);

 private:
  std::vector<int> lent_blocks_;
  std::vector<std::vector<void*>> sets_;
  size_t number_ = 0, sets_seen_ = 0;
};

}  // namespace hone::engine
