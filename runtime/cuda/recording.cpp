#include "runtime/cuda/recording.h"

#include "runtime/cuda/arguments.h"
#include "runtime/cuda/resources.h"

namespace hone {
namespace {

/// Null if the capture is empty, or has branches.
CUgraphNode last_captured_node(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUgraphNode* nodes = nullptr;
  size_t count = 0;
  HONE_CUDA(stream_capture_info, stream, &status, nullptr, nullptr, &nodes, &count);
  return count == 1 ? *nodes : nullptr;
}

class CudaRecording final : public Recording {
 public:
  CudaRecording(std::vector<Work> steps, CUstream stream) : steps_(std::move(steps)) {
    if (steps_.empty()) return;
    graph_ = capture(stream, [&] {
      for (const Work& step : steps_) {
        step(stream);
        last_nodes_.push_back(last_captured_node(stream));
      }
    });
    executable_ = instantiate(graph_.get(), stream);
    HONE_CUDA(cuStreamSynchronize, stream);
  }

  void launch(void* stream) const override {
    if (executable_ && !is_capturing(static_cast<CUstream>(stream))) {
      HONE_CUDA(cuGraphLaunch, executable_.get(), static_cast<CUstream>(stream));
      return;
    }
    for (const Work& step : steps_) step(stream);
  }

  void rebind(size_t step, const Kernel& kernel, const DeviceAddresses& addresses) override {
    CUgraphNode node = last_nodes_.at(step);
    CUDA_KERNEL_NODE_PARAMS launch{};
    HONE_CUDA(cuGraphKernelNodeGetParams, node, &launch);
    KernelArguments arguments(kernel, addresses);
    launch.kernelParams = arguments.pointers();
    launch.extra = nullptr;
    HONE_CUDA(cuGraphExecKernelNodeSetParams, executable_.get(), node, &launch);
  }

 private:
  std::vector<Work> steps_;
  CudaOwner<CUgraph> graph_;             ///< It owns the nodes.
  std::vector<CUgraphNode> last_nodes_;  ///< One for each step.
  CudaOwner<CUgraphExec> executable_;
};

}  // namespace

std::unique_ptr<Recording> record_graph(std::vector<Work> steps, CUstream stream) {
  return std::make_unique<CudaRecording>(std::move(steps), stream);
}

}  // namespace hone
