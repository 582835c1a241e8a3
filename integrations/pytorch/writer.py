"""What a rule uses to put one of ATen's operators into the graph."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .graph import TYPES, Graph
from .tensors import Size

# By the names of SymPy's classes and of PyTorch's.
_SIZE_OPERATORS = {
    **{"Add": "Add", "Mul": "Mul", "Pow": "Pow", "Max": "Max", "Min": "Min"},
    **{"FloorDiv": "Div", "CleanDiv": "Div", "Mod": "Mod", "PythonMod": "Mod"},
}


class Unsupported(Exception):
    """Says why a node stays in PyTorch."""


class MustBeFixed(Unsupported):
    def __init__(self, size: Size) -> None:
        super().__init__(f"the size {size} must be fixed")
        self.symbols = size.free_symbols


@dataclass(frozen=True)
class Operand:
    name: str
    dtype: Any
    shape: tuple[Size, ...]
    traced: Any
    """PyTorch's fake tensor."""

    @property
    def rank(self) -> int:
        return len(self.shape)


class Writer(Graph):
    result: Operand
    """What the current node must give; of several results, the first. It has no name yet."""

    def __init__(self) -> None:
        super().__init__()
        self.extents: dict[Any, tuple[str, int]] = {}
        """For each symbol that may vary, an input and its axis."""
        self.checks: list[str] = []
        """Scalars that are 0 if an index is out of range."""

    def cast(self, x: str, dtype: Any, to: Any) -> str:
        return x if dtype == to else self.add("Cast", x, to=TYPES[to])

    def typed(self, x: Any, dtype: Any = None) -> str:
        """An operand, a number or a size, by default in the result's type."""
        dtype = dtype or self.result.dtype
        if isinstance(x, Operand):
            return self.cast(x.name, x.dtype, dtype)
        if isinstance(x, complex):
            raise Unsupported("it takes a complex number")
        if not isinstance(x, int | float):
            return self.cast(self._size(x), torch.int64, dtype)
        require(isinstance(x, float) or -(2**63) <= x < 2**63, "its number is too large for int64")
        exact = torch.float64 if isinstance(x, float) else torch.int64
        return self.constant(torch.tensor(x, dtype=exact, device="cpu").to(dtype))

    def _size(self, size: Size) -> str:
        if size.is_Integer:
            return self.typed(int(size), torch.int64)
        if size in self.extents:
            name, axis = self.extents[size]
            return self.add("Gather", self.add("Shape", name), self.typed(axis, torch.int64))
        op = _SIZE_OPERATORS.get(type(size).__name__)
        # The engine rounds a quotient towards 0.
        if op is None or (op == "Div" and not all(each.is_nonnegative for each in size.args)):
            raise MustBeFixed(size)
        return functools.reduce(lambda a, b: self.add(op, a, b), map(self._size, size.args))

    def sizes(self, sizes: Sequence[Size]) -> str:
        """As a list of int64."""
        if all(isinstance(each, int) for each in sizes):
            return self.constant(torch.tensor(sizes, dtype=torch.int64, device="cpu"))
        parts = (
            self.sizes([each])
            if isinstance(each, int)
            else self.add("Unsqueeze", self._size(each), self.sizes([0]))
            for each in sizes
        )
        return self.add("Concat", *parts, axis=0)

    def reshaped(self, x: str, shape: Sequence[Size]) -> str:
        return self.add("Reshape", x, self.sizes(shape), allowzero=int(0 in shape))

    def expanded(self, x: str, shape: Sequence[Size]) -> str:
        return self.add("Expand", x, self.sizes(shape))

    def sliced(self, x: str, axis: int, start: Size, end: Size, step: Size = 1) -> str:
        return self.add("Slice", x, *(self.sizes([each]) for each in (start, end, axis, step)))

    def filled(self, value: Any, shape: Sequence[Size], dtype: Any = None) -> str:
        return self.expanded(self.typed(value, dtype), shape) if shape else self.typed(value, dtype)


def fixed(*numbers: Any) -> None:
    """For those that become attributes."""
    for each in numbers:
        if isinstance(each, list | tuple):
            fixed(*each)
        elif not isinstance(each, int | float):
            raise MustBeFixed(each)


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Unsupported(otherwise)
