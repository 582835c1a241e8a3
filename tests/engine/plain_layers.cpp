#include "tests/engine/plain_layers.h"

#include <algorithm>
#include <cstring>

#include "common/error.h"
#include "ops/norm/norm.h"
#include "runtime/compiler.h"
#include "runtime/discovery.h"
#include "tests/engine/plain_attention.h"
#include "tests/support/builtin.h"
#include "workload/reference.h"

namespace hone::test {
namespace {

using engine::Array;
using LayerArguments = std::map<Buffer, void*>;
using Reals = std::vector<double>;

bool is_byte(ElementType type) { return element_bytes(type) == 1; }

double activated(const EpilogueStep& step, double v) {
  if (step.kind == StepKind::kRelu) return std::max(v, 0.0);
  if (step.kind == StepKind::kLeakyRelu) return v < 0 ? v * step.a : v;
  if (step.kind == StepKind::kClip) return std::clamp<double>(v, step.a, step.b);
  if (step.kind == StepKind::kTanh) return std::tanh(v);
  if (step.kind == StepKind::kSigmoid) return 1 / (1 + std::exp(-v));
  if (step.kind == StepKind::kGelu) return v / 2 * (1 + std::erf(v / std::sqrt(2.0)));
  bad_input("the plain layers have no {}", to_text(step.kind));
}

class PlainCall {
 public:
  PlainCall(const Linear& workload, const LayerArguments& arguments)
      : workload_(workload), arguments_(arguments) {
    if (arguments.contains(Linear::kQuantisation)) {
      std::memcpy(&scalars_, arguments.at(Linear::kQuantisation), sizeof scalars_);
    }
    for (double& value : input_) value -= scalars_.input_zero;
    const size_t terms = weights_.size() / std::max<size_t>(weights_zero_.size(), 1);
    for (size_t i = 0; !weights_zero_.empty() && i < weights_.size(); ++i) {
      weights_[i] -= weights_zero_[i / terms];
    }
  }

  void run() const {
    const bool is_gated = workload_.has_step(StepKind::kGate);
    const int64_t channels = workload_.output_channels() / (is_gated ? 2 : 1);
    const int64_t pitch = std::max(channels, workload_.output_pitch);
    Array line = Array::zeros(engine::data_type(workload_.output_type), {channels});
    for (int64_t row = 0; row < workload_.output_rows(); ++row) {
      for (int64_t channel = 0; channel < channels; ++channel) {
        const double sum = dynamic_cast<const Conv2d*>(&workload_) != nullptr
                               ? conv_sum(row, channel)
                               : dense_sum(row, channel);
        const int64_t partner = channels + channel;
        const double factor =
            !is_gated ? 1 : dense_sum(row, partner) + (bias_.empty() ? 0 : bias_[partner]);
        line.set(channel, finished(sum, channel, row * channels + channel) * factor);
      }
      char* const output = static_cast<char*>(arguments_.at(Linear::kOutput));
      std::ranges::copy(line.bytes, output + row * pitch * element_bytes(workload_.output_type));
    }
  }

 private:
  Reals read(Buffer buffer, ElementType type = ElementType::kF32) const {
    const int64_t bytes = workload_.signature().bytes(buffer);
    if (bytes == 0) return {};
    const Array array{engine::data_type(type),
                      {},
                      std::string(static_cast<const char*>(arguments_.at(buffer)), bytes)};
    Reals values(bytes / element_bytes(type));
    for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = array.get(i);
    return values;
  }

  double conv_sum(int64_t row, int64_t k) const {
    const ConvShape& conv = dynamic_cast<const Conv2d&>(workload_).shape;
    const int64_t p = conv.output_height(), q = conv.output_width();
    const int64_t depth = conv.c / conv.groups, first = k / (conv.k / conv.groups) * depth;
    const int64_t pitch = std::max(conv.c, workload_.input_pitch);
    double sum = 0;
    for (int64_t tap = 0; tap < conv.r * conv.s; ++tap) {
      const int64_t y =
          row / q % p * conv.stride[0] - conv.pad[0] + tap / conv.s * conv.dilation[0];
      const int64_t x = row % q * conv.stride[1] - conv.pad[1] + tap % conv.s * conv.dilation[1];
      if (y < 0 || y >= conv.h || x < 0 || x >= conv.w) continue;
      const double* pixel = &input_[((row / (p * q) * conv.h + y) * conv.w + x) * pitch + first];
      const double* filter = &weights_[(k * conv.r * conv.s + tap) * depth];
      for (int64_t c = 0; c < depth; ++c) sum += pixel[c] * filter[c];
    }
    return sum;
  }

  double dense_sum(int64_t row, int64_t n) const {
    const DenseShape& d = dynamic_cast<const Dense&>(workload_).shape;
    const int64_t batch = row / d.m, m = row % d.m;
    const double* a = &input_[d.input_broadcast ? 0 : batch * d.m * d.k];
    const double* b = &weights_[d.weights_broadcast ? 0 : batch * d.n * d.k];
    double sum = 0;
    for (int64_t k = 0; k < d.k; ++k) {
      sum +=
          a[d.input_km ? k * d.m + m : m * d.k + k] * b[d.weights_kn ? k * d.n + n : n * d.k + k];
    }
    return sum;
  }

  double finished(double v, int64_t channel, int64_t at) const {
    if (!sum_scale_.empty()) v *= sum_scale_[channel];
    for (const EpilogueStep& step : workload_.epilogue) {
      if (step.kind == StepKind::kBias) {
        v += bias_[channel];
      } else if (step.kind == StepKind::kScale) {
        v *= scale_[channel];
      } else if (step.kind == StepKind::kResidual) {
        v += (residual_[at] - scalars_.residual_zero) * scalars_.residual_scale;
      } else if (step.kind != StepKind::kGate) {
        v = activated(step, v);
      }
    }
    if (!is_byte(workload_.output_type)) return v;
    const double low = workload_.output_type == ElementType::kI8 ? -128 : 0;
    return std::clamp(std::nearbyint(v / scalars_.output_scale) + scalars_.output_zero, low,
                      low + 255);
  }

  const Linear& workload_;
  const LayerArguments& arguments_;
  Quantisation scalars_;
  Reals input_ = read(Linear::kInput, workload_.input_type);
  Reals weights_ = read(Linear::kWeights, workload_.weights_type);
  Reals residual_ = read(Linear::kResidual, workload_.output_type);
  Reals weights_zero_ = read(Linear::kWeightsZero, ElementType::kI32);
  Reals bias_ = read(Linear::kBias), scale_ = read(Linear::kScale);
  Reals sum_scale_ = read(Linear::kSumScale);
};

/// For fusions, whose references have tests of their own.
void call_reference(const Workload& workload, const LayerArguments& arguments) {
  const Signature signature = workload.signature();
  portable::Buffers buffers{};
  std::map<Buffer, std::vector<float>> results;
  for (const Parameter& each : signature.parameters) {
    void* address = arguments.at(each.buffer);
    if (each.is_output())
      address = (results[each.buffer] = std::vector<float>(each.elements())).data();
    buffers.at[static_cast<size_t>(each.buffer)] = reinterpret_cast<uint64_t>(address);
  }
  const Reference reference = workload.op().reference();
  reference.code->on_host(reference.job.data(), buffers);
  for (const auto& [buffer, values] : results) {
    const portable::Tensor output =
        describe_tensor(*signature.find(buffer), reinterpret_cast<uint64_t>(arguments.at(buffer)));
    for (portable::Index i = 0; i < output.span; ++i) {
      const portable::Index dense = portable::dense_index(output, i);
      if (dense >= 0)
        portable::store_bits(output.type, output.address, i,
                             portable::encode(output.type, values[dense]));
    }
  }
}

bool is_channels_first(const Conv2d* conv) {
  return conv != nullptr &&
         (conv->shape.input_layout == Layout::kNchw || conv->shape.output_layout == Layout::kNchw);
}

}  // namespace

extern "C" void hone_plain_layer(const char* workload, void* const* addresses) {
  const Workload parsed = parse_workload(workload);
  LayerArguments arguments;
  for (const Parameter& each : parsed.signature().parameters) arguments[each.buffer] = *addresses++;
  if (const auto* attention = parsed.as<Attention>()) return attend_plainly(*attention, arguments);
  if (parsed.as<Linear>() == nullptr || is_channels_first(parsed.as<Conv2d>()))
    return call_reference(parsed, arguments);
  PlainCall(linear(parsed), arguments).run();
}

PlainLayers::PlainLayers(const std::vector<Workload>& workloads) : workloads_(workloads) {
  shared_.kind = RecipeKind::kCpu;
  shared_.target = cpu_target({.vector_bytes = 16});
  shared_.source = "extern \"C\" void hone_plain_layer(const char*, void* const*);\n";
  for (size_t i = 0; i < workloads.size(); ++i) {
    if (workloads[i].op().name() == "conv2d_transpose")
      bad_input("the plain layers are not transposed");
    shared_.source += fmt::format(
        R"(extern "C" void layer_{}(void* const* at) {{ hone_plain_layer("{}", at); }})", i,
        to_text(workloads[i]));
  }
  if (!workloads.empty()) shared_.binary = compile(shared_).binary;
}

engine::ChosenKernel PlainLayers::operator()(const Workload& workload) const {
  if (workload.as<Norm>() != nullptr) {  // The CPU's own kernels take every type.
    const auto [family, config] = fallback(workload, local_cpu().device);
    Recipe own = family->recipe(workload, local_cpu().device, config);
    own.binary = compile(own).binary;
    return {own, "plain"};
  }
  Recipe recipe = shared_;
  recipe.workload = to_text(workload);
  recipe.residual_may_be_output = true;
  Kernel& kernel = recipe.launch.emplace_back();
  kernel.entry =
      fmt::format("layer_{}", std::ranges::find(workloads_, workload) - workloads_.begin());
  for (const Parameter& each : workload.signature().parameters) {
    kernel.arguments.emplace_back(each.buffer);
  }
  return {recipe, "plain"};
}

}  // namespace hone::test
