#include "integrations/onnxruntime/provider.h"

#include <fmt/core.h>

#include "graph/onnx/strip.h"
#include "integrations/onnxruntime/fused_node.h"
#include "integrations/onnxruntime/partition.h"

namespace hone::ort {

Provider::Provider(const OrtSessionOptions& session, DeviceMemory& memory, const OrtLogger* logger)
    : OrtEp{}, settings_(session, memory.target()), memory_(memory), logger_(logger) {
  ort_version_supported = ORT_API_VERSION;
  GetName = [](const OrtEp*) noexcept { return kProviderName; };
  GetCapability = [](OrtEp* self, const OrtGraph* graph, OrtEpGraphSupportInfo* claims) noexcept {
    return as_ort_status(
        [&] { static_cast<Provider*>(self)->claim(Ort::ConstGraph(graph), claims); });
  };
  Compile = [](OrtEp* self, const OrtGraph** parts, const OrtNode** fused, size_t count,
               OrtNodeComputeInfo** nodes, OrtNode** /*saved_nodes*/) noexcept {
    return as_ort_status(
        [&] { static_cast<Provider*>(self)->compile(parts, fused, count, nodes); });
  };
  ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo** nodes, size_t count) noexcept {
    for (size_t i = 0; i < count; ++i) delete static_cast<FusedNode*>(nodes[i]);
  };
}

void Provider::claim(const Ort::ConstGraph& graph, OrtEpGraphSupportInfo* claims) const {
  // A branch or a loop's body is taken with the node that holds it, or not at all.
  if (graph.GetParentNode() != nullptr) return;
  const std::vector<Ort::ConstNode> nodes = graph.GetNodes();
  Translation translation = translate(graph);
  for (int i = 0; i < std::ssize(nodes); ++i) {
    if (!nodes[i].GetEpName().empty()) translation.foreign_nodes[i] = "another provider has it";
  }
  onnx::ModelProto stripped;
  stripped.ParseFromString(strip_weights(translation.model.SerializeAsString()));
  const auto [parts, left_out] = partition(stripped, translation.foreign_nodes, settings_);
  for (const auto& [node, reason] : left_out) {
    log(logger_, ORT_LOGGING_LEVEL_INFO,
        fmt::format("{} \"{}\" is left to ONNX Runtime: {}", nodes[node].GetOperatorType(),
                    nodes[node].GetName(), reason));
  }
  for (const std::vector<int>& part : parts) {
    std::vector<const OrtNode*> members;
    members.reserve(part.size());
    for (const int node : part) members.push_back(nodes[node]);
    const OrtNodeFusionOptions options{ORT_API_VERSION, /*drop_constant_initializers=*/true};
    Ort::ThrowOnError(Ort::GetEpApi().EpGraphSupportInfo_AddNodesToFuse(claims, members.data(),
                                                                        members.size(), &options));
  }
}

void Provider::compile(const OrtGraph** parts, const OrtNode** fused, size_t count,
                       OrtNodeComputeInfo** nodes) const {
  std::vector<std::unique_ptr<FusedNode>> made(count);
  for (size_t i = 0; i < count; ++i) {
    made[i] = std::make_unique<FusedNode>(Ort::ConstGraph(parts[i]), Ort::ConstNode(fused[i]),
                                          settings_, memory_, logger_);
  }
  for (size_t i = 0; i < count; ++i) nodes[i] = made[i].release();
}

}  // namespace hone::ort
