#include "graph/fusion/norms/stored_types.h"

#include "graph/fusion/attention/views.h"
#include "ops/norm/norm.h"

namespace hone {
namespace {

constexpr size_t kMostViewsFollowed = 8;

bool holds_floats(ElementType type) { return element_bytes(type) > 1 && type != ElementType::kI32; }

}  // namespace

void StoredTypes::add(const Layer& layer) {
  const Signature signature = layer.workload.signature();
  const ElementType result = signature.find(Linear::kOutput)->type;
  if (layer.sum != kAbsent) written_[layer.sum] = signature.find(Norm::kSum)->type;
  for (const TensorId id : layer.outputs()) {
    if (holds_floats(result)) written_.try_emplace(id, result);
    if (layer.output == kAbsent) parts_.insert(id);
  }
  const TaskNode& binding = layer.binding;
  const ElementType taken = signature.parameters.front().type;
  for (const auto* operand : {&binding.input, &binding.query, &binding.key, &binding.value}) {
    if (holds_floats(taken)) read_.emplace(operand->tensor, taken);
  }
  const Parameter* residual = signature.find(Linear::kResidual);
  if (residual != nullptr && holds_floats(residual->type)) {
    read_.emplace(binding.residual.tensor, residual->type);
  }
}

std::optional<ElementType> StoredTypes::of(TensorId id) const {
  if (!own_type(id)) return std::nullopt;
  if (const auto found = written_.find(written_as(id)); found != written_.end())
    return found->second;
  std::set<std::optional<ElementType>> wishes;
  gather_wishes(id, 0, wishes);
  return wishes.size() == 1 ? *wishes.begin() : own_type(id);
}

bool StoredTypes::is_stored(TensorId id) const {
  const TensorId origin = written_as(id);
  return written_.contains(origin) || context_.producer(origin) == nullptr ||
         context_.only_reader(origin) == kAbsent;
}

TensorId StoredTypes::written_as(TensorId id) const {
  for (size_t depth = 0; depth < kMostViewsFollowed && !written_.contains(id); ++depth) {
    const Node* node = context_.producer(id);
    if (node == nullptr || !only_arranges(context_.shaped, *node)) break;
    id = node->input(0);
  }
  return id;
}

void StoredTypes::gather_wishes(TensorId id, size_t depth,
                                std::set<std::optional<ElementType>>& wishes) const {
  if (context_.graph.tensors[id].is_output) wishes.insert(own_type(id));
  const auto [first, end] = read_.equal_range(context_.graph.tensor_name(id));
  for (auto entry = first; entry != end; ++entry) wishes.insert(entry->second);
  for (const NodeId reader : context_.readers(id)) {
    const Node& node = context_.graph.nodes[reader];
    const TensorInfo& result = context_.info(node.output(0));
    const bool passes_all = depth < kMostViewsFollowed && node.input(0) == id &&
                            result.has_shape() && only_arranges(context_.shaped, node) &&
                            *product(*result.shape) >= *product(*context_.info(id).shape);
    if (passes_all) {
      gather_wishes(node.output(0), depth + 1, wishes);
    } else if (!context_.claimed[reader]) {
      wishes.insert(own_type(id));
    }
  }
}

std::optional<ElementType> StoredTypes::own_type(TensorId id) const {
  const DataType type = context_.info(id).type;
  if (type == DataType::kFloat) return ElementType::kF32;
  if (type == DataType::kFloat16) return ElementType::kF16;
  return type == DataType::kBfloat16 ? std::optional(ElementType::kBf16) : std::nullopt;
}

}  // namespace hone
