"""What `torch.compile(options=...)` may say."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any

import torch._inductor.config
from hone import BadInputError, Client

_PRECISIONS = (None, "fp32", "tf32", "fp16", "bf16")


@dataclasses.dataclass(frozen=True)
class Options:
    freezing: bool = False
    tune: bool = False
    trials: int = 0
    time_s: float = 0
    precision: str | None = None
    server: str | None = None
    database: str | os.PathLike[str] | None = None

    def client(self) -> Any:
        """None for a database that tuning has yet to make."""
        if self.tune and self.database is not None and not os.path.exists(self.database):
            return None
        return Client(self.server, database=self.database)


def read_options(given: Mapping[str, Any]) -> Options:
    known = [field.name for field in dataclasses.fields(Options)]
    if unknown := given.keys() - known:
        raise BadInputError(f"Hone has no option {min(unknown)}; it has {', '.join(known)}")
    options = Options(**{"freezing": torch._inductor.config.freezing, **given})
    for name in ("freezing", "tune"):
        if (value := getattr(options, name)) not in (False, True):
            raise BadInputError(f"{name} is True or False, not {value!r}")
    if options.precision not in _PRECISIONS:
        raise BadInputError(f"precision is one of {_PRECISIONS}, not {options.precision!r}")
    options.client()  # A wrong database is the user's to mend, and no reason to leave work undone.
    return options
