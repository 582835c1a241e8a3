"""Operators that pick elements by indices. One that is out of range fails as it does in PyTorch."""

from collections.abc import Sequence
from typing import Any

import torch

from ..tensors import Size
from ..writer import Operand, Writer, require
from .table import rule


def _checked(w: Writer, indices: Operand, least: Size, end: Size) -> str:
    require(indices.dtype in (torch.int64, torch.int32), "its indices are a mask")
    require(0 not in indices.shape, "it has no indices")
    values = w.typed(indices, torch.int64)
    above = w.add("GreaterOrEqual", values, w.typed(least, torch.int64))
    inside = w.add("And", above, w.add("Less", values, w.typed(end, torch.int64)))
    w.checks.append(w.add("ReduceMin", w.cast(inside, torch.bool, torch.int32), keepdims=0))
    return values


@rule("embedding")
def embedding(w: Writer, table: Operand, indices: Operand, *_: Any) -> str:
    return w.add("Gather", table.name, _checked(w, indices, 0, table.shape[0]))


@rule("index_select")
def index_select(w: Writer, x: Operand, axis: int, indices: Operand) -> str:
    require(x.rank and indices.rank, "an operand is a scalar")
    return w.add("Gather", x.name, _checked(w, indices, 0, x.shape[axis]), axis=axis)


@rule("gather")
def gather(w: Writer, x: Operand, axis: int, indices: Operand, sparse_grad: bool = False) -> str:
    require(x.rank and indices.rank, "an operand is a scalar")
    return w.add("GatherElements", x.name, _checked(w, indices, 0, x.shape[axis]), axis=axis)


@rule("index.Tensor", "_unsafe_index.Tensor")
def index(w: Writer, x: Operand, indices: Sequence[Operand | None]) -> str:
    given = {axis: each for axis, each in enumerate(indices) if each is not None}
    lists = [_checked(w, each, -x.shape[axis], x.shape[axis]) for axis, each in given.items()]
    axes = list(given)
    if len(axes) == 1:
        return w.add("Gather", x.name, lists[0], axis=axes[0])
    # The indices' axes stand where the indexed ones did, if those are neighbours, and else first.
    first = axes[0] if axes[-1] - axes[0] == len(axes) - 1 else 0
    count = w.result.rank - (x.rank - len(axes))
    shape = w.result.shape[first : first + count]
    columns = (w.add("Unsqueeze", w.expanded(each, shape), w.sizes([-1])) for each in lists)
    source = w.transposed(x.name, axes + [axis for axis in range(x.rank) if axis not in axes])
    picked = w.add("GatherND", source, w.add("Concat", *columns, axis=-1))
    order = [*range(count, count + first), *range(count), *range(count + first, w.result.rank)]
    return w.transposed(picked, order)
