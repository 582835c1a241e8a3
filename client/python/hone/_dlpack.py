"""Asks another library for its tensor, on the right device and stream."""

from typing import Any, Protocol

from . import _native
from ._streams import Stream
from .errors import BadInputError

_CPU, _CUDA, _CUDA_HOST, _CUDA_MANAGED = 1, 2, 3, 13


class SupportsDLPack(Protocol):
    def __dlpack__(self, *args: Any, **options: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[Any, int]: ...


def _check_device(name: str, source: SupportsDLPack, gpu: int | None) -> None:
    kind, ordinal = source.__dlpack_device__()
    if kind in (_CPU, _CUDA_HOST):
        place = "the CPU"
    else:
        place = f"GPU {ordinal}" if kind in (_CUDA, _CUDA_MANAGED) else "another kind of device"
    wanted = "the CPU" if gpu is None else f"GPU {gpu}"
    if place != wanted:
        raise BadInputError(f"{name} is on {place}, and the kernel on {wanted}")


def borrow(name: str, source: SupportsDLPack, on: Stream, written: bool) -> _native.Tensor:
    if not hasattr(source, "__dlpack__"):
        raise BadInputError(f"{name} is a {type(source).__name__}, not a tensor with DLPack")
    if hasattr(source, "is_neg") and source.is_neg():
        raise BadInputError(f"{name} is a negated view; call its resolve_neg() first")
    _check_device(name, source, on.gpu)
    stream = on.for_dlpack(source)
    options = {} if stream is None else {"stream": stream}
    try:
        try:
            # A copy would not get the result.
            copy = False if written else None
            capsule = source.__dlpack__(max_version=(1, 0), copy=copy, **options)
        except TypeError:
            capsule = source.__dlpack__(**options)
    except (BufferError, RuntimeError) as error:
        raise BadInputError(f"{name} cannot be shared: {error}") from error
    return _native.Tensor(name, capsule, written)
