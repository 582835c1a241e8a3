"""A model gives the same with its fusions as without."""

import subprocess

import numpy as np
from model_case import ModelCase, reference
from support import BIN, ROOT

# isort: split
import fusion_models
import models
from engine_cases import BOUNDS, relative_error

EVERY_FUSION = [BIN / "engine_probe", "--fusions", "="]


class WithPlainLayers(ModelCase):
    def plan_of(self, make, precision="fp32"):
        case = make().write(self.folder / make.__name__)
        bound = 1e-5 if precision == "fp32" else BOUNDS[precision]
        return self.assert_matches(case, [*EVERY_FUSION, "--precision", precision], bound)

    def test_poolings_are_fused_where_that_changes_nothing(self):
        plan = self.plan_of(fusion_models.poolings)
        self.assertEqual((plan.count("pool=max"), plan.count("pool=average")), (7, 4))

    def test_only_repeated_pixels_are_fused_as_upsampling(self):
        self.assertEqual(self.plan_of(fusion_models.upsamplings).count("upsample="), 2)

    def test_mobile_blocks_take_one_launch_for_each_pair(self):
        plan = self.plan_of(fusion_models.mobile_blocks, "fp16")
        self.assertEqual((plan.count("separable_conv2d"), plan.count("squeeze_excite")), (2, 3))
        self.assertEqual({line.split("\t")[0] for line in plan.splitlines()}, {"layer"})

    def test_a_shortcut_is_fused_only_where_nothing_lies_between_it_and_the_sum(self):
        self.assertEqual(self.plan_of(fusion_models.shortcuts).count("shortcut_conv2d"), 4)

    def test_a_tensor_that_others_read_is_still_stored(self):
        plan = self.plan_of(fusion_models.shared_tensors)
        self.assertNotRegex(plan, "separable_conv2d|squeeze_excite")
        self.assertIn("unpooled_pitch=16", plan)

    def test_no_kernel_has_two_operands_in_one_concat(self):
        self.plan_of(fusion_models.joined_with_their_sources, "fp16")

    def test_small_architectures_match(self):
        for make in models.ARCHITECTURES:
            with self.subTest(make.__name__):
                self.plan_of(make, "fp16")

    def test_yolo_is_left_with_its_layers_alone(self):
        words = [*EVERY_FUSION, ROOT / "examples/yolov3-tiny.onnx", "--precision", "fp16"]
        plan = subprocess.check_output(words, text=True).splitlines()
        self.assertEqual([line.split("\t")[0] for line in plan], ["layer"] * 13)

    def test_a_range_of_batches_takes_them_too(self):
        model = fusion_models.mobile_blocks("n").model()
        data = {"image": np.random.RandomState(0).rand(3, 3, 14, 14).astype("float32")}
        words = [*EVERY_FUSION, *self.arguments(model, data), "--input", "image=1..5x3x14x14"]
        plan = subprocess.check_output(words, text=True, cwd=self.folder)
        self.assertEqual(plan.count("squeeze_excite"), 3)
        [written] = (self.folder / "out").iterdir()
        self.assertLess(relative_error(np.load(written), reference(model, data)[0]), 1e-5)
