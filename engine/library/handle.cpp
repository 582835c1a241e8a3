#include "engine/library/handle.h"

#include "vendors/vendors.h"

namespace hone::engine {
namespace {

/// Every program's ports are in the same buffers.
std::vector<hone_port> public_ports(
    const google::protobuf::RepeatedPtrField<v1::Executable::Port>& ports,
    const std::vector<DevicePort>& located) {
  std::vector<hone_port> described;
  for (const v1::Executable::Port& port : ports) {
    described.push_back({port.name().c_str(), port.type().c_str(),
                         static_cast<size_t>(port.shape_size()), port.shape().data(),
                         located[described.size()].address});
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
      turns(context.engine()->processor()) {
  const hone::v1::Executable& description = context.engine()->description();
  const hone::v1::Executable::Program& last = *description.programs().rbegin();
  inputs = hone::engine::public_ports(last.inputs(), context.inputs());
  outputs = hone::engine::public_ports(last.outputs(), context.outputs());
  for (const hone::engine::DevicePort& port : context.outputs())
    counted.push_back(port.counted ? 1 : 0);
  const size_t fallbacks = hone::engine::nodes_on_fallback(description).size();
  info = {.gpu = context.engine()->processor()->ordinal(),
          .fallback_layers = static_cast<int32_t>(fallbacks),
          .input_count = inputs.size(),
          .output_count = outputs.size(),
          .inputs = inputs.data(),
          .outputs = outputs.data(),
          .counted = counted.data(),
          .shapes_vary = description.input_shapes().empty() ? 0 : 1,
          .buckets = description.programs_size(),
          .past_tokens = hone::engine::most_past_tokens(description)};
}
