"""Packing weights and launching."""

from collections.abc import Container, Mapping
from typing import Any

from . import _native
from ._dlpack import SupportsDLPack, borrow
from ._streams import choose_stream

_WRITTEN = ("output", "packed", "workspace")


def _borrow_all(
    tensors: Mapping[str, SupportsDLPack],
    stream: Any,
    gpu: int | None,
    written: Container[str] = _WRITTEN,
) -> tuple[list[_native.Tensor], int]:
    on = choose_stream(stream, tensors.values(), gpu)
    return [borrow(name, each, on, name in written) for name, each in tensors.items()], on.address


class Layer:
    """A kernel with one layer's constants. A CUDA graph of its calls must not outlive it."""

    def __init__(self, handle: _native.Layer, gpu: int | None, constants: object) -> None:
        self._handle = handle
        self._gpu = gpu
        self._constants = constants

    def launch(self, *, stream: Any = None, **arguments: SupportsDLPack) -> None:
        """Queues one call on the output and every input, such as `input`, `residual` or `query`.

        The default stream is the current one of PyTorch or CuPy, so their graphs capture it. Any
        other first waits for what they have queued. Any thread may call.
        """
        exchanged = _native.exchange(self._gpu, arguments) if stream is None else None
        self._handle.launch(*(exchanged or _borrow_all(arguments, stream, self._gpu)))


class Kernel:
    """A loaded kernel, from Answer.load. It serves any number of layers."""

    def __init__(self, answer: _native.Answer, gpu: int | None, dependent_launch: bool) -> None:
        self._handle = _native.Kernel(answer, gpu, bool(dependent_launch))
        self.gpu = self._handle.gpu()
        """None for the CPU."""
        self._written = answer.written_arrays()

    def launch(
        self,
        arrays: Mapping[str, SupportsDLPack] | None = None,
        /,
        *,
        stream: Any = None,
        **named: SupportsDLPack,
    ) -> None:
        """Queues one call of a kernel that a user wrote, on all its arrays, by their names.

        The stream is chosen as for Layer.launch.
        """
        named = {**(arrays or {}), **named}
        exchanged = _native.exchange(self.gpu, named) if stream is None else None
        self._handle.launch(*(exchanged or _borrow_all(named, stream, self.gpu, self._written)))

    def pack(self, *, stream: Any = None, **constants: SupportsDLPack) -> Layer:
        """Binds `weights`, `bias` and the other constants, and waits for the stream.

        The layer keeps them alive, and they must not change.
        """
        tensors, address = _borrow_all(constants, stream, self.gpu)
        return Layer(self._handle.pack(tensors, address), self.gpu, tensors)
