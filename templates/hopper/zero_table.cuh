// TMA pads with 0, not with the input's zero point, so the sum that the tensor cores give is too
// large by input_zero times the sum of the weights whose taps fall inside the image. Those sums are
// packed as [class][channel]: each output row and column near an edge has a class of its own, and
// the rest share one.
struct EdgeClasses {
  Index outputs, before, after;  // The last two count outputs that reach into the padding.

  HONE_CONSTANT EdgeClasses(Index extent, Index size, Index pad, Index stride, Index reach)
      : outputs(extent),
        before(least(extent, ceil_div(pad, stride))),
        after(extent - least(extent, most(size + pad - reach + stride, 0) / stride)) {}

  HONE_CONSTANT Index count() const { return least(outputs, before + after + 1); }
  HONE_INLINE Index of(Index at) const {
    return at < before ? at : most(before, at - (outputs - count()));
  }
  HONE_INLINE Index example(Index index) const {
    return index <= before ? index : index + outputs - count();
  }
};

HONE_CONSTANT EdgeClasses row_classes() {
  return {TABLE_P, TABLE_H, PAD_Y, STRIDE_Y, (R - 1) * DILATION_Y + 1};
}
HONE_CONSTANT EdgeClasses column_classes() {
  return {TABLE_Q, TABLE_W, PAD_X, STRIDE_X, (S - 1) * DILATION_X + 1};
}

HONE_INLINE const int* weight_sums_at(const char* packed, Index group, const Position& at) {
  const Index edge = row_classes().of(least(at.y, P - 1)) * column_classes().count() +
                     column_classes().of(least(at.x, Q - 1));
  return reinterpret_cast<const int*>(packed + ZERO_TABLE_OFFSET) +
         ((PADDED ? edge : 0) * TABLE_GROUPS + group) * K;
}
