// The values of a model's large constants, which its graph leaves out.
#pragma once

#include <functional>

#include "engine/compiler/ir/array.h"
#include "engine/compiler/model.h"

namespace onnx {
class ModelProto;
}

namespace hone::engine {

enum class RandomWeights {
  kNever,
  kWhereMissing,
  kAlways,  ///< The small constants that are inside an ONNX file are still its own.
};

/// A tensor's bytes, with 4-bit elements still in pairs; or why the files do not hold it.
struct StoredBytes {
  std::string bytes;
  std::string why_missing;
};
using WeightFile = std::function<StoredBytes(TensorId)>;

struct WeightOptions {
  std::filesystem::path darknet_file;
  RandomWeights random = RandomWeights::kNever;
  std::map<std::string, Array> given;  ///< For weights that the model takes as inputs.
  WeightFile stored;                   ///< For a model that is in no file.
};

/// External data is read only from the model's folder and below.
WeightFile open_onnx_weights(const Model& model);
WeightFile onnx_weights(const Model& model, std::shared_ptr<const onnx::ModelProto> proto);
WeightFile open_darknet_weights(const Model& model, const std::filesystem::path& path);

class Weights {
 public:
  /// The model must outlive this. All throw kBadInput.
  Weights(const Model& model, WeightOptions options);

  /// `type` is the tensor's own, or the 8-bit type for a 4-bit one.
  Array read(TensorId id, DataType type);
  /// Whether any that was read is made up.
  bool are_random() const { return are_random_; }

 private:
  const Model& model_;
  WeightOptions options_;
  WeightFile file_;
  bool are_random_;
};

}  // namespace hone::engine
