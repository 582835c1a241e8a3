// Operators that make a tensor from attributes, extents or other shapes.
#include <algorithm>

#include "graph/shapes/rules.h"

namespace hone {
namespace {

void constant_rule(Call& call) {
  for (const auto& [name, attribute] : call.node.attributes) {
    if (attribute.tensor) {
      call.outputs[0] = *attribute.tensor;
      return;
    }
    const bool integer = name.starts_with("value_int");
    if (!integer && !name.starts_with("value_float")) continue;
    const Values values = integer ? Values(attribute.integers.begin(), attribute.integers.end())
                                  : Values(attribute.reals.begin(), attribute.reals.end());
    call.set_type(integer ? DataType::kInt64 : DataType::kFloat);
    call.set_shape(name.ends_with('s') ? Shape{std::ssize(values)} : Shape{});
    call.set_values(values);
    return;
  }
}

void constant_of_shape_rule(Call& call) {
  const Attribute* value = call.node.find("value");
  const TensorInfo zero{.type = DataType::kFloat, .all_zero = true};
  const TensorInfo& element = value != nullptr && value->tensor ? *value->tensor : zero;
  const Scalar fill = element.uniform_value().value_or(kUnknownScalar);
  call.set_type(element.type);
  call.set_shape(call.dims(0));
  call.outputs[0].all_zero = fill == 0;
  if (call.may_fold()) call.set_values(Values(*product(*call.outputs[0].shape), fill));
}

void shape_of_rule(Call& call) {
  call.set_type(DataType::kInt64);
  call.set_shape({Dim()});
  const Shape& shape = call.shape(0);
  const int64_t rank = std::ssize(shape);
  const auto bound = [&](int64_t axis) {
    return static_cast<size_t>(std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank));
  };
  Values values;
  const size_t first = bound(call.node.integer("start", 0));
  for (const Dim dim : part(shape, first, bound(call.node.integer("end", rank)))) {
    values.push_back(to_scalar(dim));
  }
  call.set_shape({std::ssize(values)});
  call.set_values(values);
}

void size_rule(Call& call) {
  call.set_type(DataType::kInt64);
  call.set_shape({});
  call.set_values({to_scalar(product(call.shape(0)))});
}

void range_rule(Call& call) {
  const Scalar start = call.scalar(0), limit = call.scalar(1), step = call.scalar(2);
  if (step == 0) conflict("its step is 0");
  // Runtimes divide in double precision.
  const Scalar count = std::ceil(static_cast<double>((limit - start) / step));
  call.set_shape({count < 0 ? Dim(0) : to_dim(count)});
  if (!call.may_fold()) return;
  Values values(*call.outputs[0].shape->front());
  for (size_t i = 0; i < values.size(); ++i) values[i] = start + step * i;
  call.set_values(std::move(values));
}

/// Of graph/sizes, which writes into a decoder's cache with it.
void append_rule(Call& call) {
  const Integers extents = call.node.integers("shape");
  call.set_shape({extents.begin(), extents.end()});
}

void random_rule(Call& call) {
  const Integers extents = call.node.integers("shape");
  call.set_type(static_cast<DataType>(call.node.integer("dtype", 1)));
  call.set_shape({extents.begin(), extents.end()});
}

void multinomial_rule(Call& call) {
  call.set_type(static_cast<DataType>(call.node.integer("dtype", 6)));
  call.set_shape({call.shape(0, 1).front(), call.node.integer("sample_size", 1)});
}

void one_hot_rule(Call& call) {
  call.set_type(call.input(2).type);
  const Shape& indices = call.shape(0);
  const size_t axis = normal_axis(call.node.integer("axis", -1), indices.size() + 1);
  call.set_shape(joined(joined(part(indices, 0, axis), {to_dim(call.scalar(1))}),
                        part(indices, axis, indices.size())));
}

void signal_window_rule(Call& call) {
  call.set_type(static_cast<DataType>(call.node.integer("output_datatype", 1)));
  call.set_shape({to_dim(call.scalar(0))});
}

void mel_matrix_rule(Call& call) {
  call.set_type(static_cast<DataType>(call.node.integer("output_datatype", 1)));
  call.set_shape({to_dim(call.scalar(1)) / 2 + 1, to_dim(call.scalar(0))});
}

void dft_rule(Call& call) {
  Shape shape = call.shape(0, 2);
  const int64_t default_axis = call.node.opset >= 20 ? -2 : 1;
  const Integers axes = call.list("axis", 2).value_or(Integers{});
  Dim& length = shape[normal_axis(axes.empty() ? default_axis : axes[0], shape.size())];
  const bool one_sided = call.node.integer("onesided", 0) != 0;
  const bool to_real = one_sided && call.node.integer("inverse", 0) != 0;
  if (to_real) length = (length - 1) * 2;
  if (call.has(1)) length = to_dim(call.scalar(1));
  if (one_sided && !to_real) length = length / 2 + 1;
  shape.back() = to_real ? 1 : 2;
  call.set_shape(shape);
}

void stft_rule(Call& call) {
  const Shape& signal = call.shape(0, 2);
  const Dim frame = call.has(3) ? to_dim(call.scalar(3)) : call.shape(2, 1).front();
  const Dim bins = call.node.integer("onesided", 1) != 0 ? frame / 2 + 1 : frame;
  call.set_shape({signal[0], (signal[1] - frame) / to_dim(call.scalar(1)) + 1, bins, 2});
}

void affine_grid_rule(Call& call) {
  const Shape size = call.dims(1);
  if (size.size() < 3) conflict("its size has too few extents");
  call.set_shape(joined(joined({size[0]}, part(size, 2, size.size())), {std::ssize(size) - 2}));
}

void darknet_weights_rule(Call& call) {
  call.outputs[0].constant = true;
  call.set_shape({call.node.integer("outputs", 1), call.shape(0, 2)[1]});
}

void darknet_channels_rule(Call& call) {
  Shape shape = call.shape(0, 2);
  shape[1] = call.node.integer("channels", 1);
  call.set_shape(shape);
}

}  // namespace

void add_creation_rules(RuleTable& table) {
  table.add("Constant", constant_rule);
  table.add("ConstantOfShape", constant_of_shape_rule);
  table.add("Shape", shape_of_rule);
  table.add("Size", size_rule);
  table.add("Range", range_rule);
  table.add({"RandomNormal", "RandomUniform"}, random_rule);
  table.add("Multinomial", multinomial_rule);
  table.add("OneHot", one_hot_rule);
  table.add({"HannWindow", "HammingWindow", "BlackmanWindow"}, signal_window_rule);
  table.add("MelWeightMatrix", mel_matrix_rule);
  table.add("DFT", dft_rule);
  table.add("STFT", stft_rule);
  table.add("AffineGrid", affine_grid_rule);
  table.add("hone.Append", append_rule);
  table.add("darknet.DenseWeights", darknet_weights_rule);
  table.add("darknet.WithChannels", darknet_channels_rule);
}

}  // namespace hone
