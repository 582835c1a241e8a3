"""What the backend's tests share. They use a GPU if PyTorch has one."""

import logging
import sys
import tempfile
import unittest
from pathlib import Path

import torch

sys.path.append(str(Path(__file__).resolve().parents[3] / "bench"))
from torch_models import layers_in_pytorch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
torch.backends.cudnn.allow_tf32 = False


def random(*shape):
    return torch.randn(shape, device=DEVICE)


def integers(end, *shape):
    return torch.randint(end, shape, device=DEVICE)


class Lines(logging.Handler):
    def __init__(self):
        super().__init__()
        self.lines = []

    def emit(self, record):
        if "no tuned kernel" not in record.getMessage():
            self.lines.append(record.getMessage())


class BackendCase(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)
        torch.compiler.reset()
        self.enterContext(torch.no_grad())
        self.database = Path(self.enterContext(tempfile.TemporaryDirectory()), "hone.db")
        self.database.touch()
        handler, log = Lines(), logging.getLogger("hone.torch")
        log.addHandler(handler)
        log.setLevel(logging.DEBUG)
        self.addCleanup(log.removeHandler, handler)
        self.said = handler.lines

    def compile(self, function, dynamic=False, **options):
        options = {"database": self.database, **options}
        return torch.compile(
            function, backend="hone", fullgraph=True, dynamic=dynamic, options=options
        )

    def assert_same(self, results, expected, tolerance=1e-4):
        torch.testing.assert_close(
            results, expected, rtol=tolerance, atol=tolerance, equal_nan=True
        )

    def assert_taken(self, compiled, function, *arguments, tolerance=1e-4, **keywords):
        """It gives what eager PyTorch does, and nothing was left to that."""
        self.assert_same(
            compiled(*arguments, **keywords), function(*arguments, **keywords), tolerance
        )
        self.assertEqual(self.said, [])
        self.assertEqual(layers_in_pytorch(lambda: compiled(*arguments, **keywords)), set())

    def check(self, function, *arguments, **keywords):
        self.assert_taken(self.compile(function), function, *arguments, **keywords)
