#include "ops/attention/head_layout.h"

#include <algorithm>
#include <array>

#include "common/error.h"

namespace hone {
namespace {

struct RowAxis {
  const char* name;
  int64_t extent;
  int64_t HeadStrides::*stride;
};

std::array<RowAxis, 3> row_axes(const HeadLayout& layout) {
  return {{{"batch", layout.batch, &HeadStrides::batch},
           {"head", layout.heads, &HeadStrides::head},
           {"token", layout.tokens, &HeadStrides::token}}};
}

/// Those whose stride is not 0, the least first.
std::vector<RowAxis> stored_axes(const HeadLayout& layout) {
  std::vector<RowAxis> axes;
  for (const RowAxis& axis : row_axes(layout)) {
    if (layout.strides.*axis.stride != 0) axes.push_back(axis);
  }
  std::ranges::sort(axes, {}, [&](const RowAxis& axis) { return layout.strides.*axis.stride; });
  return axes;
}

}  // namespace

HeadStrides HeadLayout::dense_strides() const {
  return {batch > 1 ? heads * tokens * columns : 0, heads > 1 ? tokens * columns : 0,
          tokens > 1 ? columns : 0};
}

HeadStrides HeadLayout::canonical_strides(std::string_view field, bool may_broadcast) const {
  HeadLayout result = *this;
  if (strides == kDenseHeads) {
    check_product("an operand's elements are", {batch, heads, tokens, columns}, kMaxElements);
    return dense_strides();
  }
  for (const RowAxis& axis : row_axes(*this)) {
    int64_t& stride = result.strides.*axis.stride;
    if (axis.extent == 1) {
      stride = 0;
    } else if (stride < (may_broadcast ? 0 : 1)) {
      bad_input("{} cannot give the {} a stride of {}", field, axis.name, stride);
    }
    check_product("an operand's elements are", {stride, axis.extent}, kMaxElements);
  }
  int64_t span = columns;
  for (const RowAxis& axis : stored_axes(result)) {
    const int64_t stride = result.strides.*axis.stride;
    if (stride < span) {
      bad_input("{} gives the {} a stride of {}, and what lies inside it spans {} elements", field,
                axis.name, stride, span);
    }
    span += (axis.extent - 1) * stride;
  }
  return result.strides;
}

HeadLayout HeadLayout::stored() const {
  return {strides.batch != 0 ? batch : 1, strides.head != 0 ? heads : 1,
          strides.token != 0 ? tokens : 1, columns, strides};
}

HeadStrides HeadLayout::strides_without_gaps() const {
  HeadStrides result;
  int64_t inside = columns;
  for (const RowAxis& axis : stored_axes(*this)) {
    result.*axis.stride = inside;
    inside *= axis.extent;
  }
  return result;
}

std::array<SizeFormula, 3> HeadLayout::strides_at(const SizeFormula& other_batch,
                                                  const SizeFormula& other_tokens,
                                                  const SizeFormula& other_columns) const {
  const std::array extents{other_batch, SizeFormula(heads), other_tokens};
  const std::array axes = row_axes(*this);
  std::array<SizeFormula, 3> result;
  int64_t inside = columns;
  SizeFormula other_inside = other_columns;
  for (const RowAxis& axis : stored_axes(*this)) {
    const auto place =
        static_cast<size_t>(std::ranges::find(axes, axis.stride, &RowAxis::stride) - axes.begin());
    const int64_t stride = strides.*axis.stride;
    result[place] = stride == inside ? other_inside : SizeFormula(stride);
    inside = stride * axis.extent;
    other_inside = result[place] * extents[place];
  }
  return result;
}

Parameter HeadLayout::parameter() const {
  Parameter result{.shape = {1, 1, 1, columns}, .strides = {0, 0, 0, 1}};
  result.axis_names = {"", "", "", "column"};
  const std::array own = row_axes(stored());
  const std::vector<RowAxis> ordered = stored_axes(*this);
  auto next = ordered.begin();
  for (size_t place = own.size(); place-- > 0;) {
    const RowAxis& axis = own[place].extent == 1 ? own[place] : *next++;
    result.axis_names[place] = axis.name;
    result.shape[place] = axis.extent;
    result.strides[place] = axis.extent == 1 ? result.shape[place + 1] * result.strides[place + 1]
                                             : strides.*axis.stride;
  }
  return result;
}

}  // namespace hone
