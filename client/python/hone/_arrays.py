"""New arrays for a pass's outputs, of the same library as its inputs."""

import importlib
import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from .errors import BadInputError

Shape = tuple[int, ...]
Make = Callable[[], Any]


def _library_of(like: object) -> str:
    for library, kind in (("torch", "Tensor"), ("numpy", "ndarray"), ("cupy", "ndarray")):
        module = sys.modules.get(library)
        if module is not None and isinstance(like, getattr(module, kind)):
            return library
    return ""


def follows_our_stream(like: object) -> bool:
    """Whether its library queues its next work behind a pass. Any other must be waited for."""
    return like is None or bool(_library_of(like))


def maker(like: Any, gpu: int | None, shape: Shape, dtype: str) -> Make:
    """Of arrays such as `like`; with None, NumPy's on the CPU and PyTorch's on a GPU."""
    library = ("numpy" if gpu is None else "torch") if like is None else _library_of(like)
    if not library and not hasattr(like, "__array_namespace__"):
        raise BadInputError(f"cannot make arrays like a {type(like).__name__}; pass `outputs`")
    module = importlib.import_module(library) if library else like.__array_namespace__()
    known = getattr(
        module, "bool_" if library in ("numpy", "cupy") and dtype == "bool" else dtype, None
    )
    if known is None:
        raise BadInputError(f"an output is {dtype}, which {module.__name__} lacks")
    if library == "torch":
        device = module.device("cpu") if gpu is None else module.device("cuda", gpu)
        # It reads extents sooner than it does a tuple of them, which only a scalar needs.
        return partial(module.empty, *(shape or [()]), dtype=known, device=device)

    def make_on_gpu() -> Any:
        with module.cuda.Device(gpu):
            return module.empty(shape, known)

    if library == "cupy":
        return make_on_gpu
    return partial(module.empty, shape, dtype=known, **({} if library else {"device": like.device}))


def cut(array: Any, shape: Shape) -> Any:
    """The start of the array's memory, in another shape."""
    return array.reshape((math.prod(array.shape),))[: math.prod(shape)].reshape(shape)
