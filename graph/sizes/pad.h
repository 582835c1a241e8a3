// Rewrites a model so that one static graph, at the top of a box of sizes, gives the model's own
// results at every size in it.
#pragma once

#include "graph/shapes/infer.h"
#include "graph/sizes/site.h"
#include "graph/sizes/space.h"

namespace hone::sizes {

/// Writes its first input into a cache, along `axis` from the position that its second gives, and
/// gives the whole cache. That has the attributes `shape` and `type`, and the name `cache`.
inline constexpr std::string_view kAppendOp = "hone.Append";

/// What a pass must know of a bucket. Its inputs and outputs are dense at their live shapes.
struct BucketSizes {
  Box box;
  std::map<TensorId, std::vector<Size>> ports;  ///< Outputs, and inputs that the caller gives.
  TensorId sizes_input = kAbsent;
  std::vector<Size> sizes;  ///< Its elements.
  std::vector<Requirement> requirements;

  struct Cache {
    size_t variable = 0;       ///< The tokens before a pass.
    Size tokens;               ///< After it.
    std::vector<Size> others;  ///< The first cache's other extents.
  };
  std::optional<Cache> cache;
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

/// The model as it is, at the top of the box. Throws kBadInput if it cannot be.
std::unique_ptr<Bucket> unpadded_bucket(const Graph& model, std::span<const TensorId> outputs,
                                        const Space& space, const Box& box);

/// How each cache is held, by its past.
using CacheForms = std::map<TensorId, TensorInfo>;

/// `top` is the unpadded bucket. Throws Unproven, with the node in its reason.
std::unique_ptr<Bucket> pad(const Graph& model, const Space& space, const CacheForms& caches,
                            std::unique_ptr<Bucket> top);

}  // namespace hone::sizes
