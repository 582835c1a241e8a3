#include "templates/cpu/cpu_template.h"

#include <fmt/format.h>

#include "common/arithmetic.h"
#include "common/hash.h"
#include "templates/cpu/processor.h"
#include "templates/support/cost.h"
#include "templates/support/family.h"

namespace hone {
namespace {

class CpuTemplate final : public Template {
 public:
  std::string_view name() const override { return "cpu"; }
  const std::string& hash() const override { return hash_; }
  int epoch() const override { return 1 + kSharedMends; }
  bool takes_ranges() const override { return true; }

  bool knows_operator_of(const Workload& workload) const override {
    return !needs_linear(workload);
  }
  Objection why_not_applicable(const Workload& workload, const Device& device) const override {
    if (Objection objection = needs_linear(workload)) return objection;
    return needs_cpu(device, workload.precision());
  }

  std::vector<Knob> knobs(const Workload& workload, const Device& device) const override {
    const Problem problem = lower(workload);
    const int64_t rows = problem.n * problem.p * problem.q;
    return {{"tile_rows", sizes_up_to({1, 2, 4, 6, 8}, rows)},
            {"tile_vectors", sizes_up_to({1, 2, 3, 4}, ceil_div(problem.k, lanes(device)))},
            {"band_tiles", sizes_up_to({8, 64}, rows / 8)}};
  }

  Objection check(const Workload& /*workload*/, const Device& device,
                  const Config& config) const override {
    return check_vector_registers(
        device, (knob(config, "tile_rows") + 1) * knob(config, "tile_vectors") + 1);
  }

  Estimate estimate(const Workload& workload, const Device& device,
                    const Config& config) const override {
    const Problem problem = lower(workload);
    const int64_t rows = knob(config, "tile_rows"), vectors = knob(config, "tile_vectors");
    const int64_t panel = vectors * lanes(device), terms = problem.r * problem.s * problem.c;
    const double tiles = real(problem.groups * ceil_div(problem.n * problem.p * problem.q, rows) *
                              ceil_div(problem.k, panel));
    // Two multiply-adds or two loads a cycle, and four cycles from one sum to the next.
    const double term_cycles =
        std::max({real(rows * vectors) / 2, real(2 * rows + vectors) / 2, 4.0});
    const double cycles =
        real(terms) * term_cycles + real(rows * (12 * problem.r * problem.s + panel));
    const double us = tiles * cycles / std::max(device.clock_mhz, 1000);
    const double traffic = tiles * real(terms * panel * 4) / real(knob(config, "band_tiles"));
    return {.latency_us = us + traffic * 1e-4,
            .blocks = tiles,
            .threads = 1,
            .registers = real(rows * vectors),
            .tile_m = real(rows),
            .tile_n = real(panel),
            .steps = real(terms),
            .useful_share = real(problem.outputs()) / (tiles * real(rows * panel)),
            .traffic_bytes = traffic,
            .arithmetic_us = us,
            .traffic_us = traffic * 1e-4};
  }

  Recipe recipe(const Workload& workload, const Device& device,
                const Config& config) const override {
    const Problem problem = lower(workload);
    const int64_t panel = knob(config, "tile_vectors") * lanes(device);
    const Parameters parameters{{"VECTOR_BYTES", device.vector_bytes},
                                {"TILE_ROWS", knob(config, "tile_rows")},
                                {"TILE_VECTORS", knob(config, "tile_vectors")},
                                {"BAND_TILES", knob(config, "band_tiles")}};
    const bool once = problem.constant_weights;
    CpuSizes sizes(
        workload, {Linear::kInput, Linear::kWeights, Linear::kOutput, Linear::kBias, Linear::kScale,
                   Linear::kResidual, once ? Buffer::kPacked : Buffer::kWorkspace});
    const std::string constants = problem_constants(problem, sizes);
    Recipe recipe{.kind = RecipeKind::kCpu,
                  .workload = to_text(workload),
                  .target = cpu_target(device),
                  .source = fmt::format(
                      "{}\nusing Index = long long;\n{}{}{}{}\n{}\n{}{}",
                      kernel_file("device/steps.cuh"), sizes.opening(), constants,
                      epilogue_constants(problem.epilogue), parameter_constants(parameters),
                      kernel_file("cpu/steps.inc"), kernel_file("cpu/kernel.inc"), sizes.ending()),
                  .compile_flags = vector_flags(device),
                  .alignment_bytes = 4,
                  .arithmetic = "fp32"};
    (once ? recipe.packed_bytes : recipe.workspace_bytes) =
        (problem.weights.group == 0 ? 1 : problem.groups) * round_up(problem.k, panel) * problem.r *
        problem.s * problem.c * 4;
    (once ? recipe.pack : recipe.launch).push_back(sizes.kernel("hone_pack"));
    if (once) {
      recipe.pack.back().rules.clear();
      recipe.packed_layout =
          content_hash(fmt::format("{} {} {}", hash_, panel, packing_facts(problem)));
    }
    recipe.launch.push_back(sizes.kernel("hone_cpu"));
    return recipe;
  }

 private:
  static int64_t lanes(const Device& device) { return device.vector_bytes / 4; }

  std::string hash_ = hash_of_files(std::to_array<std::string_view>(
      {"cpu/steps.inc", "cpu/kernel.inc", "cpu/cpu_template.cpp", "cpu/processor.cpp"}));
};

}  // namespace

const Template& cpu_template() {
  static const CpuTemplate instance;
  return instance;
}

}  // namespace hone
