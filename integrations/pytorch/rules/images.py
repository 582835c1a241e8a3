"""Convolutions, pooling and resizing."""

from collections.abc import Sequence
from typing import Any

from ..tensors import Size
from ..writer import Operand, Writer, fixed, require
from .table import rule

Pair = Sequence[int] | int


def _for_each_axis(x: Operand, values: Pair) -> list[int]:
    fixed(values)
    listed = [values] if isinstance(values, int) else list(values)
    return listed * (x.rank - 2) if len(listed) == 1 else listed


@rule("convolution")
def convolution(
    w: Writer,
    x: Operand,
    weights: Operand,
    bias: Operand | None,
    stride: Pair,
    padding: Pair,
    dilation: Pair,
    transposed: bool,
    output_padding: Pair,
    groups: int,
) -> str:
    require(x.dtype.is_floating_point, "it is of integers")
    fixed(groups)
    operands = [w.typed(each) for each in (x, weights, bias) if each is not None]
    attributes = {
        "strides": _for_each_axis(x, stride),
        "pads": 2 * _for_each_axis(x, padding),
        "dilations": _for_each_axis(x, dilation),
    }
    if transposed:
        attributes["output_padding"] = _for_each_axis(x, output_padding)
    return w.add("ConvTranspose" if transposed else "Conv", *operands, **attributes, group=groups)


def _pool(
    op: str, w: Writer, x: Operand, size: Pair, stride: Pair, padding: Pair, **more: Any
) -> str:
    require(x.rank == 4 and x.dtype.is_floating_point, "its input is no batch of float images")
    size, stride, padding = (_for_each_axis(x, each) for each in (size, stride or size, padding))
    return w.add(op, x.name, kernel_shape=size, strides=stride, pads=2 * padding, **more)


@rule("max_pool2d_with_indices")
def max_pool(
    w: Writer,
    x: Operand,
    size: Pair,
    stride: Pair = (),
    padding: Pair = 0,
    dilation: Pair = 1,
    ceil_mode: bool = False,
) -> str:
    dilations = _for_each_axis(x, dilation)
    return _pool("MaxPool", w, x, size, stride, padding, dilations=dilations, ceil_mode=ceil_mode)


@rule("avg_pool2d")
def average_pool(
    w: Writer,
    x: Operand,
    size: Pair,
    stride: Pair = (),
    padding: Pair = 0,
    ceil_mode: bool = False,
    counts_padding: bool = True,
    divisor: int | None = None,
) -> str:
    require(divisor is None, "it has a divisor of its own")
    more = {"ceil_mode": ceil_mode, "count_include_pad": counts_padding}
    return _pool("AveragePool", w, x, size, stride, padding, **more)


@rule("_adaptive_avg_pool2d")
def adaptive_pool(w: Writer, x: Operand, size: Sequence[Size]) -> str:
    fixed(size, x.shape[-2:])
    pairs = list(zip(x.shape[-2:], size, strict=True))
    require(all(after and before % after == 0 for before, after in pairs), "its windows differ")
    return average_pool(w, x, [before // after for before, after in pairs])


@rule("hone::resize")
def resize(
    w: Writer, x: Operand, size: Sequence[Size], factors: Any, mode: str, align_corners: bool
) -> str:
    is_plain = factors is None and mode != "nearest-exact" and x.dtype.is_floating_point
    require(is_plain, "PyTorch's kernel rounds this interpolation in its own way")
    mode = mode.removeprefix("bi").removeprefix("tri")
    origin = (
        "asymmetric" if mode == "nearest" else "align_corners" if align_corners else "half_pixel"
    )
    attributes = {"mode": mode, "coordinate_transformation_mode": origin, "nearest_mode": "floor"}
    return w.add("Resize", x.name, "", "", w.sizes(w.result.shape), **attributes)
