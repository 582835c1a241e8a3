#include "engine/compiler/weights/weights.h"

#include <algorithm>

#include "common/error.h"

namespace hone::engine {
namespace {

std::string unpacked_nibbles(const std::string& pairs, int64_t count, bool is_signed) {
  std::string bytes;
  for (int64_t i = 0; i < count && i / 2 < std::ssize(pairs); ++i) {
    const int nibble = static_cast<uint8_t>(pairs[i / 2]) >> (i % 2 * 4) & 15;
    bytes += static_cast<char>(is_signed && nibble >= 8 ? nibble - 16 : nibble);
  }
  return bytes;
}

/// Sized so that values neither vanish nor overflow from layer to layer. Lists are positive, since
/// some are variances.
Array random_weights(DataType type, const Integers& shape, uint32_t seed) {
  if (shape.size() < 2) return random_array(type, shape, 0.25F, 0.75F, seed);
  const int64_t terms = std::max<int64_t>(element_count(shape) / std::max<int64_t>(shape[0], 1), 1);
  const float bound = std::sqrt(3 / static_cast<float>(terms));
  return random_array(type, shape, -bound, bound, seed);
}

}  // namespace

Weights::Weights(const Model& model, WeightOptions options)
    : model_(model),
      options_(std::move(options)),
      are_random_(options_.random == RandomWeights::kAlways) {
  const bool has_file = !options_.darknet_file.empty();
  if (has_file && !model.is_darknet) bad_input("--weights is for a Darknet cfg");
  if (are_random_) return;
  if (!model.is_darknet) file_ = options_.stored ? options_.stored : open_onnx_weights(model);
  if (has_file) file_ = open_darknet_weights(model, options_.darknet_file);
}

Array Weights::read(TensorId id, DataType type) {
  const TensorInfo& info = model_.shaped.info(id);
  const std::string& name = model_.graph.tensors[id].name;
  Array array{type, extents_of(info.shape.value_or(Shape{}))};
  if (const auto given = options_.given.find(name); given != options_.given.end()) {
    check_like(given->second, type, array.shape, name);
    return given->second;
  }
  if (info.all_zero) return Array::zeros(type, array.shape);
  StoredBytes stored{.why_missing = "a Darknet cfg holds none; pass --weights FILE"};
  if (file_) stored = file_(id);
  if (!stored.why_missing.empty()) {
    if (options_.random == RandomWeights::kNever) {
      bad_input("the weights \"{}\" are missing: {}, or pass --random-weights", name,
                stored.why_missing);
    }
    are_random_ = true;
    return random_weights(type, array.shape, id);
  }
  array.bytes = info.type == type
                    ? std::move(stored.bytes)
                    : unpacked_nibbles(stored.bytes, array.size(), type == DataType::kInt8);
  if (std::ssize(array.bytes) != array.size() * facts_of(type).bytes) {
    bad_input("the weights \"{}\" have {} bytes, which is not {} of {}", name, array.bytes.size(),
              shape_text(array.shape), facts_of(type).name);
  }
  return array;
}

}  // namespace hone::engine
