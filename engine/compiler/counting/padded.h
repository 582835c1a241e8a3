// A tensor whose extents the data decides, held in one of fixed shape.
#pragma once

#include "engine/compiler/counting/size.h"

namespace hone::engine::counting {

/// Each axis of the tensor is as long as its extent's bound. The padding may hold anything.
struct Padded {
  TensorId id = kAbsent;
  Sizes extents;

  size_t rank() const { return extents.size(); }
  bool is_counted() const;
};

Integers bounds_of(const Sizes& extents);

class PaddedWriter : public SizeWriter {
 public:
  using SizeWriter::SizeWriter;

  /// With each axis cut or padded to its bound.
  Padded fitted(TensorId tensor, Sizes extents);
  /// A bool that is false in the padding of the axes that are `among`, or of all. It broadcasts to
  /// the bounds, and is kAbsent if there is no padding.
  TensorId live(const Sizes& extents, const std::vector<bool>& among = {});
  /// With `filler` in that padding.
  TensorId masked(const Padded& x, Scalar filler, const std::vector<bool>& among = {});

  /// What two extents broadcast to.
  Size common(const Size& a, const Size& b);
  void require_broadcast(const Size& own, const Size& wanted);
  /// It broadcasts to the bounds of `extents` as `x` does to those, which is required.
  TensorId stretched(const Padded& x, const Sizes& extents);

  /// A list that starts with the true elements, in order.
  TensorId compacted(const Padded& x);
  /// The reverse.
  Padded spread(TensorId elements, const Sizes& extents);
  /// The positions of the true ones in a list of bools.
  Padded chosen(TensorId mask);
};

}  // namespace hone::engine::counting
