"""A graph in the engine's operators, which are ONNX's, and its bytes."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .tensors import Size, bytes_of

OPSET = 24
TYPES = {
    **{torch.float32: 1, torch.uint8: 2, torch.int8: 3, torch.int32: 6, torch.int64: 7},
    **{torch.bool: 9, torch.float16: 10, torch.bfloat16: 16},
}
_FLOAT, _INT, _STRING, _INTS = 1, 2, 3, 7  # Kinds of attribute.


def _varint(number: int) -> bytes:
    number, encoded = number % 2**64, bytearray()
    while number >= 128:
        encoded.append(number % 128 + 128)
        number //= 128
    return bytes([*encoded, number])


def _field(number: int, *values: int | float | str | bytes) -> bytes:
    """Of a message in onnx.proto, once for each value."""
    parts = []
    for value in values:
        if isinstance(value, int):
            parts += [_varint(8 * number), _varint(value)]
        elif isinstance(value, float):
            parts += [_varint(8 * number + 5), struct.pack("<f", value)]
        else:
            content = value.encode() if isinstance(value, str) else value
            parts += [_varint(8 * number + 2), _varint(len(content)), content]
    return b"".join(parts)


def _attribute(name: str, value: Any) -> bytes:
    if isinstance(value, list | tuple):
        return _field(1, name) + _field(8, *value) + _field(20, _INTS)
    kind = _STRING if isinstance(value, str) else _FLOAT if isinstance(value, float) else _INT
    return _field(1, name) + _field(kind + 1, value) + _field(20, kind)


@dataclass(frozen=True)
class _Node:
    name: str
    op: str
    inputs: tuple[str, ...]
    attributes: bytes


class Graph:
    """A tensor goes by its name. The same node or constant is held once, and only if it is used."""

    def __init__(self) -> None:
        self.label = ""
        """Names the nodes that are added."""
        self._nodes: dict[str, _Node] = {}
        self._known: dict[object, str] = {}
        self._transposes: dict[str, tuple[str, Sequence[int]]] = {}
        self._inputs: dict[str, bytes] = {}
        self._constants: dict[str, bytes] = {}
        self._outputs: list[str] = []

    def add(self, op: str, *inputs: str, **attributes: Any) -> str:
        encoded = _field(5, *(_attribute(*each) for each in attributes.items()))
        name = self.label if self.label not in self._nodes else f"{self.label}/{len(self._nodes)}"
        name = self._known.setdefault((op, inputs, encoded), name)
        self._nodes.setdefault(name, _Node(name, op, inputs, encoded))
        return name

    def transposed(self, x: str, order: Sequence[int]) -> str:
        if x in self._transposes:
            x, earlier = self._transposes[x]
            order = [earlier[axis] for axis in order]
        if list(order) == sorted(order):
            return x
        result = self.add("Transpose", x, perm=order)
        self._transposes[result] = x, order
        return result

    def constant(self, tensor: Any) -> str:
        content = _field(1, *tensor.shape) + _field(2, TYPES[tensor.dtype])
        content += _field(9, bytes_of(tensor))
        name = self._known.setdefault(content, f"constant.{len(self._constants)}")
        self._constants[name] = content
        return name

    def add_weights(self, name: str, dtype: Any, shape: Sequence[int]) -> None:
        """Their values are lent, or else are in a file of this name beside the model."""
        place = _field(13, _field(1, "location") + _field(2, name)) + _field(14, 1)
        self._constants[name] = _field(1, *shape) + _field(2, TYPES[dtype]) + place

    def add_input(self, name: str, dtype: Any, shape: Sequence[Size]) -> None:
        extents = (
            _field(1, each) if isinstance(each, int) else _field(2, str(each)) for each in shape
        )
        self._inputs[name] = _field(1, _field(1, TYPES[dtype]) + _field(2, _field(1, *extents)))

    def add_output(self, name: str, x: str) -> None:
        self._nodes[name] = _Node(name, "Identity", (x,), b"")
        self._outputs.append(name)

    def used(self) -> set[str]:
        names = set(self._outputs)
        for node in reversed(self._nodes.values()):
            if node.name in names:
                names.update(node.inputs)
        return names

    def to_bytes(self) -> bytes:
        used = self.used()
        nodes = (
            _field(1, *x.inputs)
            + _field(2, name)
            + _field(3, name)
            + _field(4, x.op)
            + x.attributes
            for name, x in self._nodes.items()
            if name in used
        )
        constants = (x + _field(8, name) for name, x in self._constants.items() if name in used)
        inputs = (
            _field(1, name) + _field(2, x) for name, x in self._inputs.items() if name in used
        )
        outputs = (_field(1, name) for name in self._outputs)
        graph = _field(1, *nodes) + _field(5, *constants) + _field(11, *inputs)
        return _field(1, 11) + _field(7, graph + _field(12, *outputs)) + _field(8, _field(2, OPSET))
