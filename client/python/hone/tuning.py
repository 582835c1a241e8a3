"""Tuning a model, with or without a server."""

import contextlib
import json
import os
import pty
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ._sizes import Batches, Shapes, batch_texts, input_texts
from ._text import FilePath
from .engine import _as_file
from .errors import UnavailableError, error_of
from .jobs import JobStatus, TaskStatus

_PREFIX = "tunectl: "


def _tunectl() -> str:
    """The wheel's; that of a build or a bundle; an installation's; or the one on the PATH."""
    parents = Path(__file__).absolute().parents
    folders = [str(parent / "bin") for parent in parents[:5:2]]
    found = shutil.which("tunectl", path=os.pathsep.join([*folders, *os.get_exec_path()]))
    if found is None:
        raise UnavailableError(
            "tuning needs tunectl, which is neither beside the package nor on the PATH"
        )
    return found


def _run(arguments: list[str], progress: bool) -> tuple[int, str, str]:
    """Its exit code, stdout and stderr. It draws a progress bar only for a terminal."""
    ours, theirs = pty.openpty() if progress and sys.stderr.isatty() else os.pipe()
    said = []
    with tempfile.TemporaryFile("w+") as results, open(ours, errors="replace", newline="") as notes:
        with open(theirs, "wb") as end:
            child = subprocess.Popen(
                arguments,
                stdin=subprocess.DEVNULL,
                stdout=results,
                stderr=end,
                env={"HONE_PYTHON": sys.executable, **os.environ},
            )
        with child:
            try:
                with contextlib.suppress(OSError):  # So ends a terminal's output.
                    for line in notes:
                        said.append(line)
                        if progress:
                            print(line, end="", file=sys.stderr, flush=True)
            except BaseException:
                child.terminate()  # It cancels its job, and keeps what was measured.
                raise
        results.seek(0)
        return child.returncode, results.read(), "".join(said)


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
    with _as_file(model) as path:
        code, results, said = _run(
            [_tunectl(), "submit", os.path.abspath(path), "--json", *flags], progress
        )
    if code != 0:
        raise error_of(code, said.rpartition(_PREFIX)[2].strip() or f"tunectl ended with {code}")
    job = json.loads(results)
    return JobStatus(
        job=int(job["job"]),
        **{name: job[name] for name in ("state", "message", "device", "elapsed_s", "new_trials")},
        progress=1,
        tasks=tuple(map(_task_status, job["tasks"])),
        skipped={each["node"]: each["reason"] for each in job["skipped"]},
        notices=tuple(job["notices"]),
    )
