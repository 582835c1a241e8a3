"""Asks the engine's compiler about a piece, tunes what it lacks, and builds it."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hone
from hone import _native
from hone._sizes import input_texts
from hone._text import encode

from .log import suggest_tuning
from .options import Options
from .pieces import Piece
from .tensors import bytes_of, memory_order, shape_of
from .translation import translate

Ranges = Mapping[Any, range]
"""For each of a piece's symbols."""


class _Borrowing(hone.Engine):  # type: ignore[misc]
    _borrows_weights = True


class _Source:
    def __init__(self, piece: Piece, ranges: Ranges, options: Options) -> None:
        sizes = {symbol: values[0] for symbol, values in ranges.items() if len(values) == 1}
        self.graph, self.options = translate(piece, sizes), options
        self.device = str(piece.device)
        self.precision = "fp32" if self.device == "cpu" else options.precision
        self.inputs = {}
        used = self.graph.used()
        for node in piece.inputs:
            shape = [shape_of(node, sizes)[axis] for axis in memory_order(node)]
            # An extent of 0 in the graph would be read as an unknown one.
            if node.name in used and {0, *ranges} & set(shape):
                self.inputs[node.name] = [ranges.get(size, size) for size in shape]

    @contextmanager
    def as_file(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="hone-") as folder:
            path = Path(folder, "graph.onnx")
            path.write_bytes(self.graph.to_bytes())
            yield path

    def review(self, path: Path, kind: str) -> list[list[str]]:
        """Nodes, each with a reason for the kind "blocker" and with a workload for "layer"."""
        texts = map(encode, (path, self.device, self.precision))
        shapes = list(map(encode, input_texts(self.inputs)))
        lines = _native.review(*texts, shapes, not self.options.freezing).splitlines()
        return [line.split("\t", 2)[1:] for line in lines if line.startswith(f"{kind}\t")]


def blockers_of(piece: Piece, options: Options) -> dict[Any, str]:
    """The nodes that cannot run at the traced sizes, and why."""
    ranges = {symbol: range(size, size + 1) for symbol, size in piece.traced_sizes().items()}
    source = _Source(piece, ranges, options)
    nodes = {node.name: node for node in piece.nodes}
    try:
        with source.as_file() as path:
            blockers = {name.split("/")[0]: why for name, why in source.review(path, "blocker")}
    except hone.BadInputError as error:
        return dict.fromkeys(piece.nodes, str(error))
    if blockers.keys() - nodes.keys():
        return dict.fromkeys(piece.nodes, next(iter(blockers.values())))
    return {nodes[name]: why for name, why in blockers.items()}


def _tune_missing(layers: list[list[str]], device: str, options: Options) -> None:
    if (client := options.client()) is not None:
        workloads = [workload.removeprefix("fusion:") for _, workload in layers]
        answers = client.query_all(
            workloads, device=device, allow_fallback=True, without_recipe=True
        )
        device = answers[0].device  # A server knows it by its name.
        # With not even a fallback, no template takes it, and a search would find nothing.
        layers = [layer for layer, each in zip(layers, answers, strict=True) if each.unmeasured]
    if layers:
        listing = "".join(f"{workload} @ {node}\n" for node, workload in layers).encode()
        limits = {"trials": options.trials, "time_s": options.time_s}
        hone.tune(
            listing, device=device, server=options.server, database=options.database, **limits
        )


def build_engine(piece: Piece, ranges: Ranges, weights: Sequence[Any], options: Options) -> Any:
    """Raises BadInputError or Unsupported if the piece cannot run so."""
    source = _Source(piece, ranges, options)
    with source.as_file() as path:
        if options.tune and (layers := source.review(path, "layer")):
            _tune_missing(layers, source.device, options)
        for node, tensor in zip(piece.weights, weights, strict=True) if options.freezing else ():
            path.with_name(node.name).write_bytes(bytes_of(tensor.permute(memory_order(node))))
        engine = (hone.Engine if options.freezing else _Borrowing)(
            path,
            device=source.device,
            precision=source.precision,
            inputs=source.inputs,
            server=options.server,
            database=options.database,
        )
    if engine.fallback_layers and not options.tune:
        suggest_tuning()
    return engine
