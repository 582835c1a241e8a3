#include "graph/sizes/ranged_layers.h"

#include <algorithm>
#include <unordered_map>

#include "graph/model/layer_ops.h"
#include "graph/sizes/buckets.h"
#include "graph/sizes/ranges.h"

namespace hone::sizes {
namespace {

struct FusedBucket {
  FusedGraph fused;
  bool is_ranged = false;
};

Buckets fused_buckets(const Graph& model, const ImportOptions& options, BucketOptions wanted) {
  return make_buckets(model, options, std::move(wanted), [&](std::unique_ptr<Bucket> bucket) {
    FusedBucket result{fuse_layers(bucket->shaped, options), !bucket->sizes.box.empty()};
    std::ranges::copy(bucket->shaped.notices, std::back_inserter(result.fused.notices));
    return std::any(std::move(result));
  });
}

/// What comes after the last layers need not stop them from being tuned.
Buckets buckets_for_tasks(const Graph& model, const ImportOptions& options, bool coarse) {
  try {
    return fused_buckets(model, options, {.outputs = model.bodies[0].outputs, .coarse = coarse});
  } catch (const Error& error) {
    std::vector<TensorId> products;
    for (const NodeId id : model.bodies[0].nodes) {
      const Node& node = model.nodes[id];
      if (find_layer_op(node.op) != nullptr && node.output(0) != kAbsent) {
        products.push_back(node.output(0));
      }
    }
    if (products.empty()) throw;
    Buckets buckets = fused_buckets(model, options, {.outputs = products, .coarse = coarse});
    buckets.notices.push_back(fmt::format("`run` refuses these sizes: {}", error.what()));
    return buckets;
  }
}

template <class Item>
void add_new(std::vector<Item>& items, const std::vector<Item>& others, auto name) {
  std::set<std::string> known;
  for (const Item& item : items) known.insert(std::invoke(name, item));
  for (const Item& item : others) {
    if (known.insert(std::invoke(name, item)).second) items.push_back(item);
  }
}

}  // namespace

FusedGraph ranged_layers(const Graph& model, const ImportOptions& options, bool coarse) {
  Buckets buckets = buckets_for_tasks(model, options, coarse);
  FusedGraph all{.notices = buckets.notices};
  RangeGrouper ranges, fusion_ranges;
  for (const std::any& result : buckets.results) {
    const auto& [fused, is_ranged] = std::any_cast<const FusedBucket&>(result);
    for (const Layer& layer : fused.layers) ranges.add(layer.workload, is_ranged);
    for (const Fusion& each : fused.fusions) fusion_ranges.add(each.layer.workload, is_ranged);
  }
  ranges.group();
  fusion_ranges.group();
  // From the largest bucket, whose bindings and notices then stand for the others'.
  std::unordered_map<std::string, size_t> turns;
  std::set<std::pair<std::string, std::string>> seen;
  for (auto result = buckets.results.rbegin(); result != buckets.results.rend(); ++result) {
    FusedGraph& fused = std::any_cast<FusedBucket&>(*result).fused;
    for (Layer& layer : fused.layers) {
      layer.workload = ranges.range_of(layer.workload);
      turns.try_emplace(layer.binding.name, turns.size());
      if (!seen.emplace(layer.binding.name, to_key(layer.workload)).second) continue;
      all.layers.push_back(std::move(layer));
    }
    for (Fusion& fusion : fused.fusions) {
      Layer& layer = fusion.layer;
      layer.workload = fusion_ranges.range_of(layer.workload);
      if (!seen.emplace(layer.binding.name, to_key(layer.workload)).second) continue;
      all.fusions.push_back(std::move(fusion));
    }
    add_new(all.skipped, fused.skipped, &SkippedNode::node);
    add_new(all.conversions, fused.conversions, &LayoutConversion::tensor);
    if (result == buckets.results.rbegin()) add_new(all.notices, fused.notices, std::identity());
  }
  std::ranges::stable_sort(all.layers, {}, [&](const Layer& layer) {
    return std::pair(turns.at(layer.binding.name), layer.workload.op().flops());
  });
  return all;
}

}  // namespace hone::sizes
