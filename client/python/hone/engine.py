"""Running a whole model."""

import copy
import os
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, overload

from . import _arrays, _native
from ._dlpack import SupportsDLPack, borrow
from ._sizes import Batches, Shapes, batch_texts, input_texts
from ._streams import choose_stream
from ._text import FilePath, encode, listed
from .errors import BadInputError

Tensors = Mapping[str, SupportsDLPack]


@dataclass(frozen=True)
class Port:
    shape: tuple[int, ...]
    """If it varies, the greatest."""
    dtype: str
    """As NumPy and PyTorch name it."""
    counted: bool = False
    """Whether the data decides the output's shape, so that `shape` is only its bound."""


@contextmanager
def _as_file(model: FilePath | bytes) -> Iterator[FilePath]:
    if not isinstance(model, bytes | bytearray | memoryview):
        yield model
        return
    with tempfile.TemporaryDirectory(prefix="hone-") as folder:
        Path(folder, "model").write_bytes(model)
        yield Path(folder, "model")


class Engine:
    """A saved engine, or an ONNX model or a Darknet cfg that is built for one device.

    Each may be a path or bytes, and the options are `tunectl run`'s. Any thread may use it. Its
    passes take turns; for several at once, give each thread a `new_context()`.
    """

    _borrows_weights = False

    def __init__(
        self,
        model: FilePath | bytes,
        *,
        device: str | None = None,
        precision: str | None = None,
        precision_for: Mapping[str, str] | None = None,
        layout: str | None = None,
        batch: Batches | None = None,
        inputs: Mapping[str, Shapes] | None = None,
        outputs: Sequence[str] = (),
        weights: FilePath | None = None,
        random_weights: bool = False,
        dependent_launch: bool = True,
        vendor: bool = True,
        server: str | None = None,
        database: FilePath | None = None,
    ) -> None:
        shapes, batches = input_texts(inputs), ",".join(batch_texts(batch))
        precisions = [f"{glob}={each}" for glob, each in (precision_for or {}).items()]
        with _as_file(model) as path:
            self._handle = _native.Engine(
                *map(encode, (path, server, database, device, precision, layout, weights)),
                *(list(map(encode, texts)) for texts in (precisions, shapes, listed(outputs))),
                *(encode(batches), bool(random_weights), bool(dependent_launch), bool(vendor)),
                self._borrows_weights,
            )
        gpu, self.fallback_layers, sources, targets, counted = self._handle.describe()
        self._shapes_vary, buckets, past_tokens = self._handle.describe_sizes()
        self.buckets = buckets
        """The static plans among which the inputs' shapes choose."""
        self.past_tokens = past_tokens
        """The most that a decoder's cache may hold before a pass; 0 if there is none."""
        self.gpu = gpu
        """None for the CPU."""
        self.inputs = {name: Port(*each) for name, each in sources.items()}
        self.outputs = {
            name: Port(*each, bool(is_counted))
            for (name, each), is_counted in zip(targets.items(), counted, strict=True)
        }
        self._counted = [name for name, port in self.outputs.items() if port.counted]
        self._greatest_shapes = [port.shape for port in self.outputs.values()]
        self._makers: dict[type, tuple[list[_arrays.Shape], dict[str, _arrays.Make]]] = {}
        """For each type of array, the latest shapes of outputs, and what makes those."""
        self._turns: dict[int, threading.RLock] = {}
        self._latest_inputs: Tensors = {}

    def new_context(self) -> "Engine":
        """The same weights and kernels, with working memory of its own."""
        context = copy.copy(self)
        context._handle = self._handle.new_context()
        context._turns, context._latest_inputs = {}, {}
        return context

    @property
    def cached_tokens(self) -> int:
        """A decoder's pass adds its tokens to this context's cache."""
        return self._handle.cached_tokens()

    def rewind(self, tokens: int = 0) -> None:
        """Keeps only the first tokens of the cache. With none, a new text starts."""
        with self._turn():
            self._handle.rewind(tokens)

    def _turn(self) -> threading.RLock:
        """A lock for each process, since a thread that holds one is not there after a fork."""
        process = os.getpid()
        return self._turns.get(process) or self._turns.setdefault(process, threading.RLock())

    def _borrow(
        self, inputs: Tensors, outputs: Tensors, stream: Any, ours: bool = False
    ) -> tuple[list[_native.Tensor], int]:
        """`ours` is for outputs that were made here, which may be written whatever they say."""
        if inputs.keys() != self.inputs.keys() or not outputs.keys() <= self.outputs.keys():
            raise BadInputError(
                f"the inputs are {list(self.inputs)}, and the outputs {list(self.outputs)}"
            )
        if stream is None and (exchanged := _native.exchange(self.gpu, inputs, outputs)):
            return exchanged
        on = choose_stream(stream, [*inputs.values(), *outputs.values()], self.gpu)
        tensors = [borrow(name, each, on, False) for name, each in inputs.items()]
        tensors += [borrow(name, each, on, not ours) for name, each in outputs.items()]
        return tensors, on.address

    @overload
    def run(self, inputs: Tensors, *, stream: Any = None, wait: bool = True) -> dict[str, Any]: ...
    @overload
    def run(
        self, inputs: Tensors, outputs: Tensors, *, stream: Any = None, wait: bool = True
    ) -> None: ...

    def run(
        self,
        inputs: Tensors,
        outputs: Tensors | None = None,
        *,
        stream: Any = None,
        wait: bool = True,
    ) -> dict[str, Any] | None:
        """One pass, between contiguous tensors on the engine's device.

        It fills `outputs`, or else returns new arrays of the first input's library. The default
        stream is the current one of PyTorch or CuPy, so their graphs capture the pass; any other
        first waits for what they have queued. With `wait=False`, or within a capture, the pass is
        only queued, and an index that is out of range is reported by the next pass that waits.
        """
        if not hasattr(inputs, "keys") or not (outputs is None or hasattr(outputs, "keys")):
            raise BadInputError(
                f"pass tensors by name, in a dict; the inputs are {list(self.inputs)}, "
                f"and the outputs {list(self.outputs)}"
            )
        if outputs is None:
            return self._run_into_new(inputs, stream, bool(wait))
        tensors, address = self._borrow(inputs, outputs, stream)
        with self._turn():
            self._handle.run(tensors, address, bool(wait))
            self._latest_inputs = {**inputs}
        return None

    def _run_into_new(self, inputs: Tensors, stream: Any, wait: bool) -> dict[str, Any]:
        like = next(iter(inputs.values()), None)
        with self._turn():
            shapes = self._greatest_shapes
            if self._shapes_vary:
                shapes = self._handle.set_shapes(self._borrow(inputs, {}, stream)[0])
            known = self._makers.get(type(like))
            if known is None or known[0] != shapes:
                known = shapes, self._output_makers(like, shapes)
                if _arrays.follows_our_stream(like):
                    self._makers[type(like)] = known
                else:
                    wait = True
            made = {name: make() for name, make in known[1].items()}
            tensors, address = self._borrow(inputs, made, stream, ours=True)
            waited = self._handle.run(tensors, address, wait or bool(self._counted))
            self._latest_inputs = {**inputs}
            for name in self._counted:
                if not waited:
                    raise BadInputError(
                        f"a capture cannot know the shape of {name}; pass `outputs`"
                    )
                made[name] = _arrays.cut(made[name], self.output_shape(name))
        return made

    def _output_makers(self, like: Any, shapes: list[_arrays.Shape]) -> dict[str, _arrays.Make]:
        return {
            name: _arrays.maker(like, self.gpu, shape, port.dtype)
            for (name, port), shape in zip(self.outputs.items(), shapes, strict=True)
        }

    def output_shape(self, name: str) -> tuple[int, ...]:
        """In the latest pass that waited. A counted output fills the start of its memory."""
        if name not in self.outputs:
            raise BadInputError(f"there is no output {name}; the outputs are {list(self.outputs)}")
        return self._handle.output_shape(list(self.outputs).index(name))

    def latency_us(self) -> float:
        """The median time of a pass on the latest inputs, with no copy in or out."""
        with self._turn():
            # A decoder holds its inputs, and to give them again would add them to its cache.
            latest = {} if self.past_tokens else self._latest_inputs
            return self._handle.latency_us(*(self._borrow(latest, {}, None) if latest else ([], 0)))
