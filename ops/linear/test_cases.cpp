#include <algorithm>

#include "common/arithmetic.h"
#include "ops/linear/job.h"
#include "ops/linear/testing.h"

namespace hone {
namespace {

/// The offset of an input that is read, `halves` of the way along the axis.
int64_t offset_along(const portable::Axis& axis, bool transposed, int64_t halves) {
  const auto along = [&](int64_t size) { return std::min(size * halves / 2, size - 1); };
  const int64_t source =
      transposed ? along(axis.input_size)
                 : along(axis.output_size) * axis.stride - axis.pad + axis.taps / 2 * axis.dilation;
  return std::clamp<int64_t>(source, 0, axis.input_size - 1) * axis.input_step;
}

/// All lie in the middle image, or the middle matrix of a batch.
void add_non_finite_values(const Linear& workload, const portable::LinearJob& job, bool in_weights,
                           TestCase& test) {
  const auto add = [&](Buffer buffer, ElementType type, int64_t offset, NonFinite value) {
    if (element_bytes(type) == 1 || type == ElementType::kI32) return;
    test.inputs.patches.push_back(non_finite_patch(buffer, type, offset, value));
  };
  const int64_t image = job.images / 2, outputs = portable::output_count(job) / job.images;
  const auto add_input = [&](int64_t halves, int64_t channel, NonFinite value) {
    add(Linear::kInput, workload.input_type,
        image * job.input_image_step + offset_along(job.y, job.transposed != 0, halves) +
            offset_along(job.x, job.transposed != 0, halves) + channel * job.input_depth_step,
        value);
  };
  // At the edges of the image and of a group, where a kernel that reads too far meets them.
  const int64_t groups = ceil_div(job.channels, job.group_channels);
  add_input(0, 0, NonFinite::kInfinity);
  add_input(2, groups * job.depth - 1, NonFinite::kMinusInfinity);
  add_input(1, groups / 2 * job.depth, NonFinite::kNan);
  if (in_weights) {
    add(Linear::kWeights, workload.weights_type, image * job.weights_image_step, NonFinite::kNan);
  }
  if (workload.has_step(StepKind::kResidual)) {
    int64_t index = outputs / 4;
    for (const auto value : {NonFinite::kInfinity, NonFinite::kMinusInfinity, NonFinite::kNan}) {
      add(Linear::kResidual, workload.output_type, image * outputs + index++ % outputs, value);
    }
  }
  Bounds& bounds = test.bounds.at(Linear::kOutput);
  bounds.spread_begin = image * outputs;
  bounds.spread_end = (image + 1) * outputs;
}

}  // namespace

TestCases Linear::test_cases() const {
  const auto test_case = [this](const char* label, bool exact) {
    const LinearInputs inputs = choose_inputs(*this, exact);
    return TestCase{label, inputs, {{kOutput, bounds_for(*this, inputs, exact)}}};
  };
  TestCases cases{test_case("on random inputs", false), {test_case("on exact inputs", true)}};
  TestCase odd = test_case("with NaN and infinities among the inputs", false);
  add_non_finite_values(*this, geometry(), !constant_weights && defines_non_finite_weights(), odd);
  if (odd.inputs != cases.usual.inputs) cases.non_finite = std::move(odd);
  return cases;
}

}  // namespace hone
