// Rewrites a model so that one static graph, at the top of a box of sizes, gives the model's own
// results at every size in it.
#pragma once

#include "graph/shapes/infer.h"
#include "graph/sizes/cache_writer.h"

namespace hone::sizes {

/// What a pass must know of a bucket. Its inputs and outputs are dense at their live shapes.
struct BucketSizes {
  Box box;
  std::map<TensorId, std::vector<Size>> ports;  ///< Outputs, and inputs that the caller gives.
  TensorId sizes_input = kAbsent;
  std::vector<Size> sizes;  ///< Its elements.
  std::vector<Requirement> requirements;
  std::optional<CacheUse> cache;
};

/// A graph whose nodes are spelled out, with its shapes.
struct Bucket {
  Bucket() = default;
  Bucket(const Bucket&) = delete;

  Graph graph;
  ShapedGraph shaped;
  std::vector<InputShape> inputs;  ///< That gave those, unless the graph declares them.
  std::vector<TensorId> outputs;
  BucketSizes sizes;
};

/// Thrown by the next two where one of the model's assumed extents varies.
struct AssumedExtentVaries : std::exception {};

/// The model as it is, at the top of the box. Throws kBadInput if it cannot be.
std::unique_ptr<Bucket> unpadded_bucket(const Graph& model, std::span<const TensorId> outputs,
                                        const Space& space, const Box& box);

/// `top` is the unpadded bucket. Throws Unproven, with the node in its reason.
std::unique_ptr<Bucket> pad(const Graph& model, const Space& space, const CacheForms& caches,
                            std::unique_ptr<Bucket> top);

}  // namespace hone::sizes
