#include "integrations/onnxruntime/runners.h"

namespace hone::ort {
namespace {

std::vector<const char*> as_pointers(const std::vector<std::string>& names) {
  std::vector<const char*> pointers;
  pointers.reserve(names.size());
  for (const std::string& name : names) pointers.push_back(name.c_str());
  return pointers;
}

class SessionRunner final : public Runner {
 public:
  SessionRunner(const std::string& model, PortNames ports, DeviceMemory& memory)
      : session_(environment_, model.data(), model.size(), Ort::SessionOptions()),
        ports_(std::move(ports)),
        memory_(memory) {}

  void run(const Ort::KernelContext& call) override {
    std::vector<Ort::Value> inputs;
    for (size_t i = 0; i < ports_.inputs.size(); ++i) inputs.push_back(on_host(call.GetInput(i)));
    const std::vector<Ort::Value> results =
        session_.Run(Ort::RunOptions(), as_pointers(ports_.inputs).data(), inputs.data(),
                     inputs.size(), as_pointers(ports_.outputs).data(), ports_.outputs.size());
    for (size_t i = 0; i < results.size(); ++i) {
      const Ort::Value& result = results[i];
      Ort::UnownedValue output = call.GetOutput(i, result.GetTensorTypeAndShapeInfo().GetShape());
      memory_.copy(output.GetTensorMutableRawData(), result.GetTensorRawData(),
                   result.GetTensorSizeInBytes());
    }
  }

 private:
  Ort::Value on_host(const Ort::ConstValue& given) {
    const auto info = given.GetTensorTypeAndShapeInfo();
    const std::vector<int64_t> shape = info.GetShape();
    Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), shape.data(),
                                                shape.size(), info.GetElementType());
    memory_.copy(value.GetTensorMutableRawData(), given.GetTensorRawData(),
                 given.GetTensorSizeInBytes());
    return value;
  }

  Ort::Env environment_;  ///< A process has one, so this is the caller's.
  Ort::Session session_;
  PortNames ports_;
  DeviceMemory& memory_;
};

}  // namespace

std::unique_ptr<Runner> session_runner(onnx::ModelProto fragment, const LargeWeights& weights,
                                       const PortNames& ports, DeviceMemory& memory) {
  for (onnx::TensorProto& tensor : *fragment.mutable_graph()->mutable_initializer()) {
    if (weights.contains(tensor.name()))
      tensor.set_raw_data(std::string(weights.at(tensor.name())));
  }
  return std::make_unique<SessionRunner>(fragment.SerializeAsString(), ports, memory);
}

}  // namespace hone::ort
