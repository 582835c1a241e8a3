"""One pass of an engine on PyTorch's tensors and stream."""

from collections.abc import Container, Sequence
from typing import Any

import torch
from hone import HoneError

from .pieces import Piece
from .tensors import Sizes, inverse, memory_order, shape_of
from .translation import INDICES_FIT, output_name

_ALIGNMENT_BYTES = 16
_address = torch.Tensor.data_ptr


def _unless_plain(order: tuple[int, ...]) -> tuple[int, ...] | None:
    return None if list(order) == sorted(order) else order


def _layout_of(tensor: Any) -> tuple[Any, ...]:
    return tensor.shape, tensor.stride(), tensor.dtype, tensor.device


class Lender:
    """Tells an engine where its weights are, whenever that changes."""

    def __init__(self, engine: Any, piece: Piece, guarded: Container[Any]) -> None:
        """Dynamo sees to it that the `guarded` weights are as they were traced."""
        self.engine = engine
        places = {node.name: place for place, node in enumerate(piece.weights)}
        self._places = [places[name] for name in engine._handle.lent_weights()]
        self._addresses: list[int] = []
        self._unguarded = [
            (place, _layout_of(piece.weights[place].meta["val"]))
            for place in self._places
            if piece.weights[place] not in guarded
        ]

    def lend(self, weights: Sequence[Any]) -> Sequence[Any]:
        """Gives the tensors that must live until the pass is queued."""
        for place, traced in self._unguarded:
            if _layout_of(weights[place]) != traced:
                raise HoneError(
                    "a weight's shape, strides, type or device has changed, which PyTorch does not "
                    "notice under TORCHINDUCTOR_FREEZING=1; call torch.compiler.reset()"
                )
        if not self._places or (addresses := list(map(_address, weights))) == self._addresses:
            return weights
        if any(each % _ALIGNMENT_BYTES for each in addresses):
            return self.lend([x.clone() if _address(x) % _ALIGNMENT_BYTES else x for x in weights])
        self.engine._handle.lend([addresses[place] for place in self._places])
        self._addresses = addresses
        return weights


class Pass:
    """At one set of sizes."""

    def __init__(self, lender: Lender, piece: Piece, sizes: Sizes) -> None:
        self._lender, self._engine, self._device = lender, lender.engine, piece.device
        self._inputs = [
            (node.name, place, _unless_plain(memory_order(node)))
            for place, node in enumerate(piece.inputs)
            if node.name in self._engine.inputs
        ]
        self._outputs, self._results = {}, []
        for node in piece.outputs:
            name, order, shape = output_name(node), memory_order(node), shape_of(node, sizes)
            self._outputs[name] = [shape[axis] for axis in order], node.meta["val"].dtype
            self._results.append((name, _unless_plain(inverse(order))))
        if INDICES_FIT in self._engine.outputs:
            self._outputs[INDICES_FIT] = [], torch.int32

    def __call__(self, weights: Sequence[Any], inputs: Sequence[Any]) -> list[Any]:
        given = {
            name: (inputs[place].permute(order) if order else inputs[place]).contiguous().detach()
            for name, place, order in self._inputs
        }
        made = {
            name: torch.empty(shape, dtype=dtype, device=self._device)
            for name, (shape, dtype) in self._outputs.items()
        }
        with self._engine._turn():
            weights = self._lender.lend(weights)
            self._engine.run(given, made, wait=False)
            self._engine._latest_inputs = {}
        if INDICES_FIT in made:
            torch._assert_async(made[INDICES_FIT], "an index is out of range")
        return [made[name].permute(order) if order else made[name] for name, order in self._results]
