#include "templates/attention/cpu/plan.h"

#include <fmt/format.h>

#include "common/arithmetic.h"
#include "templates/attention/constants.h"
#include "templates/cpu/processor.h"
#include "templates/support/cost.h"

namespace hone {

Objection CpuAttentionPlan::why_not_applicable(const Attention& op, const Device& device) {
  return needs_cpu(device, op.precision);
}

std::vector<Knob> CpuAttentionPlan::knobs(const Attention& op, const Device& device) {
  const int64_t vectors = ceil_div(op.group() * op.queries, device.vector_bytes / 4);
  return {{"tile_vectors", sizes_up_to({1, 2, 3, 4}, vectors)}, {"lines", {2, 4, 6, 8}}};
}

CpuAttentionPlan::CpuAttentionPlan(const Attention& op, const Device& device, const Config& config)
    : op_(op),
      device_(device),
      tile_vectors_(knob(config, "tile_vectors")),
      lines_(knob(config, "lines")) {}

Objection CpuAttentionPlan::objection() const {
  constexpr int64_t kMostStackBytes = 160 << 10;
  if (4 * tile_rows() * (op_.head_size + op_.value_size + kStepKeys) > kMostStackBytes) {
    return "its tile would take too much of the stack";
  }
  return check_vector_registers(device_, (lines_ + 1) * tile_vectors_ + 1);
}

Estimate CpuAttentionPlan::estimate() const {
  const int64_t rows = op_.group() * op_.queries, terms = op_.head_size + op_.value_size;
  const double tiles = real(op_.batch * op_.kv_heads * ceil_div(rows, tile_rows()));
  const double keys = real(op_.visible_pairs()) / real(op_.queries);
  // Two multiply-adds or two loads a cycle, and four cycles from one sum to the next.
  const double term_cycles =
      std::max({real(lines_ * tile_vectors_) / 2, real(lines_ + tile_vectors_) / 2, 4.0});
  const double key_cycles = real(terms) * term_cycles / real(lines_) + real(14 * tile_vectors_);
  const double cycles = keys * key_cycles + real(2 * terms * tile_rows());
  const double us = tiles * cycles / std::max(device_.clock_mhz, 1000);
  return {.latency_us = us,
          .blocks = tiles,
          .threads = 1,
          .registers = real(lines_ * tile_vectors_),
          .tile_m = real(tile_rows()),
          .tile_n = real(lines_),
          .steps = keys / kStepKeys,
          .useful_share = real(rows) / real(round_up(rows, tile_rows())),
          .traffic_bytes = tiles * keys * real(4 * terms),
          .arithmetic_us = us};
}

Recipe CpuAttentionPlan::recipe(const AttentionSizes& at) const {
  const Parameters parameters{{"VECTOR_BYTES", device_.vector_bytes},
                              {"TILE_VECTORS", tile_vectors_},
                              {"LINES", lines_},
                              {"STEP_KEYS", kStepKeys}};
  CpuSizes sizes(at.workload, attention_arguments());
  const std::string constants = attention_constants(at, sizes);
  return {.kind = RecipeKind::kCpu,
          .workload = to_text(at.workload),
          .target = cpu_target(device_),
          .source =
              fmt::format("using i64 = long long;\n{}{}{}\n{}{}", sizes.opening(), constants,
                          parameter_constants(parameters), kernel_file(kFiles[0]), sizes.ending()),
          .compile_flags = vector_flags(device_),
          .launch = {sizes.kernel("hone_attention")},
          .alignment_bytes = 4,
          .arithmetic = "fp32"};
}

}  // namespace hone
