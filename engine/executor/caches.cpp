#include "engine/executor/caches.h"

#include <fmt/format.h>

#include "common/error.h"

namespace hone::engine {

void Caches::rewind(int64_t tokens) {
  if (tokens < 0 || tokens > tokens_) {
    bad_input("the cache holds {} tokens, and cannot go back to {}", tokens_, tokens);
  }
  tokens_ = tokens;
}

void Caches::advance(const Choice& pass, const Blocks& blocks, const Processor& processor,
                     void* stream) {
  Extents extents = pass.values_of(pass.program->cache_extents());
  if (tokens_ != 0 && extents != extents_) {
    bad_input("the cache holds tokens of {}, and these inputs give {}; rewind it to 0 first",
              fmt::join(extents_, "x"), fmt::join(extents, "x"));
  }
  const int64_t after = pass.value_of(pass.program->cached_tokens());
  for (int i = 0; written_ > after && i < description_.caches_size(); ++i) {
    const v1::Executable::Cache& cache = description_.caches(i);
    char* start = static_cast<char*>(blocks.address(cache.region()));
    if (tokens_ == 0) processor.clear(start, cache.region().bytes(), stream);
    for (int64_t row = 0; tokens_ != 0 && row < cache.rows(); ++row) {
      processor.clear(
          start + cache.region().bytes() / cache.rows() * row + after * cache.token_bytes(),
          (written_ - after) * cache.token_bytes(), stream);
    }
  }
  tokens_ = written_ = after;
  extents_ = std::move(extents);
}

}  // namespace hone::engine
