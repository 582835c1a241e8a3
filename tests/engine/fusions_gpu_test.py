"""A tuned model gives the same with the fusions that it takes."""

import json

from support import BIN, EngineTest

# isort: split
import fusion_models
import models
from engine_cases import BOUNDS, has_gpu


class OnAGpu(EngineTest):
    device = "cuda"

    def test_tuned_models_take_fusions_and_match(self):
        if not has_gpu(BIN / "tunectl"):
            self.skip("there is no GPU to tune fusions on")
        for make in [*fusion_models.ALL, models.yolo]:
            with self.subTest(make.__name__):
                command = [
                    *self.command,
                    "--precision",
                    "fp16",
                    "--tune",
                    "--no-vendor",
                    "--trials",
                    "3",
                    "--json",
                ]
                case = make().write(self.folder / make.__name__)
                result = json.loads(self.assert_matches(case, command, BOUNDS["fp16"]))
                self.assertIn("conv2d_fused", str(result["steps"]))
                self.assertGreater(result["predicted_us"], 0)
