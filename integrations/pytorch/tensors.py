"""What tracing found out about a node's value."""

import ctypes
from collections.abc import Mapping
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

Size = Any
"""An int, or a SymPy expression of the graph's symbols."""
Sizes = Mapping[Any, int]
"""Values for some of those symbols."""

SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)


def tensors_of(node: Any) -> list[Any]:
    return [each for each in tree_leaves(node.meta.get("val")) if isinstance(each, torch.Tensor)]


def size_of(value: Any, sizes: Sizes) -> Size:
    """A plain number, if `sizes` leaves no symbol in it."""
    if not isinstance(value, SYMBOLIC):
        return value
    result = value.node.expr.subs(sizes) if sizes else value.node.expr
    return result if result.free_symbols else value.node.pytype(result)


def shape_of(node: Any, sizes: Sizes | None = None) -> tuple[Size, ...]:
    return tuple(size_of(each, sizes or {}) for each in node.meta["val"].shape)


def symbols_of(node: Any) -> set[Any]:
    values = [node.meta.get("val"), *(size for each in tensors_of(node) for size in each.shape)]
    expressions = [each.node.expr for each in values if isinstance(each, SYMBOLIC)]
    return {symbol for each in expressions for symbol in each.free_symbols}


def _hint(value: Any) -> int:
    return int((value.node.hint or 0) if isinstance(value, SYMBOLIC) else value)


def memory_order(node: Any) -> tuple[int, ...]:
    """Its axes from the outermost. Those that are broadcast or of extent 1 keep their places."""
    tensor = node.meta["val"]
    strides = list(map(_hint, tensor.stride()))
    moving = [axis for axis, size in enumerate(tensor.shape) if _hint(size) > 1 and strides[axis]]
    places = dict(zip(moving, sorted(moving, key=lambda axis: -strides[axis]), strict=True))
    return tuple(places.get(axis, axis) for axis in range(tensor.dim()))


def inverse(order: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(order.index, range(len(order))))


def has_gaps(node: Any) -> bool:
    return not node.meta["val"].permute(memory_order(node)).is_contiguous()


def bytes_of(tensor: Any) -> bytes:
    dense = tensor.detach().cpu().contiguous()
    return bytes((ctypes.c_char * dense.nbytes).from_address(dense.data_ptr()))
