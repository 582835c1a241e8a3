// Where an operand of attention keeps its rows: one for each batch, head and token.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "workload/signature.h"
#include "workload/size_formula.h"

namespace hone {

/// In elements. A row's own columns are contiguous.
struct HeadStrides {
  int64_t batch = 0, head = 0, token = 0;
  bool operator==(const HeadStrides&) const = default;
};
/// Stands for those of a dense [batch][head][token][column].
inline constexpr HeadStrides kDenseHeads{-1, -1, -1};

struct HeadLayout {
  int64_t batch, heads, tokens, columns;
  HeadStrides strides;

  HeadStrides dense_strides() const;
  /// With 0 for an axis of one element. Throws kBadInput, with the field's name, if rows overlap or
  /// axes interleave.
  HeadStrides canonical_strides(std::string_view field, bool may_broadcast) const;

  // The rest need canonical strides.

  int64_t offset(int64_t image, int64_t head, int64_t token) const {
    return image * strides.batch + head * strides.head + token * strides.token;
  }
  /// The same rows, with each broadcast axis as one element.
  HeadLayout stored() const;
  /// The same order of axes, with no gaps.
  HeadStrides strides_without_gaps() const;
  /// Those of the batch, the head and the token for other extents. One that leaves no gap after the
  /// axis inside it stays so, and the others keep their values.
  std::array<SizeFormula, 3> strides_at(const SizeFormula& other_batch,
                                        const SizeFormula& other_tokens,
                                        const SizeFormula& other_columns) const;
  /// Only its shape, strides and axes are set. They come in the order of their strides, and an axis
  /// of one element keeps its place.
  Parameter parameter() const;
};

}  // namespace hone
