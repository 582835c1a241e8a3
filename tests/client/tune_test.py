"""hone.tune, with no server."""

import io
import os
import shutil
from contextlib import redirect_stderr
from unittest import mock

import hone
from support import ClientSandbox


class Terminal(io.StringIO):
    """Makes the file `mark` when it is first written to."""

    def __init__(self, mark):
        super().__init__()
        self.mark = mark

    def isatty(self):
        return True

    def write(self, text):
        self.mark.touch()
        return super().write(text)


class Tuning(ClientSandbox):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, {**self.environment, "TERM": "xterm"}))
        self.terminal = Terminal(self.home / "shown")
        self.options = {
            "device": "cpu",
            "database": self.home / "new.db",
            "inputs": {"input": (3, 2)},
        }

    def hold_kernels_until_something_is_shown(self):
        """A job that ends before the first redraw has no bar."""
        real = shutil.which(os.environ.get("CXX", "c++"))
        self.use_compiler(
            "#!/bin/sh\n"
            "for _ in $(seq 300); do\n"
            f'  if [ "$1" != -O3 ] || [ -e {self.terminal.mark} ]; then break; fi\n'
            "  sleep 0.1\n"
            "done\n"
            f'exec {real} "$@"\n'
        )
        os.environ["CXX"] = self.environment["CXX"]

    def test_an_engine_finds_what_was_tuned_and_a_terminal_shows_a_bar(self):
        model = self.write_row_sums().read_bytes()
        self.hold_kernels_until_something_is_shown()
        with redirect_stderr(self.terminal) as shown:
            status = hone.tune(model, trials=2, **self.options)
        (task,) = status.tasks
        record = hone.Client(database=self.home / "new.db").query(task.workload, device="cpu")
        self.assertEqual(
            (status.state, task.record, task.nodes), ("done", record.record, ("scores",))
        )
        self.assertEqual(hone.Engine(model, **self.options).fallback_layers, 0)
        self.assertIn("\033[K", shown.getvalue())

    def test_bad_input_is_refused_with_its_cause_and_prints_nothing_if_told_so(self):
        with (
            redirect_stderr(self.terminal) as shown,
            self.assertRaisesRegex(hone.BadInputError, "fp8"),
        ):
            hone.tune(self.write_row_sums(), precision="fp8", progress=False, **self.options)
        self.assertEqual(shown.getvalue(), "")
