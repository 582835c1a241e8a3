// Finds the boxes that cover one space: those of the ladders, cut further where padding is
// unproven.
#pragma once

#include <any>

#include "graph/limits.h"
#include "graph/sizes/pad.h"

namespace hone::sizes {

struct CoverJob {
  const Graph& model;
  std::span<const TensorId> outputs;
  const Space& space;
  const CacheForms& caches;
  const std::function<std::any(std::unique_ptr<Bucket>)>& use;
};

/// What `use` gives for each of up to `limit` buckets, with the greatest last.
std::vector<std::any> cover(const CoverJob& job, size_t limit, bool coarse);

}  // namespace hone::sizes
