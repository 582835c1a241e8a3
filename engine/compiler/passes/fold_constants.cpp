#include "engine/compiler/passes/fold_constants.h"

#include <cmath>
#include <cstring>

#include "common/error.h"
#include "ops/fused/two_layers.h"
#include "ops/norm/norm.h"

namespace hone::engine {
namespace {

/// Works out a binding's lists of steps.
class ChannelFolds {
 public:
  ChannelFolds(const LayerCall& call, int64_t channels,
               const std::function<Array(const View&)>& read)
      : node_(call.layer->binding.name), channels_(channels) {
    for (const auto& [name, view] : call.parameters) parameters_[name] = read(view);
  }

  /// A value for each output channel.
  std::vector<double> channel_values(const Fold& fold, double start) const {
    std::vector<double> values(channels_, start);
    for (const FoldStep& step : fold) {
      for (int64_t channel = 0; channel < std::ssize(values); ++channel) {
        const double operand = parameter(step.tensor, 1, channel);
        double& value = values[channel];
        if (step.op == FoldOp::kAdd) value += operand * step.number;
        if (step.op == FoldOp::kMultiply) value *= operand * step.number;
        if (step.op == FoldOp::kDivide) value /= operand * step.number;
        if (step.op == FoldOp::kDivideByRoot) value /= std::sqrt(operand + step.number);
      }
    }
    return values;
  }

  Array channel_list(const Fold& fold, double start, DataType type = DataType::kFloat) const {
    const std::vector<double> values = channel_values(fold, start);
    return Array::of(type, {std::ssize(values)}, {values.begin(), values.end()});
  }

  double parameter(const std::string& name, double if_absent, int64_t channel = 0) const {
    if (name.empty()) return if_absent;
    const Array& array = parameters_.at(name);
    const int64_t size = array.size();
    if (size == 0 || channels_ % size != 0) {
      bad_input("\"{}\" has {} values, and \"{}\" has {} channels", name, size, node_, channels_);
    }
    return array.get(channel % size);
  }

 private:
  const std::string& node_;
  int64_t channels_;
  std::map<std::string, Array> parameters_;
};

class Folding : public ChannelFolds {
 public:
  Folding(const LayerCall& call, const std::function<Array(const View&)>& read)
      : ChannelFolds(call, call.layer->linear().output_channels(), read),
        binding_(call.layer->binding),
        workload_(call.layer->linear()) {}

  /// A sum times infinity is infinite, where a sum of its terms times infinity would be NaN.
  void check_factors() const {
    for (const Fold* fold : {&binding_.weights_factor, &binding_.sum_scale, &binding_.scale}) {
      if (fold != &binding_.weights_factor && binding_.bias.empty()) continue;
      for (const double factor : channel_values(*fold, 1)) {
        if (std::isinf(static_cast<float>(factor))) refuse_overflow();
      }
    }
  }

  /// Tasks are made without the values of external data, so a mask among them may have been fused.
  void check_bias() const {
    constexpr double kLargestHalf = 65504;
    if (workload_.output_type != ElementType::kF16) return;
    for (const double value : channel_values(binding_.bias, 0)) {
      if (std::abs(value) <= kLargestHalf || !std::isfinite(value)) continue;
      bad_input("\"{}\" adds {}, which fp16 cannot hold; give it fp32 with --precision-for",
                binding_.name, value);
    }
  }

  Array weights(Array given) const {
    const DataType type = data_type(workload_.weights_type);
    if (given.type == type && binding_.weights_factor.empty()) return given;
    const std::vector<double> factors = channel_values(binding_.weights_factor, 1);
    const int64_t terms = workload_.reduction_length();
    Array folded = Array::zeros(type, given.shape);
    for (int64_t row = 0, rows = given.size() / terms; row < rows; ++row) {
      const double factor = factors[row % factors.size()];
      for (int64_t i = row * terms; i < (row + 1) * terms; ++i) {
        folded.set(i, given.get(i) * factor);
        if (std::abs(factor) > 1 && std::isinf(folded.get(i)) && !std::isinf(given.get(i))) {
          refuse_overflow();
        }
      }
    }
    return folded;
  }

  Array quantisation() const {
    const auto zero = [&](const BoundTensor& operand) {
      return static_cast<int32_t>(parameter(operand.zero_point, 0));
    };
    const Quantisation values{zero(binding_.input), zero(binding_.output), zero(binding_.residual),
                              static_cast<float>(parameter(binding_.output.scale, 1)),
                              static_cast<float>(parameter(binding_.residual.scale, 1))};
    Array array = Array::zeros(DataType::kUint8, {sizeof values});
    std::memcpy(array.bytes.data(), &values, sizeof values);
    return array;
  }

 private:
  [[noreturn]] void refuse_overflow() const {
    bad_input(
        "the constants that multiply or divide the result of \"{}\" overflow when they are folded "
        "into it; to keep them apart, name that result with --output beside the model's outputs",
        binding_.name);
  }

  const TaskNode& binding_;
  const Linear& workload_;
};

std::map<Buffer, Array> fold_one_layer(const LayerCall& call,
                                       const std::function<Array(const View&)>& read) {
  const Linear& workload = call.layer->linear();
  const Signature signature = workload.signature();
  const TaskNode& binding = call.layer->binding;
  const Folding folding(call, read);
  folding.check_factors();
  folding.check_bias();
  Fold weights_zero;
  if (!binding.weights.zero_point.empty())
    weights_zero = {{FoldOp::kAdd, binding.weights.zero_point}};
  std::map<Buffer, Array> constants{
      {Linear::kBias, folding.channel_list(binding.bias, 0)},
      {Linear::kScale, folding.channel_list(binding.scale, 1)},
      {Linear::kSumScale, folding.channel_list(binding.sum_scale, 1)},
      {Linear::kWeightsZero, folding.channel_list(weights_zero, 0, DataType::kInt32)},
      {Linear::kQuantisation, folding.quantisation()}};
  std::erase_if(constants, [&](const auto& each) { return signature.bytes(each.first) == 0; });
  if (workload.constant_weights) constants[Linear::kWeights] = folding.weights(read(call.weights));
  for (const auto& [buffer, array] : constants) {
    if (std::ssize(array.bytes) == signature.bytes(buffer)) continue;
    bad_input("the {} of \"{}\" does not fit its workload", signature.find(buffer)->name,
              binding.name);
  }
  return constants;
}

std::map<Buffer, Array> fold_norm(const LayerCall& call, const Norm& norm,
                                  const std::function<Array(const View&)>& read) {
  const ChannelFolds folds(call, norm.channels, read);
  const TaskNode& binding = call.layer->binding;
  std::map<Buffer, Array> constants;
  if (!binding.bias.empty()) constants[Norm::kBias] = folds.channel_list(binding.bias, 0);
  if (!binding.scale.empty()) constants[Norm::kScale] = folds.channel_list(binding.scale, 1);
  return constants;
}

}  // namespace

std::map<Buffer, Array> fold_constants(const LayerCall& call,
                                       const std::function<Array(const View&)>& read) {
  if (call.layer->is_attention()) return {};
  if (const Norm* norm = call.layer->workload.as<Norm>()) return fold_norm(call, *norm, read);
  if (call.parts.empty()) return fold_one_layer(call, read);
  std::map<Buffer, Array> constants;
  if (!call.layer->stages.empty()) {
    for (const LayerCall& stage : call.parts) {
      for (auto& [buffer, array] : fold_one_layer(stage, read)) {
        constants[&stage == &call.parts.back() ? buffer : TwoLayers::of_first(buffer)] =
            std::move(array);
      }
    }
    return constants;
  }
  // The output's channels are the first axis of the weights and of the bias.
  for (const LayerCall& part : call.parts) {
    for (const auto& [buffer, array] : fold_one_layer(part, read)) {
      Array& all = constants.try_emplace(buffer, Array{array.type, {0}}).first->second;
      all.shape[0] += array.size();
      all.bytes += array.bytes;
    }
  }
  return constants;
}

}  // namespace hone::engine
