"""Operators that pick, write or mask elements by their positions, and running sums."""

import numpy as np

from .makers import an_axis, makes, require, result_types, some_axes
from .tensors import FLOATS, INTEGERS, onnx_type


def positions(g, op, extents, shape):
    """Some count from the end, and many repeat."""
    least = -np.array(extents) * (g.opset >= 11)
    return g.random.integers(least, extents, shape).astype(g.pick(g.types(op, 1)))


@makes("GatherND")
def gather_blocks(g, op):
    x = g.operand(op, 1)
    require(x.value.size)
    batch = g.between(0, x.rank - 1) if g.opset >= 12 else 0
    extents = x.shape[batch : g.between(batch + 1, x.rank)]
    indices = positions(g, op, extents, [*x.shape[:batch], *g.shape(0, 2), len(extents)])
    g.add(op, x, g.source(indices), batch_dims=batch)


def scatter(g, op, x, indices, shape, **attributes):
    reductions = ["add", "mul", *["max", "min"] * (g.opset >= 18), *["mean"] * (g.opset >= 29)]
    reduction = g.maybe(*reductions) if g.opset >= 16 else None
    updates = g.draw(x.dtype, shape)
    if reduction == "mean":
        require(x.dtype not in ("int64", "bool"))
    if reduction and x.dtype in FLOATS:  # Each oracle has its own way with a NaN or an overflow.
        require((np.abs(x.wide()) < 1e3).all() and (np.abs(updates.astype("float64")) < 1e3).all())
    g.add(op, x, g.source(indices), g.source(updates), reduction=reduction, **attributes)


@makes("ScatterND")
def scatter_blocks(g, op):
    x = g.operand(op, 1, 3)
    require(x.value.size)
    depth, listed = g.between(1, x.rank), g.shape(0, 2)
    indices = positions(g, op, x.shape[:depth], [*listed, depth])
    scatter(g, op, x, indices, [*listed, *x.shape[depth:]])


@makes("ScatterElements Scatter")
def scatter_elements(g, op):
    x = g.operand(op, 1, 3)
    require(x.value.size)
    axis, shape = an_axis(g, x.rank), [g.pick([each, g.between(1, each)]) for each in x.shape]
    shape[axis] = g.between(0, 11)
    scatter(g, op, x, positions(g, op, x.shape[axis], shape), shape, axis=axis)


@makes("TensorScatter")
def write_cache(g, op):
    x = g.operand(op, 2)
    require(x.value.size)
    axis, shape, mode = g.between(1, x.rank - 1), list(x.shape), g.maybe("linear", "circular")
    shape[axis] = g.between(0, x.shape[axis])
    last = 50 if mode == "circular" else x.shape[axis] - shape[axis]
    starts = g.maybe(*[g.source(np.int64(g.between(0, last, x.shape[0])))] * 3)
    g.add(op, x, g.source(g.draw(x.dtype, shape)), write_indices=starts, axis=axis, mode=mode)


@makes("TopK")
def top(g, op):
    x = g.operand(op, 1)
    require(x.value.size)
    axis = an_axis(g, x.rank)
    k = g.between(1, x.shape[axis])
    g.add(op, x, outputs=2, k=k, K=[k], axis=axis, largest=g.maybe(0, 1), sorted=g.maybe(1))


@makes("ReverseSequence")
def reverse(g, op):
    x, time = g.operand(op, 2), g.between(0, 1)
    require(x.value.size)
    lengths = g.source(np.int64(g.between(1, x.shape[time], x.shape[1 - time])))
    g.add(op, x, lengths, time_axis=time, batch_axis=1 - time)


@makes("CenterCropPad")
def centre(g, op):
    x = g.operand(op, 1)
    axes = g.maybe(some_axes(g, x.rank, 1))
    g.add(op, x, shape=g.between(1, 6, len(axes or x.shape)), axes=axes)


@makes("Trilu")
def triangle(g, op):
    x, k = g.operand(op, 2), g.source(np.int64(g.pick([0, 1, -1, 2, -4, 40])))
    g.add(op, x, k=g.maybe(k, k), upper=g.maybe(0, 1))


@makes("EyeLike")
def eye(g, op):
    dtype = g.maybe(onnx_type(g.pick(result_types(g, op))))
    g.add(op, g.operand(op, 2, 2), k=g.maybe(1, -2, 9), dtype=dtype)


@makes("OneHot")
def one_hot(g, op):
    shape, depth = g.shape(0, 3), g.between(1, 6)
    indices = g.random.integers(-7 * (g.opset >= 11), 8, shape)
    dtype = g.pick(["int8", "int32", "int64", "float32"])
    values = g.source(g.draw(g.pick(g.types(op, 2)), [2]))
    operands = g.source(indices.astype(dtype)), g.source(np.array(depth, dtype), True), values
    g.add(op, *operands, axis=g.maybe(an_axis(g, len(shape) + 1)))


@makes("CumSum CumProd LogCumSumExp")
def running(g, op):
    x = g.operand(op, 1)
    axis = an_axis(g, x.rank)
    if op == "CumProd" and x.dtype not in INTEGERS:
        sizes = np.abs(np.nan_to_num(np.log10(np.abs(x.wide())), posinf=0, neginf=0))
        require(sizes.sum(axis).max(initial=0) < 30)
    if op != "LogCumSumExp":
        axis = g.source(np.array(axis, g.pick(["int32", "int64"])), True)
    g.add(op, x, axis=axis, exclusive=g.maybe(0, 1), reverse=g.maybe(0, 1))


@makes("NonZero Compress")
def select(g, op):
    x = g.operand(op, 1)
    require(x.value.size and not x.slack.any())
    if op == "NonZero":
        return g.add(op, x)
    axis = g.maybe(an_axis(g, x.rank))
    length = g.between(1, x.value.size if axis is None else x.shape[axis])
    return g.add(op, x, g.source(g.draw(np.dtype(bool), [length])), axis=axis)


@makes("NonMaxSuppression")
def suppress(g, op):
    images, classes, count = g.between(1, 2), g.between(1, 3), g.pick([1, 2, 7, 30])
    centred = g.maybe(0, 1)
    boxes = g.random.uniform(0, 3, (images, count, 4)).astype("float32")
    scores = g.draw(boxes.dtype, (images, classes, count), 0)
    limits = [np.int64([g.pick([1, 3, 2**62])]), np.float32([g.pick([0.05, 0.2, 0.5])])]
    limits += [np.float32([-0.3])] * g.chance(0.5)
    g.add(op, *map(g.source, (boxes, scores, *limits)), center_point_box=centred)
