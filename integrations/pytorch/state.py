"""A module's other tensors than parameters may be its state, which must not be frozen."""

from collections.abc import Sequence
from typing import Any

import torch

from .pieces import Piece

_BATCH_NORM = torch.ops.aten._native_batch_norm_legit_no_training.default


def places_of_state(piece: Piece, weights: Sequence[Any]) -> list[int]:
    """A batch norm's statistics count as parameters: they are many, and each check takes time."""
    return [
        place
        for place, (node, tensor) in enumerate(zip(piece.weights, weights, strict=True))
        if node.op == "placeholder"
        and not isinstance(tensor, torch.nn.Parameter)
        and any(user.target is not _BATCH_NORM for user in node.users)
    ]


class Snapshot:
    """Tells whether some of the weights have been replaced, or changed in place."""

    def __init__(self, weights: Sequence[Any], places: Sequence[int]) -> None:
        # Those that were made in inference mode do not count their changes.
        self._seen = [
            (
                place,
                weights[place],
                None if weights[place].is_inference() else weights[place]._version,
            )
            for place in places
        ]

    def holds(self, weights: Sequence[Any]) -> bool:
        for place, tensor, version in self._seen:
            if weights[place] is not tensor or version is None or tensor._version != version:
                return False
        return True
