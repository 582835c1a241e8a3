#include "engine/compiler/prediction.h"

#include <algorithm>

#include "ops/fused/two_layers.h"

namespace hone::engine {

double generic_step_us(const Device& device, int64_t moved_bytes) {
  constexpr double kLaunchUs = 1.0, kCoreGbPerS = 1;
  const auto bytes = static_cast<double>(moved_bytes);
  if (device.kind == DeviceKind::kCpu) return bytes / (kCoreGbPerS * 1e3);
  // What fits the L2 cache comes from there, where the step before has left it.
  const double share_of_peak = 2 * moved_bytes < device.l2_bytes ? 1.1 : 0.75;
  return kLaunchUs + bytes / (std::max(device.memory_gb_per_s, 100) * share_of_peak * 1e3);
}

int64_t weights_bytes(const Step& step) {
  if (step.role != StepRole::kLayer) return 0;
  int64_t bytes = 0;
  for (const Parameter& each : step.call.layer->workload.signature().parameters) {
    const bool is_weights =
        each.buffer == Linear::kWeights || each.buffer == TwoLayers::kFirstWeights;
    if (is_weights && each.role == ParameterRole::kConstant) bytes += each.bytes();
  }
  return bytes;
}

double weights_us_per_byte(const Plan& plan, const Device& device) {
  constexpr double kShareNotHidden = 0.4;  // Fitted to passes at batch 1 on an H200.
  int64_t bytes = 0;
  for (const Step& step : plan.steps) bytes += weights_bytes(step);
  if (device.kind == DeviceKind::kCpu || 2 * bytes <= device.l2_bytes) return 0;
  return kShareNotHidden / (std::max(device.memory_gb_per_s, 100) * 1e3);
}

std::optional<double> predicted_pass_us(const Plan& plan, const RecordTimes& records,
                                        const Device& device) {
  const double us_per_byte = weights_us_per_byte(plan, device);
  double total_us = 0;
  for (const Step& step : plan.steps) {
    const std::optional<double> own_us = step.role == StepRole::kLayer
                                             ? records(step.call.layer->workload)
                                             : generic_step_us(device, plan.moved_bytes(step));
    if (!own_us) return std::nullopt;
    total_us += *own_us + us_per_byte * static_cast<double>(weights_bytes(step));
  }
  return total_us;
}

double saved_us(const Fusion& fusion, const RecordTimes& records, const Device& device) {
  const std::optional<double> fused_us = records(fusion.layer.workload);
  if (!fused_us || device.kind == DeviceKind::kCpu) return -1;
  double apart_us = 0;
  // A layer with no record would run on a fallback, which nothing has checked.
  for (const Workload& layer : fusion.replaced) apart_us += records(layer).value_or(2 * *fused_us);
  for (const int64_t bytes : fusion.moved_bytes) apart_us += generic_step_us(device, bytes);
  return apart_us - *fused_us;
}

}  // namespace hone::engine
