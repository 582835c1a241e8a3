"""Asking for kernels, and for tuning."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypedDict

from . import _native
from ._sizes import Batches, Shapes, batch_texts, input_texts
from ._text import FilePath, encode, listed
from .answer import Answer
from .errors import BadInputError
from .jobs import Job

if TYPE_CHECKING:
    from typing_extensions import Unpack  # Python 3.10 has none.

Cache = Literal["warm", "cold"]


def version() -> str:
    """Of the library that is in use."""
    return _native.version()


def canonical(workload: str) -> str:
    """A workload's text as Hone prints it. Raises BadInputError if it is no workload."""
    return _native.canonical(encode(workload))


@dataclass(frozen=True)
class Device:
    name: str
    model: str
    compute_capability: int
    """0 for a CPU."""


class QueryOptions(TypedDict, total=False):
    """hone_query_options documents them."""

    device: str
    cache: Cache
    generated_only: bool
    deterministic_only: bool
    fresh_only: bool
    max_workspace_bytes: int | None
    allow_fallback: bool
    tune_on_miss: bool
    without_recipe: bool
    any_environment: bool


def _is_cold(cache: str) -> bool:
    if cache not in ("warm", "cold"):
        raise BadInputError(f'cache is "warm" or "cold", not {cache!r}')
    return cache == "cold"


def _checked_id(kind: str, number: int) -> int:
    if not isinstance(number, int) or not 0 <= number < 2**63:
        raise BadInputError(f"{number!r} is no {kind}'s number")
    return number


class Client:
    """Of a server, or of a database file, which it only reads. Any thread may use it.

    With neither: HONE_SERVER, else the user's own database. The token and the certificates default
    to those of HONE_TOKEN_FILE or HONE_TOKEN, and HONE_CA_FILE.
    """

    def __init__(
        self,
        server: str | None = None,
        *,
        database: FilePath | None = None,
        token: str | None = None,
        ca_file: FilePath | None = None,
    ) -> None:
        self._handle = _native.Client(*map(encode, (server, database, token, ca_file)))

    def query(self, workload: str, **options: "Unpack[QueryOptions]") -> Answer:
        """The best kernel that fits the options and this machine."""
        return self.query_all([workload], **options)[0]

    def query_all(
        self, workloads: Iterable[str], **options: "Unpack[QueryOptions]"
    ) -> list[Answer]:
        if unknown := options.keys() - QueryOptions.__optional_keys__:
            raise TypeError(f"a query has no option {', '.join(sorted(unknown))}")
        texts = list(map(encode, listed(workloads)))
        device, cold = encode(options.get("device")), _is_cold(options.get("cache", "warm"))
        cap = options.get("max_workspace_bytes")
        return list(map(Answer, self._handle.query(texts, device, cold, cap, options)))

    def fetch(self, record: int) -> Answer:
        """A record by its id, whether or not it is still best. An invalid one is a miss."""
        return Answer(self._handle.fetch(_checked_id("record", record)))

    def report_failure(self, record: int, message: str = "") -> None:
        """A worker tries the record again, and if it fails there too it is never served again."""
        self._handle.report_failure(_checked_id("record", record), encode(message))

    def devices(self) -> list[Device]:
        """Those that have had a worker, or have imported records."""
        return [
            Device(each["name"], each.get("model", ""), each.get("compute_capability", 0))
            for each in json.loads(self._handle.devices()).get("devices", ())
        ]

    def submit(
        self,
        model: FilePath | None = None,
        *,
        workloads: Iterable[str] = (),
        device: str = "",
        inputs: Mapping[str, Shapes] | None = None,
        batch: Batches = (),
        precision: str = "",
        precision_for: Mapping[str, str] | None = None,
        layout: str = "",
        time_s: float = 0,
        trials: int = 0,
        tuner: str = "",
        seed: int = 0,
        early_stop: int = 0,
        retune: bool = False,
        only: Iterable[str] = (),
        template: str = "",
        config: Mapping[str, int] | None = None,
        vendor: bool = True,
        cache: Cache = "warm",
    ) -> Job:
        """Queues a model file, or workloads, on the server. The options are `tunectl submit`'s."""
        batches = batch_texts(batch)
        spec = {
            "name": "workloads" if model is None else "",
            "workloads": listed(workloads),
            "device": device,
            "import_options": {
                "inputs": input_texts(inputs),
                "batches": [int(each) for each in batches if each.isdecimal()],
                "batch_ranges": [each for each in batches if not each.isdecimal()],
                "precision": precision,
                "precision_for": [f"{glob}={to}" for glob, to in (precision_for or {}).items()],
                "layout": layout,
            },
            "tuning": {
                "time_s": time_s,
                "trials": trials,
                "tuner": tuner,
                "seed": seed,
                "early_stop": early_stop,
                "retune": retune,
                "only": listed(only),
                "template_name": template,
                "config": " ".join(f"{knob}={value}" for knob, value in (config or {}).items()),
                "no_vendor": not vendor,
                "timing": {"cache": int(_is_cold(cache))},
            },
        }
        source = None if model is None else encode(model)
        return self.job(self._handle.submit(json.dumps(spec), source))

    def job(self, number: int) -> Job:
        return Job(self._handle, _checked_id("job", number))
