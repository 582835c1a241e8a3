"""Hone's backend for PyTorch: `torch.compile(model, backend="hone")`."""

from .compiler import backend

__all__ = ["backend"]
