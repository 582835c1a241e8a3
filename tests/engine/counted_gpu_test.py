"""The cases of counted_test.py and boxes_test.py, on a GPU."""

import importlib.util

import boxes_test
import counted_test
from support import BIN

# isort: split
from engine_cases import has_gpu


class NeedsAGpu:
    device = "cuda"

    def setUp(self):
        if not has_gpu(BIN / "tunectl"):
            self.skip("there is no GPU to run whole models on")
        if importlib.util.find_spec("torch") is None:
            self.skip("there is no PyTorch to hold tensors on the GPU")
        super().setUp()


class Counted(NeedsAGpu, counted_test.Counted):
    def results(self, engine, data):
        import torch

        inputs = {name: torch.from_numpy(each).cuda() for name, each in data.items()}
        return [each.cpu().numpy() for each in engine.run(inputs).values()]


class BoxesExample(NeedsAGpu, boxes_test.BoxesExample):
    pass
