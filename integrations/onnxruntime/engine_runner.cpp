#include <algorithm>

#include "common/error.h"
#include "engine/executor/context.h"
#include "engine/served_kernels.h"
#include "graph/onnx/strip.h"
#include "integrations/onnxruntime/engine_source.h"
#include "integrations/onnxruntime/runners.h"
#include "vendors/vendors.h"

namespace hone::ort {
namespace {

/// Where each of the engine's ports is among the fused node's.
std::vector<size_t> places_of(const std::vector<engine::DevicePort>& ports,
                              const std::vector<std::string>& names) {
  std::vector<size_t> places;
  for (const engine::DevicePort& port : ports) {
    const auto found = std::ranges::find(names, short_name(port.name), short_name);
    if (found == names.end()) bad_input("ONNX Runtime does not pass \"{}\"", port.name);
    places.push_back(found - names.begin());
  }
  return places;
}

class EngineRunner final : public Runner {
 public:
  EngineRunner(const engine::Executable& executable, const PortNames& ports, DeviceMemory& memory)
      : context_(executable, {.gpu = memory.target().ordinal, .open_vendor = open_vendor}),
        memory_(memory),
        input_places_(places_of(context_.inputs(), ports.inputs)),
        output_places_(places_of(context_.outputs(), ports.outputs)) {}

  void run(const Ort::KernelContext& call) override {
    std::vector<const void*> inputs;
    for (const engine::DevicePort& port : context_.inputs()) {
      const Ort::ConstValue input = call.GetInput(input_places_[inputs.size()]);
      if (input.GetTensorTypeAndShapeInfo().GetShape() != port.shape) {
        fail(ErrorKind::kFailed, "the engine was built for another shape of \"{}\"", port.name);
      }
      inputs.push_back(input.GetTensorRawData());
    }
    std::vector<void*> outputs(output_places_.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      const engine::DevicePort& port = context_.outputs()[i];
      if (port.counted) continue;
      outputs[i] = call.GetOutput(output_places_[i], port.shape).GetTensorMutableRawData();
    }
    context_.launch(inputs, outputs, nullptr);
    context_.finish(nullptr);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const engine::DevicePort& port = context_.outputs()[i];
      if (!port.counted) continue;
      const std::span<const int64_t> shape = context_.output_shape(i);
      Ort::UnownedValue output = call.GetOutput(output_places_[i], shape.data(), shape.size());
      memory_.copy(output.GetTensorMutableRawData(), port.address, output.GetTensorSizeInBytes());
    }
  }

 private:
  engine::Context context_;
  DeviceMemory& memory_;
  std::vector<size_t> input_places_, output_places_;
};

engine::WeightFile stored_weights(const engine::Model& model, onnx::ModelProto fragment,
                                  const LargeWeights& large) {
  std::map<TensorId, std::string_view> by_tensor;
  for (const auto& [name, bytes] : large) by_tensor[model.find_tensor(name)] = bytes;
  const auto proto = std::make_shared<const onnx::ModelProto>(std::move(fragment));
  return [by_tensor, inner = engine::onnx_weights(model, proto)](TensorId id) {
    return by_tensor.contains(id) ? engine::StoredBytes{std::string(by_tensor.at(id))} : inner(id);
  };
}

}  // namespace

std::unique_ptr<Runner> engine_runner(onnx::ModelProto fragment, const LargeWeights& weights,
                                      const PortNames& ports, const Settings& settings,
                                      DeviceMemory& memory, const Ort::Logger& logger) {
  EngineSource source(std::move(fragment), settings);
  engine::Plans plans({}, strip_weights(source.model.SerializeAsString()), source.options, false);
  const engine::Model& model = plans.model();
  engine::Weights values(model,
                         {.stored = stored_weights(model, std::move(source.model), weights)});
  const engine::ServedKernels kernels(settings.records, plans, settings.target, settings.no_vendor);
  plans.take_fusions(kernels.times(), settings.target.device);
  const engine::Executable executable =
      make_executable(plans, values, kernels.compile(plans), settings.target);
  if (const size_t untuned = engine::nodes_on_fallback(executable.description).size()) {
    log(logger, ORT_LOGGING_LEVEL_INFO,
        fmt::format("{} layers have no record; tune them with `tunectl submit MODEL`", untuned));
  }
  return std::make_unique<EngineRunner>(executable, ports, memory);
}

}  // namespace hone::ort
