"""Operators that combine a tensor's elements along some axes."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from ..writer import Operand, Writer, fixed, require
from .table import rule

Axes = Sequence[int] | int | None


def _listed(x: Operand, axes: Axes) -> list[int]:
    """None, or an empty list, is all of them."""
    require(x.rank and 0 not in x.shape, "its input is a scalar, or empty")
    return [axes] if isinstance(axes, int) else list(axes or range(x.rank))


def _reduce(
    op: str, w: Writer, x: Operand, axes: Axes = None, keepdim: bool = False, dtype: Any = None
) -> str:
    require(w.result.dtype != torch.bool, "it is of bool")
    return w.add(op, w.typed(x), w.sizes(_listed(x, axes)), keepdims=int(keepdim))


def _position(
    op: str, w: Writer, x: Operand, axis: int | None = None, keepdim: bool = False
) -> str:
    require(axis is not None and _listed(x, axis), "it has no axis")
    return w.add(f"Arg{op}", x.name, axis=axis, keepdims=int(keepdim))


def _extreme(op: str, w: Writer, x: Operand, axis: int, keepdim: bool = False) -> list[str]:
    return [_reduce(f"Reduce{op}", w, x, axis, keepdim), _position(op, w, x, axis, keepdim)]


rule("sum", "sum.dim_IntList")(partial(_reduce, "ReduceSum"))
rule("mean", "mean.dim")(partial(_reduce, "ReduceMean"))
for _op in ("Max", "Min"):
    rule(_op.lower(), f"a{_op.lower()}")(partial(_reduce, f"Reduce{_op}"))
    rule(f"arg{_op.lower()}")(partial(_position, _op))
    rule(f"{_op.lower()}.dim")(partial(_extreme, _op))


@rule("any", "any.dim", "any.dims")
def any_true(w: Writer, x: Operand, axes: Axes = None, keepdim: bool = False) -> str:
    require(axes != [], "it has no axis")
    flags = w.cast(w.typed(x, torch.bool), torch.bool, torch.int32)
    found = w.add("ReduceMax", flags, w.sizes(_listed(x, axes)), keepdims=int(keepdim))
    return w.cast(found, torch.int32, w.result.dtype)


@rule("linalg_vector_norm")
def length(
    w: Writer,
    x: Operand,
    order: float = 2,
    axes: Axes = None,
    keepdim: bool = False,
    dtype: Any = None,
) -> str:
    require(order in (1, 2), "its order is neither 1 nor 2")
    return _reduce(f"ReduceL{int(order)}", w, x, axes, keepdim)


@rule("var.correction")
def variance(
    w: Writer, x: Operand, axes: Axes = None, correction: Any = None, keepdim: bool = False
) -> str:
    listed, wide = _listed(x, axes), w.typed(x, torch.float32)
    count = math.prod(x.shape[axis] for axis in listed)
    fixed(count)
    centred = w.add("Sub", wide, w.add("ReduceMean", wide, w.sizes(listed)))
    total = w.add("ReduceSumSquare", centred, w.sizes(listed), keepdims=int(keepdim))
    freedom = w.typed(max(count - (1 if correction is None else correction), 0), torch.float32)
    return w.cast(w.add("Div", total, freedom), torch.float32, w.result.dtype)


@rule("cumsum")
def running_sum(w: Writer, x: Operand, axis: int, dtype: Any = None) -> str:
    return w.add("CumSum", w.typed(x), w.typed(_listed(x, axis)[0], torch.int64))


def _softmax(op: str, w: Writer, x: Operand, axis: int, half_to_float: Any = None) -> str:
    return w.add(op, w.typed(x), axis=_listed(x, axis)[0])


rule("_softmax")(partial(_softmax, "Softmax"))
rule("_log_softmax")(partial(_softmax, "LogSoftmax"))


@rule("_safe_softmax")
def guarded_softmax(w: Writer, x: Operand, axis: int, dtype: Any = None) -> str:
    """A row that is all minus infinity gives zeros."""
    greatest = w.add("ReduceMax", w.typed(x), w.sizes([axis]))
    is_hidden = w.add("Equal", greatest, w.typed(-math.inf))
    return w.add("Where", is_hidden, w.typed(0), _softmax("Softmax", w, x, axis))
