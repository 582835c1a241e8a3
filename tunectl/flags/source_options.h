// The arguments by which a command names a model or some workloads.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/options.h"

#include "workload/operators.h"

namespace CLI {
class App;
}

namespace hone {

class TensorFlowModel;

struct Source {
  std::string name;   ///< The file's name without its folder, or "workload".
  std::string bytes;  ///< For import_tasks, here or on a server.
  ImportOptions options;
  std::string path;  ///< Where the bytes are from, if from a file.
};

/// SOURCE, --workload, --input, --batch, --precision, --precision-for and --layout.
class SourceOptions {
 public:
  /// The command writes into this object, which must stay where it is until parsing ends.
  void add_to(CLI::App& command);

  /// Whether a file or a workload was named.
  bool given() const { return !path_.empty() || !workloads_.empty(); }

  /// Reads the file. Throws kBadInput if there is no source or an option is wrong.
  Source load(const Operators& operators) const;

  const std::string& path() const { return path_; }
  /// For a command that takes a file, and none of the other options.
  std::string& path() { return path_; }
  const std::vector<std::string>& workloads() const { return workloads_; }
  ImportOptions import_options() const;
  /// The file itself; or if it is TensorFlow's, its conversion to ONNX.
  const std::string& readable_path() const;

 private:
  std::string path_;
  std::vector<std::string> workloads_;
  std::vector<std::string> inputs_;
  std::vector<std::string> batches_;
  std::optional<std::string> precision_;
  std::vector<std::string> precision_for_;
  std::optional<std::string> layout_;
  mutable std::shared_ptr<const TensorFlowModel> converted_;
};

}  // namespace hone
