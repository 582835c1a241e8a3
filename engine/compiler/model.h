// A model file at fixed shapes, fused as `tunectl submit` fuses it. Its weights are not read here.
#pragma once

#include <filesystem>

#include "graph/fusion/layers.h"
#include "graph/sizes/pad.h"

namespace hone::engine {

struct ModelOptions {
  ImportOptions import;              ///< A Model takes one batch and no ranges; Plans take all.
  std::vector<std::string> outputs;  ///< Tensors to compute in place of the model's outputs.
  /// The shapes of the caller's data, which settle the extents that the model leaves open. An input
  /// that is named here or in `import` loses its default.
  std::vector<InputShape> data_shapes;
  /// Whether inputs that look like weights are constants, which Weights then gives or makes up.
  bool inputs_may_be_weights = true;
  /// Whether the constants whose values the graph lacks are lent to each context, and may change.
  bool borrows_weights = false;
};

struct Model {
  /// Throws kBadInput.
  Model(const std::filesystem::path& file, const ModelOptions& options);
  /// The same, from the bytes of the file.
  Model(std::filesystem::path file, std::string_view source, const ModelOptions& options);
  /// Only `graph` and `outputs`, from which buckets are made.
  struct Unshaped {};
  Model(std::filesystem::path file, std::string_view source, const ModelOptions& options, Unshaped);
  Model(const Model& unshaped, sizes::Bucket& bucket, const ImportOptions& options);
  Model(const Model&) = delete;

  /// Of the main graph; kAbsent if there is none.
  TensorId find_tensor(std::string_view name) const;

  std::filesystem::path path;
  bool borrows_weights = false;
  bool is_darknet = false;
  Graph graph;
  ShapedGraph shaped;
  FusedGraph fused;
  std::vector<TensorId> outputs;
  std::vector<std::string> notices;
  std::optional<sizes::BucketSizes> sizes;  ///< If it is one bucket of several.

 private:
  void fuse(const ImportOptions& import);
  void choose_inputs(const ModelOptions& options);
  void index_tensors();
  void choose_outputs(const std::vector<std::string>& names);
  std::vector<InputShape> input_shapes(const ModelOptions& options) const;

  std::map<std::string, TensorId, std::less<>> tensors_;
};

}  // namespace hone::engine
