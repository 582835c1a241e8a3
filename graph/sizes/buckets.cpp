#include "graph/sizes/buckets.h"

#include <algorithm>

#include "common/arithmetic.h"
#include "graph/expansion/expand.h"
#include "graph/sizes/cover.h"

namespace hone::sizes {
namespace {

/// Its attention rounds a cache to the precision that is asked for in any case.
DataType cache_type(const ImportOptions& options, DataType own) {
  if (!options.precision_for.empty() || own != DataType::kFloat) return own;
  if (options.precision == Precision::kFp16) return DataType::kFloat16;
  return options.precision == Precision::kBf16 ? DataType::kBfloat16 : own;
}

/// One row more than any bucket needs, so that an attention's strides are the same in all.
void grow_caches(const Space& space, const ShapedGraph& top, const ImportOptions& options,
                 CacheForms& forms) {
  for (const Past& past : space.caches) {
    const TensorInfo& present = top.info(past.present);
    if (!present.has_shape()) {
      bad_input("{}", present.cause < 0 ? "the shape of a cache is unknown"
                                        : top.causes[present.cause].text);
    }
    TensorInfo& form = forms.try_emplace(past.input, present).first->second;
    form.type = cache_type(options, present.type);
    for (size_t axis = 0; axis < present.shape->size(); ++axis) {
      const int64_t own = *(*present.shape)[axis];
      Dim& extent = form.shape->at(axis);
      extent = std::max(*extent, axis == past.axis ? round_up(own + 1, 8) : own);
    }
  }
}

void drop_presents(Graph& model, const Space& space, std::vector<TensorId>& outputs) {
  for (const Past& past : space.caches) {
    std::erase(outputs, past.present);
    std::erase(model.bodies[0].outputs, past.present);
    model.tensors[past.present].is_output = false;
  }
  if (outputs.empty()) bad_input("the model has no outputs but its cache; name some with --output");
}

void add_once(std::vector<std::string>& texts, const std::string& text) {
  if (std::ranges::count(texts, text) == 0) texts.push_back(text);
}

}  // namespace

Buckets make_buckets(Graph model, const ImportOptions& sizes, BucketOptions options,
                     const std::function<std::any(std::unique_ptr<Bucket>)>& use) {
  const std::vector<Space> spaces = make_spaces(model, options.outputs, sizes, options.data);
  if (options.drops_presents) drop_presents(model, spaces[0], options.outputs);
  Buckets buckets;
  CacheForms caches;
  for (const Space& space : spaces) {
    if (!std::ranges::equal(space.caches, spaces[0].caches, {}, &Past::input, &Past::input)) {
      bad_input("a past must have a range from 0 in all listed shapes, or in none");
    }
    if (!space.caches.empty()) {
      const auto top = unpadded_bucket(model, options.outputs, space, space.box());
      grow_caches(space, top->shaped, sizes, caches);
    }
    for (const std::string& notice : space.notices) add_once(buckets.notices, notice);
    for (const auto& input : space.inputs) {
      add_once(buckets.input_shapes[model.tensor_name(input.first)],
               to_text(space.ranges_of(input.first, space.box())));
    }
  }
  const size_t limit = std::min(kMaxBuckets, kMaxNodesInBuckets / (model.nodes.size() + 1));
  for (const Space& space : spaces) {
    const auto cover_with = [&](const Graph& graph) {
      std::ranges::move(cover({graph, options.outputs, space, caches, use},
                              std::max<size_t>(limit / spaces.size(), 1), options.coarse),
                        std::back_inserter(buckets.results));
    };
    Graph opened = model;
    if (!space.variables.empty()) {
      expand_nodes(opened, space.top_shapes(model, space.box()), std::nullopt, true);
    }
    try {
      cover_with(opened);
    } catch (const AssumedExtentVaries&) {
      cover_with(model);  // Each bucket then spells its nodes out for itself.
    }
  }
  return buckets;
}

}  // namespace hone::sizes
