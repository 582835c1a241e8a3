// What a source holds: its tasks, and how a compiler binds a task's kernel to each of its nodes.
// docs/models.md describes the bindings. All text here is valid UTF-8.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "workload/workload.h"

namespace hone {

/// The model's tensor behind a kernel's argument.
struct BoundTensor {
  std::string tensor;      ///< Empty if the kernel has no such argument.
  std::string order;       ///< The tensor's axes as the model stores them: "nchw", "kcrs", "kn".
  std::string scale;       ///< The tensors that quantise it, if any.
  std::string zero_point;  ///< Empty for 0.
  /// For some channels of a wider tensor: the Concat's output or the merged layer, and where in it.
  std::string slice_of;
  int64_t first_channel = 0;
  /// For attention: the order in which the tensor's axes are stored, if not their own, and how many
  /// elements past its first the operand starts.
  std::vector<int64_t> axes;
  int64_t offset = 0;
  bool operator==(const BoundTensor&) const = default;
};

enum class FoldOp {
  kAdd,           ///< v + tensor * number
  kMultiply,      ///< v * tensor * number
  kDivide,        ///< v / (tensor * number)
  kDivideByRoot,  ///< v / sqrt(tensor + number)
};

/// One step in computing a value for each output channel.
struct FoldStep {
  FoldOp op = FoldOp::kAdd;
  std::string tensor;  ///< One value, or one for each channel. Empty for 1.
  double number = 1;
  bool operator==(const FoldStep&) const = default;
};
using Fold = std::vector<FoldStep>;

enum class MaskOp {
  kAdd,        ///< m + tensor * number
  kMultiply,   ///< m * number
  kKeepWhere,  ///< tensor ? m : number
  kFillWhere,  ///< tensor ? number : m
};

/// One step in computing what an attention adds to its scores.
struct MaskStep {
  MaskOp op = MaskOp::kAdd;
  std::string tensor;
  double number = 1;
  std::vector<int64_t> scores;  ///< Their shape at this step, to which the tensor broadcasts.
  bool operator==(const MaskStep&) const = default;
};

/// One call of a kernel, which goes by its first product. Sources that name no tensors fill in only
/// `name`.
struct TaskNode {
  std::string name;
  std::string op;
  std::vector<std::string> absorbs;  ///< The other nodes that the kernel computes.
  BoundTensor input, weights, output, residual;
  Fold weights_factor;  ///< From 1. Multiplies the weights of each output channel.
  Fold bias;            ///< From 0. The `bias` argument.
  Fold scale;           ///< From 1. The `scale` argument.
  Fold sum_scale;       ///< From 1. The `sum_scale` argument.
  /// For merged products, in place of all from `weights` on. Each gives some columns of the result.
  /// With a gate, `output` stays.
  std::vector<TaskNode> parts;

  BoundTensor sum;  ///< Of a norm's input and residual, if that is stored too.

  // For attention, with `output`.
  std::string second_product;
  BoundTensor query, key, value;
  std::vector<MaskStep> mask;  ///< From 0. The `mask` argument.

  bool operator==(const TaskNode&) const = default;
};

struct Task {
  Workload workload;
  std::vector<TaskNode> nodes;
  /// int8 was asked of a float node, which has no scales: the time holds, the accuracy is unknown.
  bool speed_estimate = false;
  bool operator==(const Task&) const = default;
};

struct SkippedNode {
  std::string node;
  std::string reason;
  bool operator==(const SkippedNode&) const = default;
};

/// A tensor that the model holds in one layout and the tasks in the other.
struct LayoutConversion {
  std::string tensor;
  Layout from = Layout::kNchw;
  Layout to = Layout::kNhwc;
  bool operator==(const LayoutConversion&) const = default;
};

struct TaskList {
  std::vector<Task> tasks;  ///< Distinct workloads, in the order of their first nodes.
  /// What the engine may run in place of some tasks and the launches beside them. Their nodes have
  /// only names.
  std::vector<Task> fusions;
  std::vector<SkippedNode> skipped;
  std::vector<std::string> notices;           ///< Each assumption that was made, for the user.
  std::vector<LayoutConversion> conversions;  ///< What a total of the tasks' times leaves out.
  bool operator==(const TaskList&) const = default;
};

std::vector<std::string> node_names(const Task& task);
/// The names of all the convolutions and products that the call computes.
std::vector<std::string> product_names(const TaskNode& node);
std::string_view to_text(FoldOp op);
std::string_view to_text(MaskOp op);

}  // namespace hone
