// The element types in which the layers round a norm have its tensors, so that none is converted.
#pragma once

#include <set>

#include "graph/fusion/draft.h"

namespace hone {

class StoredTypes {
 public:
  explicit StoredTypes(const FusionContext& context) : context_(context) {}

  void add(const Layer& layer);

  /// That of the layer that writes it. Otherwise the one that its readers take if all are layers,
  /// or else the graph's own. Nothing if that is not a float that kernels have.
  std::optional<ElementType> of(TensorId id) const;
  /// Whether it is some columns of a merged layer's result.
  bool is_part(TensorId id) const { return parts_.contains(written_as(id)); }
  /// Whether it is in memory whatever reads it.
  bool is_stored(TensorId id) const;

 private:
  /// Before the nodes that only arrange it.
  TensorId written_as(TensorId id) const;
  void gather_wishes(TensorId id, size_t depth, std::set<std::optional<ElementType>>& wishes) const;
  std::optional<ElementType> own_type(TensorId id) const;

  const FusionContext& context_;
  std::map<TensorId, ElementType> written_;
  std::multimap<std::string, ElementType> read_;  ///< By name, as bindings have tensors.
  std::set<TensorId> parts_;
};

}  // namespace hone
