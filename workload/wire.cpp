#include "workload/wire.h"

#include <algorithm>

#include "common/error.h"
#include "common/text.h"
#include "hone/v1/recipe.pb.h"
#include "hone/v1/values.pb.h"

namespace hone {
namespace {

// The wire keeps 0 for "unspecified", so its values are ours plus one.
template <class Wire, class Enum>
Wire enum_to_wire(Enum value) {
  return static_cast<Wire>(static_cast<int>(value) + 1);
}

template <class Enum>
Enum enum_from_wire(int value, int last, std::string_view what) {
  if (value < 1 || value > last) bad_input("{} is not a known {}", value, what);
  return static_cast<Enum>(value - 1);
}

Buffer read_buffer(int value) { return enum_from_wire<Buffer>(value, kMaxBuffers, "buffer"); }

template <class Field, class Values>
void assign(Field* field, const Values& values) {
  field->Assign(values.begin(), values.end());
}

std::vector<int64_t> read_list(const google::protobuf::RepeatedField<int64_t>& field) {
  return {field.begin(), field.end()};
}

std::array<int64_t, 3> read_shape(const google::protobuf::RepeatedField<int64_t>& field) {
  if (field.size() != 3) bad_input("a launch shape has {} extents, not 3", field.size());
  return {field[0], field[1], field[2]};
}

void write_map(const TensorMap& map, v1::TensorMap& message) {
  message.set_buffer(enum_to_wire<v1::Buffer>(map.buffer));
  message.set_offset_bytes(map.offset_bytes);
  message.set_data_type(map.data_type);
  assign(message.mutable_extents(), map.extents);
  assign(message.mutable_stride_bytes(), map.stride_bytes);
  assign(message.mutable_element_strides(), map.element_strides);
  assign(message.mutable_box(), map.box);
  message.set_swizzle_bytes(map.swizzle_bytes);
  message.set_im2col(map.im2col);
  assign(message.mutable_lower_corner(), map.lower_corner);
  assign(message.mutable_upper_corner(), map.upper_corner);
}

TensorMap read_map(const v1::TensorMap& message) {
  return {.buffer = read_buffer(message.buffer()),
          .offset_bytes = message.offset_bytes(),
          .data_type = message.data_type(),
          .extents = read_list(message.extents()),
          .stride_bytes = read_list(message.stride_bytes()),
          .element_strides = read_list(message.element_strides()),
          .box = read_list(message.box()),
          .swizzle_bytes = message.swizzle_bytes(),
          .im2col = message.im2col(),
          .lower_corner = read_list(message.lower_corner()),
          .upper_corner = read_list(message.upper_corner())};
}

void write_kernel(const Kernel& kernel, v1::Kernel& message) {
  message.set_entry(kernel.entry);
  assign(message.mutable_grid(), kernel.grid);
  assign(message.mutable_block(), kernel.block);
  assign(message.mutable_cluster(), kernel.cluster);
  message.set_shared_bytes(kernel.shared_bytes);
  message.set_dependent_launch(kernel.dependent_launch);
  for (const Argument& argument : kernel.arguments) {
    v1::Argument& out = *message.add_arguments();
    if (const auto* buffer = std::get_if<Buffer>(&argument)) {
      out.set_buffer(enum_to_wire<v1::Buffer>(*buffer));
    } else if (const auto* map = std::get_if<TensorMap>(&argument)) {
      write_map(*map, *out.mutable_tensor_map());
    } else {
      out.set_integer(std::get<int64_t>(argument));
    }
  }
  for (const SymbolCopy& copy : kernel.symbols) {
    v1::SymbolCopy& out = *message.add_symbols();
    out.set_symbol(copy.symbol);
    out.set_buffer(enum_to_wire<v1::Buffer>(copy.buffer));
    out.set_bytes(copy.bytes);
  }
  for (const SizeRule& rule : kernel.rules) {
    v1::SizeRule& out = *message.add_rules();
    out.set_target(enum_to_wire<v1::SizeRule::Target>(rule.target));
    out.set_argument(rule.argument);
    out.set_axis(rule.axis);
    out.set_formula(rule.formula);
  }
}

Argument read_argument(const v1::Argument& message) {
  if (message.has_buffer()) return read_buffer(message.buffer());
  if (message.has_tensor_map()) return read_map(message.tensor_map());
  if (message.has_integer()) return message.integer();
  bad_input("a kernel argument is of an unknown kind");
}

Kernel read_kernel(const v1::Kernel& message) {
  Kernel kernel{.entry = message.entry(),
                .grid = read_shape(message.grid()),
                .block = read_shape(message.block()),
                .cluster = read_shape(message.cluster()),
                .shared_bytes = message.shared_bytes(),
                .dependent_launch = message.dependent_launch()};
  for (const auto& argument : message.arguments()) {
    kernel.arguments.push_back(read_argument(argument));
  }
  for (const v1::SymbolCopy& copy : message.symbols()) {
    kernel.symbols.push_back({copy.symbol(), read_buffer(copy.buffer()), copy.bytes()});
  }
  for (const v1::SizeRule& rule : message.rules()) {
    kernel.rules.push_back(
        {enum_from_wire<SizeRule::Target>(rule.target(), v1::SizeRule::Target_MAX, "size rule"),
         rule.argument(), rule.axis(), rule.formula()});
  }
  return kernel;
}

}  // namespace

v1::Device to_proto(const Device& device) {
  v1::Device message;
  message.set_name(device_name(device));
  message.set_kind(enum_to_wire<v1::Device::Kind>(device.kind));
  message.set_model(clean_text(device.model, 200));
  message.set_compute_capability(device.compute_capability);
  message.set_multiprocessors(device.multiprocessors);
  message.set_memory_gib(device.memory_gib);
  message.set_shared_bytes_per_block(device.shared_bytes_per_block);
  message.set_shared_bytes_per_multiprocessor(device.shared_bytes_per_multiprocessor);
  message.set_threads_per_multiprocessor(device.threads_per_multiprocessor);
  message.set_l2_bytes(device.l2_bytes);
  message.set_clock_mhz(device.clock_mhz);
  message.set_memory_gb_per_s(device.memory_gb_per_s);
  message.set_vector_bytes(device.vector_bytes);
  return message;
}

Device from_proto(const v1::Device& message) {
  if (message.multiprocessors() < 1) bad_input("a device needs at least one multiprocessor");
  return {.kind = enum_from_wire<DeviceKind>(message.kind(), v1::Device::Kind_MAX, "device kind"),
          .model = clean_text(message.model(), 200),
          .compute_capability = message.compute_capability(),
          .multiprocessors = message.multiprocessors(),
          .memory_gib = message.memory_gib(),
          .shared_bytes_per_block = message.shared_bytes_per_block(),
          .shared_bytes_per_multiprocessor = message.shared_bytes_per_multiprocessor(),
          .threads_per_multiprocessor = message.threads_per_multiprocessor(),
          .l2_bytes = message.l2_bytes(),
          .clock_mhz = message.clock_mhz(),
          .memory_gb_per_s = message.memory_gb_per_s(),
          .vector_bytes = message.vector_bytes()};
}

v1::Recipe to_proto(const Recipe& recipe) {
  v1::Recipe message;
  message.set_version(recipe.version);
  message.set_kind(enum_to_wire<v1::Recipe::Kind>(recipe.kind));
  message.set_workload(recipe.workload);
  message.set_target(recipe.target);
  message.set_source(recipe.source);
  assign(message.mutable_compile_flags(), recipe.compile_flags);
  message.set_binary(recipe.binary);
  for (const Kernel& kernel : recipe.pack) write_kernel(kernel, *message.add_pack());
  for (const Kernel& kernel : recipe.launch) write_kernel(kernel, *message.add_launch());
  if (recipe.vendor != VendorCall{}) {
    v1::VendorCall& vendor = *message.mutable_vendor();
    vendor.set_workload(recipe.vendor.workload);
    vendor.set_library_version(recipe.vendor.library_version);
    vendor.set_plan(recipe.vendor.plan);
    vendor.set_packed_bias(recipe.vendor.packed_bias);
    vendor.set_packed_scales(recipe.vendor.packed_scales);
    for (const int64_t stride : recipe.vendor.packed_weight_strides) {
      vendor.add_packed_weight_strides(stride);
    }
  }
  message.set_packed_bytes(recipe.packed_bytes);
  message.set_workspace_bytes(recipe.workspace_bytes);
  message.set_zeroed_workspace(recipe.zeroed_workspace);
  message.set_alignment_bytes(recipe.alignment_bytes);
  message.set_residual_may_be_output(recipe.residual_may_be_output);
  message.set_least_driver(recipe.least_driver);
  message.set_deterministic(recipe.deterministic);
  message.set_arithmetic(recipe.arithmetic);
  message.set_packed_layout(recipe.packed_layout);
  return message;
}

Recipe from_proto(const v1::Recipe& message) {
  if (message.version() < 1 || message.version() > kRecipeVersion) {
    bad_input("the recipe has version {}, and this Hone reads versions 1 to {}", message.version(),
              kRecipeVersion);
  }
  const v1::VendorCall& vendor = message.vendor();
  Recipe recipe{
      .version = message.version(),
      .kind = enum_from_wire<RecipeKind>(message.kind(), v1::Recipe::Kind_MAX, "recipe kind"),
      .workload = message.workload(),
      .target = message.target(),
      .source = message.source(),
      .compile_flags = {message.compile_flags().begin(), message.compile_flags().end()},
      .binary = message.binary(),
      .vendor = {vendor.workload(),
                 vendor.library_version(),
                 vendor.plan(),
                 vendor.packed_bias(),
                 vendor.packed_scales(),
                 {vendor.packed_weight_strides().begin(), vendor.packed_weight_strides().end()}},
      .packed_bytes = message.packed_bytes(),
      .workspace_bytes = message.workspace_bytes(),
      .zeroed_workspace = message.zeroed_workspace(),
      .alignment_bytes = message.alignment_bytes(),
      .residual_may_be_output = message.residual_may_be_output(),
      .least_driver = message.least_driver(),
      .deterministic = message.deterministic(),
      .arithmetic = message.arithmetic(),
      .packed_layout = message.packed_layout()};
  for (const auto& kernel : message.pack()) recipe.pack.push_back(read_kernel(kernel));
  for (const auto& kernel : message.launch()) recipe.launch.push_back(read_kernel(kernel));
  return recipe;
}

v1::Signature to_proto(const Signature& signature) {
  v1::Signature message;
  for (const Parameter& each : signature.parameters) {
    v1::Signature::Parameter& added = *message.add_parameters();
    added.set_buffer(enum_to_wire<v1::Buffer>(each.buffer));
    added.set_name(each.name);
    added.set_role(enum_to_wire<v1::Signature::Parameter::Role>(each.role));
    added.set_type(std::string(to_text(each.type)));
    assign(added.mutable_shape(), each.shape);
    assign(added.mutable_strides(), each.strides);
    assign(added.mutable_axis_names(), each.axis_names);
    added.set_opaque(each.opaque);
    added.set_channels_last(each.channels_last);
    if (each.may_alias) added.set_may_alias(enum_to_wire<v1::Buffer>(*each.may_alias));
  }
  return message;
}

Signature from_proto(const v1::Signature& message) {
  Signature signature;
  for (const v1::Signature::Parameter& each : message.parameters()) {
    if (each.shape_size() != each.strides_size())
      bad_input("a parameter needs a stride for each axis");
    Parameter& added = signature.parameters.emplace_back();
    added.buffer = read_buffer(each.buffer());
    added.name = clean_text(each.name(), 200);
    added.role =
        enum_from_wire<ParameterRole>(each.role(), v1::Signature::Parameter::Role_MAX, "role");
    added.type = parse_element_type(each.type(), "type");
    added.shape = read_list(each.shape());
    added.strides = read_list(each.strides());
    added.axis_names.assign(each.axis_names().begin(), each.axis_names().end());
    added.opaque = each.opaque();
    added.channels_last = each.channels_last();
    if (each.may_alias() != v1::BUFFER_UNSPECIFIED) added.may_alias = read_buffer(each.may_alias());
  }
  return signature;
}

v1::TimingOptions to_proto(const TimingOptions& options) {
  v1::TimingOptions message;
  message.set_cache(static_cast<v1::CacheMode>(options.cache));
  message.set_timeout_s(options.timeout_s);
  message.set_repeat(options.repeat);
  message.set_min_repeat_ms(options.min_repeat_ms);
  return message;
}

TimingOptions from_proto(const v1::TimingOptions& message) {
  if (!v1::CacheMode_IsValid(message.cache())) {
    bad_input("{} is not a known cache mode", static_cast<int>(message.cache()));
  }
  return {static_cast<CacheMode>(message.cache()), message.timeout_s(), message.repeat(),
          message.min_repeat_ms()};
}

v1::TrialResult to_proto(const TrialResult& result) {
  v1::TrialResult message;
  message.set_outcome(enum_to_wire<v1::Outcome>(result.outcome));
  message.set_message(clean_text(result.message, kMaxMessageBytes));
  message.set_latency_us(result.latency_us);
  message.set_spread(result.spread);
  message.set_error(result.error);
  message.set_compile_ms(result.compile_ms);
  message.set_registers(result.registers);
  message.set_local_bytes(result.local_bytes);
  message.set_shared_bytes(result.shared_bytes);
  return message;
}

TrialResult from_proto(const v1::TrialResult& message) {
  return {.outcome = enum_from_wire<Outcome>(message.outcome(), v1::Outcome_MAX, "outcome"),
          .message = clean_text(message.message(), kMaxMessageBytes),
          .latency_us = message.latency_us(),
          .spread = message.spread(),
          .error = message.error(),
          .compile_ms = message.compile_ms(),
          .registers = message.registers(),
          .local_bytes = message.local_bytes(),
          .shared_bytes = message.shared_bytes()};
}

std::string public_name(Buffer buffer) {
  const std::string& name = v1::Buffer_Name(enum_to_wire<v1::Buffer>(buffer));
  return lower_case(name.substr(name.find('_') + 1));
}

std::string to_artifact(const Recipe& recipe) { return to_proto(recipe).SerializeAsString(); }

Recipe parse_artifact(std::string_view bytes) {
  v1::Recipe message;
  if (!message.ParseFromString(std::string(bytes))) bad_input("the artifact is damaged");
  return from_proto(message);
}

}  // namespace hone
