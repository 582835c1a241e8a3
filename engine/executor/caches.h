// How full a context's caches of keys and values are.
#pragma once

#include "engine/executor/blocks.h"
#include "engine/executor/shapes.h"

namespace hone::engine {

class Caches {
 public:
  /// The description must outlive this.
  explicit Caches(const v1::Executable& description) : description_(description) {}

  bool exist() const { return description_.programs(0).has_cached_tokens(); }
  int64_t tokens() const { return tokens_; }
  /// Keeps the first tokens. Throws kBadInput if it holds fewer.
  void rewind(int64_t tokens);

  /// Counts the tokens of a pass, and queues the clearing of what a rewind has left past them.
  /// Throws kBadInput if the pass does not go with the tokens that are held.
  void advance(const Choice& pass, const Blocks& blocks, const Processor& processor, void* stream);

 private:
  const v1::Executable& description_;
  int64_t tokens_ = 0;
  int64_t written_ = 0;  ///< From here on the caches hold zeros.
  Extents extents_;
};

}  // namespace hone::engine
