"""hone.tune, with no server."""

import io
import os
from contextlib import redirect_stderr
from unittest import mock

import hone
from support import ClientSandbox


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Tuning(ClientSandbox):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, {**self.environment, "TERM": "xterm"}))
        self.options = {
            "device": "cpu",
            "database": self.home / "new.db",
            "inputs": {"input": (3, 2)},
        }

    def test_an_engine_finds_what_was_tuned_and_a_terminal_shows_a_bar(self):
        model = self.write_row_sums().read_bytes()
        with redirect_stderr(Terminal()) as shown:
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
            redirect_stderr(Terminal()) as shown,
            self.assertRaisesRegex(hone.BadInputError, "fp8"),
        ):
            hone.tune(self.write_row_sums(), precision="fp8", progress=False, **self.options)
        self.assertEqual(shown.getvalue(), "")
