"""The commands that pip installs. Each becomes the program of its name in this package."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def _become(name: str) -> NoReturn:
    program = str(Path(__file__).with_name("bin") / name)
    os.environ.setdefault("HONE_PYTHON", sys.executable)
    # Python ignores these, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])


def tunectl() -> NoReturn:
    _become("tunectl")


def server() -> NoReturn:
    _become("hone-server")


def worker() -> NoReturn:
    _become("hone-worker")
