"""Chooses the engine for a call of a piece, and builds it at its first use."""

import threading
import weakref
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hone import BadInputError

from .engines import Ranges, build_engine
from .log import log
from .options import Options
from .passes import Lender, Pass
from .pieces import Piece
from .state import Snapshot, places_of_state
from .tensors import Sizes
from .translation import varying_symbols
from .writer import Unsupported

_MOST_ENGINES = 32
_MOST_KNOWN_SIZES = 4096
_FIRST_RANGE = range(2, 9)  # PyTorch traces 0 and 1 by themselves.

Function = Callable[[Sequence[Any], Sequence[Any]], Sequence[Any]]


def _range_with(size: int) -> range:
    top = 1 << (size - 1).bit_length()
    return _FIRST_RANGE if size in _FIRST_RANGE else range(top // 2 + 1, top + 1)


@dataclass
class _Engines:
    """For one set of frozen weights, or for all that are lent."""

    options: Options
    state: Snapshot
    watchers: list[Any]
    by_ranges: dict[tuple[range, ...], Lender | str] = field(default_factory=dict)
    """Or why there is none."""
    by_sizes: dict[tuple[int, ...], Function] = field(default_factory=dict)


class PieceCall:
    def __init__(self, piece: Piece, options: Options, replaceable: Container[Any]) -> None:
        """The `replaceable` weights are arguments of Dynamo's graph, so others may come."""
        self._piece, self._options, self._replaceable = piece, options, replaceable
        self._watched: list[int] = []
        """The places of the weights that tell one module from another."""
        self._varying = varying_symbols(piece)
        self._engines: dict[tuple[int, ...], _Engines] = {}
        self._building = threading.Lock()
        self._has_warned = False

    def run(
        self, sizes: tuple[int, ...], weights: Sequence[Any], inputs: Sequence[Any]
    ) -> Sequence[Any]:
        engines = self._engines.get(self._owner_of(weights))
        if (
            engines is not None
            and (function := engines.by_sizes.get(sizes)) is not None
            and engines.state.holds(weights)
        ):
            return function(weights, inputs)
        with self._building:
            engines = self._engines_for(weights)
            if len(engines.by_sizes) == _MOST_KNOWN_SIZES:
                engines.by_sizes.clear()
            values = dict(zip(self._piece.symbols, sizes, strict=True))
            engines.by_sizes[sizes], results = self._first_call(engines, values, weights, inputs)
        return results

    def _owner_of(self, weights: Sequence[Any]) -> tuple[int, ...]:
        return tuple(map(id, map(weights.__getitem__, self._watched)))

    def _engines_for(self, weights: Sequence[Any]) -> _Engines:
        state = []
        if self._options.freezing:
            state = places_of_state(self._piece, weights)
            numbered = enumerate(self._piece.weights)
            self._watched = [i for i, x in numbered if x in self._replaceable and i not in state]
        owner = self._owner_of(weights)
        if owner not in self._engines:
            watchers = [
                weakref.ref(weights[i], lambda _: self._engines.pop(owner, None))
                for i in self._watched
            ]
            self._engines[owner] = _Engines(self._options, Snapshot(weights, state), watchers)
        if not self._engines[owner].state.holds(weights):
            log.warning(
                "hone: some weights are not frozen, as a buffer that is used with them changes, "
                "or was made in inference mode"
            )
            lending, watchers = (
                replace(self._options, freezing=False),
                self._engines[owner].watchers,
            )
            self._engines[owner] = _Engines(lending, Snapshot(weights, []), watchers)
        return self._engines[owner]

    def _first_call(
        self, engines: _Engines, sizes: Sizes, weights: Sequence[Any], inputs: Sequence[Any]
    ) -> tuple[Function, Sequence[Any]]:
        """On an engine for ranges of sizes, else on one for these alone, else in PyTorch."""
        exact = {symbol: range(size, size + 1) for symbol, size in sizes.items()}
        varying = (x for x in self._varying if sizes[x] >= _FIRST_RANGE[0])
        for ranges in ({**exact, **{x: _range_with(sizes[x]) for x in varying}}, exact):
            found = self._engine_for(engines, ranges, weights)
            if isinstance(found, Lender):
                try:
                    function = Pass(found, self._piece, sizes)
                    return function, function(weights, inputs)
                except BadInputError as error:
                    found = str(error)
            log.debug("hone: there is no engine for %s: %s", ranges, found)
        if not self._has_warned:
            log.warning("hone: PyTorch runs %d operators (%s)", len(self._piece.nodes), found)
            self._has_warned = True
        plain = self._piece.for_pytorch(sizes)
        return plain, plain(weights, inputs)

    def _engine_for(
        self, engines: _Engines, ranges: Ranges, weights: Sequence[Any]
    ) -> Lender | str:
        key = tuple(ranges.values())
        if key not in engines.by_ranges:
            if len(engines.by_ranges) == _MOST_ENGINES:
                return f"their sizes have needed {_MOST_ENGINES} engines already"
            try:
                engine = build_engine(self._piece, ranges, weights, engines.options)
                engines.by_ranges[key] = Lender(engine, self._piece, self._replaceable)
            except (BadInputError, Unsupported) as error:
                engines.by_ranges[key] = str(error)
        return engines.by_ranges[key]
