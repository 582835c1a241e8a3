"""Operators that make a tensor, or copy one. Its type and shape are read from the traced result."""

from typing import Any

import torch

from ..writer import Operand, Writer, fixed
from .table import rule


@rule("clone", "alias", "detach", "lift_fresh_copy", "_to_copy")
def copied(w: Writer, x: Operand, **_: Any) -> str:
    return w.typed(x)


@rule("copy")
def overwritten(w: Writer, _: Operand, source: Operand, non_blocking: bool = False) -> str:
    values = w.typed(source)
    return values if source.shape == w.result.shape else w.expanded(values, w.result.shape)


@rule("full", "full_like")
def full(w: Writer, like: Any, value: Any, **_: Any) -> str:
    return w.filled(value, w.result.shape)


@rule("scalar_tensor")
def scalar(w: Writer, value: Any, **_: Any) -> str:
    return w.typed(value)


@rule("arange", "arange.start", "arange.start_step")
def progression(w: Writer, *bounds: Any, **_: Any) -> str:
    start, step = bounds[0] if len(bounds) > 1 else 0, bounds[2] if len(bounds) > 2 else 1
    dtype = torch.float32 if w.result.dtype.is_floating_point else torch.int64
    counts = w.add("Range", *(w.typed(each, torch.int64) for each in (0, *w.result.shape, 1)))
    values = w.cast(counts, torch.int64, dtype)
    if step != 1:
        values = w.add("Mul", values, w.typed(step, dtype))
    if start != 0:
        values = w.add("Add", values, w.typed(start, dtype))
    return w.cast(values, dtype, w.result.dtype)


@rule("tril")
def lower_triangle(w: Writer, x: Operand, diagonal: int = 0) -> str:
    fixed(diagonal)
    return w.add("Trilu", x.name, w.typed(diagonal, torch.int64), upper=0)


@rule("triu")
def upper_triangle(w: Writer, x: Operand, diagonal: int = 0) -> str:
    fixed(diagonal)
    return w.add("Trilu", x.name, w.typed(diagonal, torch.int64), upper=1)
