// Follows the small tensors that a model computes from counted shapes, element by element.
#pragma once

#include "engine/compiler/counting/site.h"

namespace hone::engine::counting {

struct SizeList {
  DataType type = DataType::kInt64;
  Integers shape;
  Sizes elements;
};

/// The node's result, if it is a counted tensor's shape, or only arranges or computes with such.
std::optional<SizeList> size_list(Site& site);

TensorId as_tensor(SizeWriter& writer, const SizeList& list);

}  // namespace hone::engine::counting
