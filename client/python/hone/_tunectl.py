"""Running `tunectl submit`, which starts a server and a worker if it has to."""

import contextlib
import json
import os
import pty
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from ._text import FilePath
from .errors import UnavailableError, error_of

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


def submit(source: FilePath, flags: list[str], progress: bool) -> Any:
    """The job's JSON."""
    command = [_tunectl(), "submit", os.path.abspath(source), "--json", *flags]
    code, results, said = _run(command, progress)
    if code != 0:
        raise error_of(code, said.rpartition(_PREFIX)[2].strip() or f"tunectl ended with {code}")
    return json.loads(results)
