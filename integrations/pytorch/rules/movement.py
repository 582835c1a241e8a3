"""Operators that only pick and arrange elements."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from ..tensors import Size, size_of
from ..writer import Operand, Writer, fixed, require
from .table import rule

_END = 2**63 - 1


@rule("view", "_unsafe_view", "unsqueeze", "squeeze", "squeeze.dim", "squeeze.dims")
def reshape(w: Writer, x: Operand, *_: Any) -> str:
    return x.name if x.shape == w.result.shape else w.reshaped(x.name, w.result.shape)


@rule("as_strided")
def restride(w: Writer, x: Operand, *_: Any) -> str:
    """Pooling does this, to the strides of axes that have one position."""

    def layout(of: Operand) -> list[Size]:
        strides = [
            step for step, size in zip(of.traced.stride(), of.shape, strict=True) if size != 1
        ]
        return [*of.shape, *(size_of(each, {}) for each in (of.traced.storage_offset(), *strides))]

    require(layout(x) == layout(w.result), "it reads memory by its own strides")
    return x.name


@rule("permute")
def permute(w: Writer, x: Operand, axes: Sequence[int]) -> str:
    return w.transposed(x.name, [axis % x.rank for axis in axes])


@rule("transpose.int", "t")
def swap(w: Writer, x: Operand, first: int = 0, second: int = -1) -> str:
    axes = list(range(x.rank))
    if axes:
        axes[first], axes[second] = axes[second], axes[first]
    return w.transposed(x.name, axes)


@rule("expand")
def expand(w: Writer, x: Operand, size: Any, implicit: bool = False) -> str:
    return x.name if x.shape == w.result.shape else w.expanded(x.name, w.result.shape)


@rule("repeat")
def repeat(w: Writer, x: Operand, counts: Sequence[Size]) -> str:
    widened = w.reshaped(x.name, (1,) * (len(counts) - x.rank) + x.shape)
    return w.add("Tile", widened, w.sizes(counts))


@rule("slice.Tensor")
def part(
    w: Writer, x: Operand, axis: int = 0, start: Size = None, end: Size = None, step: Size = 1
) -> str:
    if x.shape == w.result.shape:
        return x.name
    return w.sliced(x.name, axis, start or 0, _END if end is None else end, step)


@rule("select.int")
def select(w: Writer, x: Operand, axis: int, index: Size) -> str:
    one = w.sliced(x.name, axis, index, _END if index == -1 else index + 1)
    return w.add("Squeeze", one, w.sizes([axis]))


@rule("split_with_sizes", "unsafe_split_with_sizes")
def split(w: Writer, x: Operand, sizes: Sequence[Size], axis: int = 0) -> list[str]:
    return [w.sliced(x.name, axis, *ends) for ends in pairwise([0, *accumulate(sizes)])]


@rule("split.Tensor", "unsafe_split.Tensor")
def split_evenly(w: Writer, x: Operand, size: Size, axis: int = 0) -> list[str]:
    fixed(size, x.shape[axis])
    return split(w, x, [size] * max(-(-x.shape[axis] // max(size, 1)), 1), axis)


@rule("unbind.int")
def unbind(w: Writer, x: Operand, axis: int = 0) -> list[str]:
    fixed(x.shape[axis])
    return [select(w, x, axis, index) for index in range(x.shape[axis])]


@rule("flip")
def flip(w: Writer, x: Operand, axes: Sequence[int]) -> str:
    result = x.name
    for axis in axes if x.rank else ():
        result = w.sliced(result, axis, -1, -_END, -1)
    return result


@rule("cat")
def join(w: Writer, parts: Sequence[Operand], axis: int = 0) -> str:
    names = [w.typed(each) for each in parts if 0 not in each.shape]
    require(names, "its parts are empty")
    return names[0] if len(names) == 1 else w.add("Concat", *names, axis=axis)


@rule("slice_scatter")
def replace_part(
    w: Writer,
    x: Operand,
    new: Operand,
    axis: int = 0,
    start: Size = None,
    end: Size = None,
    step: Size = 1,
) -> str:
    require(step == 1 and 0 not in new.shape, "it writes no one run of positions")
    if x.shape == new.shape:
        return w.typed(new)
    before = w.sliced(x.name, axis, 0, start or 0)
    after = w.sliced(x.name, axis, _END if end is None else end, _END)
    return w.add("Concat", before, w.typed(new), after, axis=axis)


@rule("constant_pad_nd")
def pad(w: Writer, x: Operand, widths: Sequence[Size], value: Any = 0) -> str:
    """PyTorch lists both ends of each axis, from the last axis."""
    widths = [*widths, *[0] * (2 * x.rank - len(widths))]
    return w.add("Pad", x.name, w.sizes([*widths[-2::-2], *widths[::-2]]), w.typed(value))
