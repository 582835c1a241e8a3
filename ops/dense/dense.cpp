#include "ops/dense/dense.h"

#include <algorithm>

#include "ops/linear/job.h"
#include "workload/fields.h"

namespace hone {
namespace {

constexpr auto kBroadcastNames = std::to_array<std::string_view>({"none", "input", "weights"});
constexpr auto kInputOrderNames = std::to_array<std::string_view>({"mk", "km"});
constexpr auto kWeightsOrderNames = std::to_array<std::string_view>({"nk", "kn"});
constexpr std::array kDenseExtents{std::pair{"m", &DenseShape::m}, std::pair{"n", &DenseShape::n},
                                   std::pair{"k", &DenseShape::k}};

Workload read_dense(FieldReader& fields) {
  DenseShape dense;
  fields.read("batch", dense.batch);
  for (const auto& [name, extent] : kDenseExtents) fields.require(name, dense.*extent);
  fields.read("input_order", kInputOrderNames, dense.input_km);
  fields.read("weights_order", kWeightsOrderNames, dense.weights_kn);
  int broadcast = 0;
  fields.read("broadcast", kBroadcastNames, broadcast);
  dense.input_broadcast = broadcast == 1;
  dense.weights_broadcast = broadcast == 2;
  return Dense(dense, read_linear_fields(fields));
}

}  // namespace

OperatorType Dense::type() { return {"dense", read_dense, &reference_code()}; }

Dense::Dense(const DenseShape& given_shape, LinearFields given_fields)
    : Linear(std::move(given_fields)), shape(given_shape) {
  check_extent("batch", shape.batch);
  for (const auto& [field, extent] : kDenseExtents) check_extent(field, shape.*extent);
  check_product("the input's elements are",
                {shape.batch, input_rows(), std::max(input_channels(), input_pitch)}, kMaxElements);
  check_product("the weights' elements are",
                {shape.weights_broadcast ? 1 : shape.batch, shape.n, shape.k}, kMaxElements);
  check_product("the output's elements are",
                {shape.batch, shape.m, std::max(shape.n, output_pitch)}, kMaxElements);
  check_product("the multiply-adds are", {shape.batch, shape.m, shape.n, shape.k},
                kMaxMultiplyAdds);
  if (shape.batch == 1) shape.input_broadcast = shape.weights_broadcast = false;
  if (shape.input_broadcast && shape.weights_broadcast) {
    bad_input("only one operand may be broadcast");
  }
  make_canonical(*this, input_channels(), columns());
  if (has_step(StepKind::kGate)) check_gate();
}

void Dense::check_gate() const {
  const auto first = epilogue.begin() + (epilogue.front().kind == StepKind::kBias ? 1 : 0);
  if (epilogue.back().kind != StepKind::kGate ||
      !std::ranges::all_of(first, epilogue.end() - 1, &EpilogueStep::is_activation)) {
    bad_input("a gate comes last, after a bias and then activations, as in bias+silu+gate");
  }
  if (shape.n % kGateColumns != 0) {
    bad_input("with a gate, n is {}; it must be a multiple of {}", shape.n, kGateColumns);
  }
  if (shape.batch != 1 || shape.weights_kn || !constant_weights || output_pitch != 0 ||
      precision == Precision::kInt8) {
    bad_input(
        "a gate needs batch=1, floats, constant weights in the order nk, and no output_pitch");
  }
}

void Dense::write(FieldWriter& writer) const {
  writer.put_familiar("batch", shape.batch, DenseShape{}.batch);
  for (const auto& [field, extent] : kDenseExtents) writer.put(field, shape.*extent);
  if (shape.input_km) writer.put("input_order", "km");
  if (shape.weights_kn) writer.put("weights_order", "kn");
  if (shape.input_broadcast) writer.put("broadcast", "input");
  if (shape.weights_broadcast) writer.put("broadcast", "weights");
  write_linear_fields(*this, writer);
}

std::string Dense::summary() const {
  return fmt::format("{}{}x{} -> {} {}", shape.batch > 1 ? fmt::format("{} of ", shape.batch) : "",
                     shape.m, shape.k, shape.n, to_text(precision));
}

/// An input stored by column has a pitch that must exceed m, so that m is not free.
std::vector<FreeSize> Dense::free_sizes() const {
  if (shape.input_km && input_pitch != 0) return {{"batch", shape.batch}};
  return {{"batch", shape.batch}, {"m", shape.m}};
}

Workload Dense::resized(std::span<const int64_t> values) const {
  DenseShape other = shape;
  other.batch = values[0];
  if (values.size() > 1) other.m = values[1];
  return Dense(other, fields());
}

Parameter Dense::lay_out(Buffer buffer, int64_t pitch) const {
  const auto matrices = [&](bool broadcast, int64_t rows, int64_t length) {
    const int64_t batch = broadcast ? 1 : shape.batch;
    return Parameter{
        .shape = {batch, rows, length},
        .strides = Parameter::contiguous_strides({batch, rows, std::max(length, pitch)})};
  };
  if (buffer == kInput) return matrices(shape.input_broadcast, input_rows(), input_channels());
  if (buffer == kWeights) {
    return shape.weights_kn ? matrices(shape.weights_broadcast, shape.k, shape.n)
                            : matrices(shape.weights_broadcast, shape.n, shape.k);
  }
  Parameter output = matrices(false, shape.m, columns());
  output.axis_names = {"batch", "m", "n"};
  return output;
}

portable::LinearJob Dense::geometry() const {
  const int64_t pitch = std::max(input_pitch, input_channels());
  return {.images = shape.batch,
          .channels = columns(),
          .group_channels = shape.n,
          .depth = shape.k,
          .y = {shape.m, shape.m, 1, 1, 0, 1, shape.input_km ? 1 : pitch},
          .x = {1, 1, 1, 1, 0, 1, 0},
          .input_image_step = shape.input_broadcast ? 0 : input_rows() * pitch,
          .input_depth_step = shape.input_km ? pitch : 1,
          .weights_image_step = shape.weights_broadcast ? 0 : shape.n * shape.k,
          .weights_channel_step = shape.weights_kn ? 1 : shape.k,
          .weights_depth_step = shape.weights_kn ? shape.n : 1};
}

/// As those of a 1x1 convolution.
Operator::Features Dense::features() const {
  return {output_rows(), shape.n, shape.k, input_channels(), 1, 1, 1, 0};
}

double Dense::shape_distance(const Linear& other) const {
  const auto* that = dynamic_cast<const Dense*>(&other);
  const DenseShape theirs = that != nullptr ? that->shape : DenseShape{};
  return shape.input_km == theirs.input_km && shape.weights_kn == theirs.weights_kn ? 0 : 1;
}

}  // namespace hone
