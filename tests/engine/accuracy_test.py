"""Outputs against ONNX Runtime's, with no GPU."""

import json
import subprocess

import numpy as np
import onnxruntime
from support import BIN, ROOT, EngineTest

# isort: split
import models
from engine_cases import BOUNDS, relative_error
from int8_example import write_example

PROBE = BIN / "engine_probe"


class OnTheCpu(EngineTest):
    def test_small_architectures_and_every_form_of_layer_match(self):
        for make in [*models.ARCHITECTURES, models.layer_forms]:
            with self.subTest(make.__name__):
                self.assert_matches(make().write(self.folder / make.__name__), self.command, 1e-5)

    def test_every_operator_matches(self):
        for make in (models.operators, models.large_operators, models.large_indexing):
            self.assert_matches(make().write(self.folder / make.__name__), self.command, 1e-5)

    def test_layers_write_and_read_the_slices_of_a_concat(self):
        case = models.inception().write(self.folder)
        for layout in ("nhwc", "nchw"):
            printed = self.assert_matches(case, [*self.command, "--layout", layout, "--json"], 1e-5)
            steps = json.loads(printed)["steps"]
            self.assertNotIn("operator", [step["role"] for step in steps])
            workloads = " ".join(step.get("workload", "") for step in steps)
            self.assertEqual(workloads.count("output_pitch=48"), 3)
            self.assertEqual(workloads.count("input_pitch=48"), 1)

    def test_tasks_in_the_models_layout_need_no_conversion(self):
        case = models.residual_classifier().write(self.folder)
        printed = self.assert_matches(case, [*self.command, "--layout", "nchw", "--json"], 1e-5)
        roles = [step["role"] for step in json.loads(printed)["steps"]]
        self.assertEqual(roles, ["layer", "operator", "layer", "layer", "operator", "layer"])


class PlansForAGpu(EngineTest):
    """Plain loops stand in for the tuned layers. All else is what a GPU would be given."""

    def test_narrow_floats_match(self):
        runs = [(make, "fp16") for make in models.ARCHITECTURES] + [(models.yolo, "bf16")]
        for make, precision in runs:
            with self.subTest(make.__name__):
                case = make().write(self.folder / make.__name__)
                command = [PROBE, "--precision", precision]
                plan = self.assert_matches(case, command, BOUNDS[precision])
                self.assertIn(f"precision={precision}", plan)

    def test_models_from_the_quantiser_match_in_int8(self):
        for case in models.write_int8_cases(self.folder):
            with self.subTest(case.name):
                plan = self.assert_matches(case, [PROBE], BOUNDS["int8"])
                self.assertIn("precision=int8", plan)
                self.assertNotIn("precision=fp32", plan)

    def test_the_int8_example_clips_by_entropy_and_keeps_the_first_layer_in_float(self):
        case = write_example(self.folder)
        plan = self.assert_matches(case, [PROBE], BOUNDS["int8"])
        layers = [line for line in plan.splitlines() if line.startswith("layer")]
        self.assertEqual(["precision=int8" in line for line in layers], [False, True, True])

        def first_outputs(file):
            session = onnxruntime.InferenceSession(case / file)
            images = np.load(case / "samples.npy")
            return np.stack([session.run(None, {"image": each[None]})[0] for each in images])

        exact, rounded = first_outputs("float.onnx"), first_outputs("int8.onnx")
        self.assertLess(relative_error(rounded, exact), BOUNDS["int8"])
        self.assertLess(rounded.max(), 0.95 * exact.max())  # The least and greatest would keep it.

    def test_submit_would_tune_exactly_the_workloads_that_a_pass_asks_for(self):
        files = [make().write(self.folder / make.__name__) for make in models.ARCHITECTURES]
        for model in [ROOT / "examples/yolov3-tiny.onnx", *(case / "model.onnx" for case in files)]:
            flags = [model, "--precision", "fp16"]
            listed = subprocess.check_output([BIN / "tunectl", "tasks", *flags, "--json"])
            plan = subprocess.check_output([PROBE, *flags], text=True).splitlines()
            self.assertEqual(
                {line.split("\t")[2] for line in plan if line.startswith("layer")},
                {task["workload"] for task in json.loads(listed)["tasks"]},
            )

    def compile(self, architecture, *arguments):
        words = [PROBE, *arguments, "--compile", str(architecture)]
        done = subprocess.run(words, capture_output=True, text=True)
        if done.returncode != 0 and "libnvrtc" in done.stderr and not done.stderr.count("error"):
            self.skip("there is no NVRTC to compile the operators' kernels for a GPU")
        self.assertEqual(done.returncode, 0, done.stderr)
        return [line.split("\t")[0] for line in done.stdout.splitlines()]

    def test_every_operator_compiles_for_a_gpu(self):
        case = models.operators().write(self.folder)
        self.assertGreater(self.compile(90, case / "model.onnx").count("operator"), 60)
        case = models.large_operators().write(self.folder)
        self.assertGreater(len(self.compile(90, case / "model.onnx")), 10)
        case = models.large_indexing().write(self.folder)
        self.assertGreater(self.compile(75, case / "model.onnx").count("operator"), 30)

    def test_padding_resizing_and_joining_ride_in_other_kernels(self):
        roles = self.compile(75, ROOT / "examples/yolov3-tiny.onnx", "--precision", "fp16")
        counts = {role: roles.count(role) for role in roles}
        # Six poolings and the Resize; the input, and both outputs at once.
        self.assertEqual(counts, {"layer": 13, "operator": 7, "conversion": 2})

    def test_an_attention_splits_and_joins_its_heads_with_no_copy(self):
        roles = self.compile(90, models.bert().write(self.folder) / "model.onnx")
        self.assertEqual(roles, ["operator", *["layer"] * 5])
