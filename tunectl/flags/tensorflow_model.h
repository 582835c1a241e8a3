#pragma once

#include <span>

#include "runtime/scratch_folder.h"

namespace hone {

/// A TensorFlow or Keras model, converted to ONNX by tf2onnx in the Python of HONE_PYTHON, or
/// else python3. The converted file lasts as long as this.
class TensorFlowModel {
 public:
  static bool is_at(const std::filesystem::path& path);

  /// `inputs` are the values of --input. Throws kBadInput with the cause, or the install command.
  TensorFlowModel(const std::filesystem::path& path, std::span<const std::string> inputs);

  const std::string& onnx_file() const { return onnx_file_; }

 private:
  ScratchFolder folder_;
  std::string onnx_file_;
};

}  // namespace hone
