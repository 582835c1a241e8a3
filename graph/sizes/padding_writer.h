// Writes the nodes that settle what a tensor's padding holds, and where its live elements lie.
#pragma once

#include "graph/sizes/axis.h"
#include "graph/sizes/node_writer.h"

namespace hone::sizes {

class PaddingWriter : public NodeWriter {
 public:
  using NodeWriter::NodeWriter;

  /// The count of live positions, as an int64 scalar.
  TensorId count(const Axis& axis);
  /// With `filler` in the padding of the axes that are marked.
  Operand filled(Operand x, const std::vector<bool>& axes, Scalar filler);
  Operand filled(const Operand& x, size_t axis, Scalar filler);
  /// With copies in the padding, and the live positions first.
  Operand edged(Operand x, size_t axis);
  /// With the live positions first.
  Operand compacted(Operand x, size_t axis);
  /// Position i of the result is position `first + i * step` of `x`, which must be compacted. Past
  /// an end of the live ones it is the scalar `filler`, or with none the one at that end.
  Operand window(Operand x, size_t axis, const Size& first, int64_t step, const Axis& result,
                 TensorId filler = kAbsent);

  /// A tensor of the padded shape that starts with the live elements, in order and with no gaps.
  TensorId packed(const Operand& x);
  /// The reverse of that.
  Operand unpacked(TensorId elements, DataType type, const Axes& axes);

 private:
  TensorId is_live(const Axis& axis, size_t axes_after);
  TensorId all_positions(const Axis& axis);
  TensorId places_of_live(const Axis& axis);
};

}  // namespace hone::sizes
