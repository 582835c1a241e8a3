#include "templates/hopper/shortcut.h"

#include "common/arithmetic.h"
#include "ops/shortcut/shortcut_conv.h"

namespace hone {

Objection HopperFamilies::why_not_for(const Workload& workload) {
  return workload.as<ShortcutConv>() != nullptr ? std::nullopt
                                                : FusedFamilies::why_not_for(workload);
}

int64_t chunks_of(const Problem& problem, int64_t row_bytes) {
  return ceil_div(problem.c * problem.input.bytes(), row_bytes) +
         (problem.shortcut ? chunks_of(*problem.shortcut, row_bytes) : 0);
}

Operand pack_with_shortcut(Program& program, const Problem& problem, int64_t row_bytes) {
  constexpr int64_t kThreads = 256;
  const int64_t bytes = problem.weights.bytes();
  const int64_t line_bytes = chunks_of(problem, row_bytes) * row_bytes;
  program.reserve(Buffer::kPacked, problem.k * 4);
  const Operand joint{.buffer = Buffer::kPacked,
                      .offset_bytes = program.reserve(Buffer::kPacked, problem.k * line_bytes),
                      .type = problem.weights.type,
                      .image = line_bytes / bytes};
  program.pack(problem,
               {.name = "shortcut",
                .files = {"hopper/shortcut_pack.cuh"},
                .parameters = {{"OWN_TERMS", round_up(problem.c * bytes, row_bytes) / bytes},
                               {"JOINT_TERMS", joint.image},
                               {"SHORTCUT_C", problem.shortcut->c},
                               {"TO_OFFSET", joint.offset_bytes}},
                .blocks = ceil_div(problem.k * line_bytes / 16, kThreads),
                .threads = kThreads,
                .more_buffers = {{"const Weight* first_weights", TwoLayers::kFirstWeights},
                                 {"const float* first_bias", TwoLayers::kFirstBias}}});
  return joint;
}

void add_shortcut(const Problem& problem, KernelSpec& spec) {
  spec.macros.emplace_back("HAS_SHORTCUT", problem.shortcut ? "1" : "0");
  if (!problem.shortcut) return;
  const Problem& shortcut = *problem.shortcut;
  const bool is_matrix = shortcut.is_matrix();
  spec.parameters.insert(spec.parameters.end(), {{"SHORTCUT_IS_MATRIX", is_matrix},
                                                 {"SHORTCUT_P", shortcut.p},
                                                 {"SHORTCUT_Q", is_matrix ? 1 : shortcut.q},
                                                 {"SHORTCUT_STRIDE_Y", shortcut.stride[0]},
                                                 {"SHORTCUT_STRIDE_X", shortcut.stride[1]}});
}

}  // namespace hone
