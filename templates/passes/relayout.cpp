#include "templates/passes/relayout.h"

#include "common/arithmetic.h"

namespace hone {

Relayout::Relayout(const Problem& problem, Side side, int64_t parts, int64_t alignment_bytes)
    : problem_(problem),
      side_(side),
      parts_(parts),
      groups_((side == Side::kInput ? problem.input : problem.weights).group == 0 ? 1
                                                                                  : problem.groups),
      images_(side == Side::kInput ? problem.n : problem.k),
      pixels_(side == Side::kInput ? problem.h * problem.w : problem.r * problem.s),
      row_bytes_(round_up(problem.c * problem.input.bytes(), alignment_bytes)) {}

int64_t Relayout::part_bytes() const { return images_ * pixels_ * groups_ * row_bytes_; }

Operand Relayout::build(Program& program) const {
  constexpr int64_t kThreads = 256;
  Operand copy = side_ == Side::kInput ? problem_.input : problem_.weights;
  copy.buffer = each_call() ? Buffer::kWorkspace : Buffer::kPacked;
  copy.offset_bytes = program.reserve(copy.buffer, parts_ * part_bytes());
  const int64_t row = row_bytes_ / copy.bytes();
  copy.channel = 1;
  copy.group = groups_ == 1 ? 0 : row;
  copy.pixel = groups_ * row;
  copy.image = pixels_ * copy.pixel;

  const Extents at = problem_.extents();
  const SizeFormula lines = side_ == Side::kInput ? at.n * at.h * at.w : images_ * pixels_;
  const SizeFormula chunks =
      lines * (each_call() && groups_ > 1 ? at.groups : groups_) * (row_bytes_ / 16);
  const KernelSpec spec{.name = "relayout",
                        .files = {"passes/relayout.cuh"},
                        .parameters = {{"OF_WEIGHTS", side_ == Side::kWeights},
                                       {"EACH_CALL", each_call()},
                                       {"COPIED_GROUPS", groups_},
                                       {"ROW_CHUNKS", row_bytes_ / 16},
                                       {"PARTS", parts_},
                                       {"TO_OFFSET", copy.offset_bytes}},
                        .blocks = ceil_div(chunks, kThreads),
                        .threads = kThreads};
  Problem plain = problem_;
  plain.epilogue.clear();  // With a gate, the copy would take the channels in a kernel's order.
  each_call() ? program.launch(plain, spec) : program.pack(plain, spec);
  return copy;
}

}  // namespace hone
