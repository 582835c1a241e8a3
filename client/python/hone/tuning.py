"""Tuning a model, with or without a server."""

import os
from collections.abc import Mapping
from typing import Any

from ._sizes import Batches, Shapes, batch_texts, input_texts
from ._text import FilePath
from ._tunectl import submit
from .engine import _as_file
from .jobs import JobStatus, TaskStatus


def _task_status(task: dict[str, Any]) -> TaskStatus:
    best = task.get("best", {})
    facts = task["state"], task["message"], best.get("record"), best.get("latency_us")
    return TaskStatus(task["workload"], tuple(task["nodes"]), *facts)


def tune(
    model: FilePath | bytes,
    *,
    device: str | None = None,
    precision: str | None = None,
    precision_for: Mapping[str, str] | None = None,
    layout: str | None = None,
    batch: Batches | None = None,
    inputs: Mapping[str, Shapes] | None = None,
    time_s: float = 0,
    trials: int = 0,
    retune: bool = False,
    vendor: bool = True,
    fusions: bool = True,
    server: str | None = None,
    database: FilePath | None = None,
    progress: bool = True,
) -> JobStatus:
    """Does what `tunectl submit` does, so that an Engine with the same options finds its kernels.

    Progress goes to `sys.stderr`. Raises HoneError if the job fails.
    """
    values = {
        **{"device": device, "precision": precision, "layout": layout},
        **{"batch": ",".join(batch_texts(batch)), "trials": trials},
        **{
            "time": time_s and f"{time_s * 1000:.0f}ms",
            "server": server,
            "db": database and os.fspath(database),
        },
    }
    flags = [f"--{name}={value}" for name, value in values.items() if value]
    flags += [f"--input={text}" for text in input_texts(inputs)]
    flags += [f"--precision-for={glob}={each}" for glob, each in (precision_for or {}).items()]
    flags += ["--retune"] * bool(retune) + ["--no-vendor"] * (not vendor)
    flags += ["--no-fusions"] * (not fusions)
    with _as_file(model) as path:
        job = submit(path, flags, progress)
    return JobStatus(
        job=int(job["job"]),
        **{name: job[name] for name in ("state", "message", "device", "elapsed_s", "new_trials")},
        progress=1,
        tasks=tuple(map(_task_status, job["tasks"])),
        skipped={each["node"]: each["reason"] for each in job["skipped"]},
        notices=tuple(job["notices"]),
    )
