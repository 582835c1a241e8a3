#include "engine/library/handle.h"

#include "vendors/vendors.h"

namespace hone::engine {
namespace {

std::vector<hone_port> public_ports(const std::vector<DevicePort>& ports) {
  std::vector<hone_port> described;
  for (const DevicePort& port : ports) {
    described.push_back(
        {port.name.c_str(), port.type.c_str(), port.shape.size(), port.shape.data(), port.address});
  }
  return described;
}

}  // namespace

hone_engine* new_handle(const Executable& executable, std::optional<int> gpu,
                        bool dependent_launch) {
  const EngineOptions options{gpu, dependent_launch, open_vendor};
  return new hone_engine(std::make_shared<const Engine>(executable, options));
}

}  // namespace hone::engine

hone_engine::hone_engine(std::shared_ptr<const hone::engine::Engine> engine)
    : context(std::move(engine)),
      owner(context.engine()->processor()->ordinal()),
      turns(context.engine()->processor()),
      inputs(hone::engine::public_ports(context.inputs())),
      outputs(hone::engine::public_ports(context.outputs())) {
  for (const hone::engine::DevicePort& port : context.outputs())
    counted.push_back(port.counted ? 1 : 0);
  const size_t fallbacks = hone::engine::nodes_on_fallback(context.engine()->description()).size();
  info = {.gpu = context.engine()->processor()->ordinal(),
          .fallback_layers = static_cast<int32_t>(fallbacks),
          .input_count = inputs.size(),
          .output_count = outputs.size(),
          .inputs = inputs.data(),
          .outputs = outputs.data(),
          .counted = counted.data()};
}
