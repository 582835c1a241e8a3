"""ATen's operators in the engine's."""

from . import activations, arithmetic, creation, images, layers, lookups, movement, reductions
from .table import RULES

__all__ = [
    "RULES",
    "activations",
    "arithmetic",
    "creation",
    "images",
    "layers",
    "lookups",
    "movement",
    "reductions",
]
