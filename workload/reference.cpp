#include "workload/reference.h"

#include "common/error.h"

namespace hone {

static_assert(static_cast<int>(portable::Type::kF64) == static_cast<int>(ElementType::kF64));
static_assert(std::extent_v<decltype(portable::Buffers::at)> == kMaxBuffers);

portable::Tensor describe_tensor(const Parameter& parameter, uint64_t address) {
  portable::Tensor tensor{.address = address,
                          .type = static_cast<portable::Type>(parameter.type),
                          .span = parameter.bytes() / element_bytes(parameter.type)};
  for (size_t axis = 0; axis < parameter.shape.size(); ++axis) {
    const int64_t extent = parameter.shape[axis], stride = parameter.strides[axis];
    if (extent == 1) continue;
    portable::Run* const last =
        tensor.run_count == 0 ? nullptr : &tensor.runs[tensor.run_count - 1];
    if (last != nullptr && last->stride == extent * stride) {
      *last = {last->extent * extent, stride};
    } else if (tensor.run_count < portable::Tensor::kMostRuns &&
               (last == nullptr || last->stride > (extent - 1) * stride)) {
      tensor.runs[tensor.run_count++] = {extent, stride};
    } else {
      bad_input("the strides of {} overlap, or leave too many kinds of gap", parameter.name);
    }
  }
  if (tensor.span == parameter.elements()) tensor.run_count = 0;
  return tensor;
}

}  // namespace hone
