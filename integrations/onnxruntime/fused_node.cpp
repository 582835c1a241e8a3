#include "integrations/onnxruntime/fused_node.h"

#include <algorithm>
#include <numeric>

#include "common/error.h"

namespace hone::ort {
namespace {

/// Each holds the weights.
constexpr size_t kMostRunners = 8;

std::optional<Shapes> fixed_shapes(const Ort::ConstNode& fused) {
  Shapes shapes;
  for (const Ort::ConstValueInfo& input : fused.GetInputs()) {
    const auto info = input.TypeInfo().GetTensorTypeAndShapeInfo();
    const std::vector<int64_t>& shape = shapes[input.GetName()] = info.GetShape();
    if (!info.HasShape() || std::ranges::count(shape, -1) != 0) return std::nullopt;
  }
  return shapes;
}

}  // namespace

FusedNode::FusedNode(const Ort::ConstGraph& part, const Ort::ConstNode& fused,
                     const Settings& settings, DeviceMemory& memory, Ort::Logger logger)
    : OrtNodeComputeInfo{}, settings_(settings), memory_(memory), logger_(logger) {
  ort_version_supported = ORT_API_VERSION;
  CreateState = [](OrtNodeComputeInfo*, OrtNodeComputeContext*, void**) -> OrtStatus* {
    return nullptr;
  };
  ReleaseState = [](OrtNodeComputeInfo*, void*) {};
  Compute = [](OrtNodeComputeInfo* self, void*, OrtKernelContext* call) {
    return as_ort_status([&] { static_cast<FusedNode*>(self)->run(Ort::KernelContext(call)); });
  };

  for (const auto& input : fused.GetInputs()) ports_.inputs.push_back(input.GetName());
  for (const auto& output : fused.GetOutputs()) ports_.outputs.push_back(output.GetName());
  Translation translation = translate(part);
  model_ = std::move(translation.model);
  for (const auto& [name, value] : translation.large_weights) weights_[name] = bytes_of(value);
  if (const std::optional<Shapes> shapes = fixed_shapes(fused)) {
    runner_for(*shapes);
    // ONNX Runtime holds only a model's inputs to their shapes. What it says of others may be
    // stale.
    const auto is_held = [](const auto& input) { return input.IsRequiredGraphInput(); };
    if (std::ranges::all_of(fused.GetInputs(), is_held)) {
      model_ = {};
      weights_.clear();
    }
  }
  for (auto& [name, bytes] : weights_) bytes = copied_weights_.emplace_back(bytes);
}

void FusedNode::run(const Ort::KernelContext& call) {
  Shapes shapes;
  for (size_t i = 0; i < ports_.inputs.size(); ++i) {
    shapes[ports_.inputs[i]] = call.GetInput(i).GetTensorTypeAndShapeInfo().GetShape();
  }
  const std::scoped_lock lock(mutex_);
  runner_for(shapes).run(call);
}

Runner& FusedNode::runner_for(const Shapes& shapes) {
  const auto found = std::ranges::find(
      runners_, shapes, [](const auto& each) -> auto& { return each.first; });
  if (found != runners_.end()) {
    runners_.splice(runners_.begin(), runners_, found);
    return *found->second;
  }
  if (!model_.has_graph()) bad_input("a tensor's shape is not the one that the model declares");
  if (runners_.size() == kMostRunners) {
    runners_.pop_back();
    if (!std::exchange(has_dropped_one_, true)) {
      log(logger_, ORT_LOGGING_LEVEL_WARNING,
          fmt::format("each new input shape is compiled, and only {} are kept; pad to a few sizes",
                      kMostRunners));
    }
  }
  return *runners_.emplace_front(shapes, build(shapes)).second;
}

std::unique_ptr<Runner> FusedNode::build(const Shapes& shapes) const {
  std::vector<int> nodes(model_.graph().node_size());
  std::iota(nodes.begin(), nodes.end(), 0);
  const Fragments all(model_);
  try {
    return engine_runner(all.extract(nodes, shapes), weights_, ports_, settings_, memory_, logger_);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadInput) throw;
    log(logger_, ORT_LOGGING_LEVEL_WARNING,
        fmt::format("at these shapes, {} nodes run in ONNX Runtime on the CPU: {}", nodes.size(),
                    error.what()));
    return session_runner(all.extract(nodes, shapes), weights_, ports_, memory_);
  }
}

}  // namespace hone::ort
