"""Right values at the edges: of types, of NaN, of attributes and of sizes."""

import math
import subprocess

import numpy as np
import onnx
from model_case import ModelCase, reference
from onnx import TensorProto, helper
from support import BIN

# isort: split
import models

NAN, INF = np.nan, np.inf


class Values(ModelCase):
    def check(self, cases, opset=20, *flags):
        """Each case is a function of a net and its input, the input, and the wanted output."""
        net, data = models.Net(opset), {}
        for number, (make, x, _) in enumerate(cases):
            data[f"x{number}"] = x = np.asarray(x, getattr(x, "dtype", "float32"))
            net.give(make(net, net.input(f"x{number}", *x.shape, dtype=x.dtype.name)))
        got = self.outputs(net.model(), data, *flags)
        for number, (ours, (_, _, wanted)) in enumerate(zip(got, cases, strict=True)):
            wanted = np.asarray(wanted, ours.dtype)
            np.testing.assert_array_equal(ours, wanted, f"case {number}", strict=True)

    def test_a_value_between_two_nodes_has_its_declared_type(self):
        def wide(net, x):
            return net.Cast(x, to=TensorProto.FLOAT)

        def half(net, x):
            return net.Cast(x, to=TensorProto.FLOAT16)

        self.check(
            [
                (lambda n, x: wide(n, n.Add(x, x)), np.uint8([200, 3]), [144, 6]),
                (lambda n, x: wide(n, n.Neg(x)), np.int8([-128, 3]), [-128, -3]),
                (lambda n, x: n.Less(n.Sub(x, np.uint32(1)), x), np.uint32([0, 1]), [0, 1]),
                (lambda n, x: n.Greater(n.Add(x, x), x), np.int32([2**30, 1]), [0, 1]),
                (lambda n, x: n.Div(n.Mul(x, x), x), np.float16([300, 3]), [INF, 3]),
                (lambda n, x: n.Cast(x, to=TensorProto.BOOL), [0.5, -0.0, NAN], [1, 0, 1]),
                (lambda n, x: n.Cast(x, to=TensorProto.BOOL), np.int64([2**40, 0]), [1, 0]),
                (lambda n, x: n.Pow(x, 39), np.int64([3, -1]), [3**39, -1]),
                (lambda n, x: n.ReduceSum(x), np.int64([2**60, 1]), [2**60 + 1]),
                (
                    lambda n, x: n.Mul(x, wide(n, half(n, [2049, 1e6, 1e-8]))),
                    [1, 1, 1],
                    [2048, INF, 0],
                ),
            ]
        )

    def test_nan_passes_through_what_picks_a_value(self):
        row, image = [1, NAN, 2], [[[1, NAN, 2, 3]]]
        self.check(
            [
                (lambda n, x: n.Max(0.0, x), row, row),
                (lambda n, x: n.Min(5.0, x), row, row),
                (lambda n, x: n.Clip(x, 0.0, 6.0), row, row),
                (lambda n, x: n.Sign(x), row, [1, NAN, 1]),
                (lambda n, x: n.ReduceMax(x), row, [NAN]),
                (lambda n, x: n.ReduceMin(x), row, [NAN]),
                (lambda n, x: n.ArgMax(x), row, [1]),
                (lambda n, x: n.MaxPool(x, kernel_shape=[2]), image, [[[NAN, NAN, 3]]]),
                (lambda n, x: n.GlobalMaxPool(x), image, [[[NAN]]]),
                (lambda n, x: n.Relu(n.MatMul(x, [[1.0]])), [[-1], [NAN]], [[0], [NAN]]),
            ]
        )

    def test_a_reduction_of_nothing_gives_its_identity(self):
        nothing = np.zeros((2, 0), "float32")
        self.check(
            [
                (lambda n, x: n.ReduceSum(x, [1]), nothing, [[0], [0]]),
                (lambda n, x: n.ReduceProd(x, [1]), nothing, [[1], [1]]),
                (lambda n, x: n.ReduceMax(x, [1]), nothing, [[-INF], [-INF]]),
                (lambda n, x: n.ReduceMin(x, [1]), nothing.astype("int8"), [[127], [127]]),
                (lambda n, x: n.Softmax(x), nothing, nothing),
                (lambda n, x: n.MatMul(np.ones((3, 2)), x), nothing, np.zeros((3, 0))),
            ]
        )

    def test_attributes_are_honoured(self):
        def resized(size, roi="", **attributes):
            return lambda n, x: n.Resize(x, roi, "", [size], **attributes)

        def averaged(**attributes):
            return lambda n, x: n.AveragePool(x, ceil_mode=1, count_include_pad=1, **attributes)

        crop = {"mode": "linear", "coordinate_transformation_mode": "tf_crop_and_resize"}
        self.check(
            [
                (resized(6, nearest_mode="round_prefer_ceil"), range(20), [1, 5, 8, 11, 15, 18]),
                (resized(5, [0.25, 0.75], **crop), range(5), [1, 1.5, 2, 2.5, 3]),
                (resized(3, [0.5, 1.5], extrapolation_value=9.0, **crop), range(5), [2, 4, 9]),
                (averaged(kernel_shape=[2], strides=[2]), [[[2, 2, 2]]], [[[2, 2]]]),
                (averaged(kernel_shape=[2], strides=[2], dilations=[2]), [[[2] * 4]], [[[2, 1]]]),
                (
                    lambda n, x: n.Flatten(n.SpaceToDepth(x, blocksize=2, mode="CRD")),
                    np.arange(8, dtype="float32").reshape(1, 2, 2, 2),
                    [range(8)],
                ),
            ],
            28,
        )

    def test_any_other_attribute_is_refused_by_name_even_where_its_node_is_fused_or_folded(self):
        for make, cause in {
            lambda n, x: n.Relu(x, slope=0.1): 'Relu "Relu_0".*attribute "slope"',
            lambda n, x: n.Relu(n.MatMul(x, np.eye(2)), slope=0.1): '"Relu_1".*"slope"',
            lambda n, x: n.Add(x, n.Neg(1.0, twice=1)): '"Neg_0".*"twice"',
            lambda n, x: n.LeakyRelu(x, alpha=1): '"alpha" is not of the type',
            lambda n, x: n.Gelu(x, approximate="sigmoid"): "approximate is sigmoid.*none, tanh",
            lambda n, x: n.LayerNormalization(x, [1.0, 1], stash_type=16): "stash_type is 16",
            lambda n, x: n.BatchNormalization(x, *np.ones((4, 2)), results=5)[0]: "training mode",
        }.items():
            net = models.Net()
            net.give(make(net, net.input("x", 2, 2)))
            self.assertRegex(self.refusal(net.model(), {"x": np.ones((2, 2), "float32")}), cause)

    def test_a_constant_may_be_nan(self):
        nan = helper.make_tensor("value", TensorProto.FLOAT, [1], [NAN])
        self.check(
            [
                (lambda n, x: n.Add(x, n.Constant(value_floats=[NAN, 1.0])), [1, 1], [NAN, 2]),
                (lambda n, x: n.ConstantOfShape(n.Shape(x), value=nan), [1, 1], [NAN, NAN]),
            ]
        )

    def test_a_mask_of_float32s_least_value_gives_no_nan_in_16_bits(self):
        net = models.Net()
        x, mask = net.input("x", 4, 8), net.input("mask", 4, 4)
        net.give(net.Softmax(net.Add(net.MatMul(x, net.Transpose(x)), mask)))
        hidden = np.tril(np.full((4, 4), np.finfo("float32").min))
        words = self.arguments(net.model(), {"x": np.zeros((4, 8), "float32"), "mask": hidden})
        for precision in ("fp16", "bf16"):
            command = [BIN / "engine_probe", *words, "--precision", precision]
            subprocess.run(command, check=True, cwd=self.folder, capture_output=True)
            got = np.load(self.folder / "out/Softmax_3.npy")
            self.assertEqual(got[2:].tolist(), [[0, 0, 0, 1], [0.25] * 4])

    def test_a_mask_gives_no_nan_in_fp16_wherever_it_stands(self):
        net, row = models.Net(), np.full(64, -1e9, "float32")
        x, mask, keep = net.input("x", 4, 8), net.input("mask", 4, 64), net.input("keep", 4, 64)
        weights = net.constant(net.weights(8, 64))
        net.give(
            net.Softmax(net.Add(net.MatMul(x, weights), row)),
            net.Softmax(net.Add(net.MatMul(x, weights), net.Mul(np.ones(64), np.float32(-1e9)))),
            *(net.Softmax(net.Gemm(x, weights, c)) for c in (mask, row, np.tile(row, (4, 1)))),
            net.Mul(net.Add(net.MatMul(x, weights), mask), keep),
        )
        data = {"x": np.ones((4, 8), "float32"), "mask": np.tile(row, (4, 1))}
        data["keep"] = np.zeros((4, 64), "float32")
        command = [BIN / "engine_probe", *self.arguments(net.model(), data), "--precision", "fp16"]
        subprocess.run(command, check=True, cwd=self.folder, capture_output=True)
        got = [np.load(self.folder / f"out/{name}.npy") for name in net.outputs]
        self.assert_same(got, reference(net.model(), data))

    def test_a_product_of_constants_may_be_a_layers_weights_or_any_of_its_parameters(self):
        net = models.Net()
        x, image = net.input("x", 4, 8), net.input("image", 1, 2, 5, 5)

        def product(*shape):
            rows = net.MatMul(net.weights(1, 3), net.weights(3, math.prod(shape)))
            return net.Reshape(rows, np.array(shape))

        def convolved(*bias):
            return net.Conv(image, net.weights(4, 2, 3, 3), *bias)

        net.give(
            net.MatMul(x, net.Add(net.weights(8, 6), product(8, 6))),
            net.Gemm(x, net.weights(8, 6), product(6)),
            net.Add(net.Mul(net.MatMul(x, net.weights(8, 6)), product(6)), product(6)),
            net.Conv(image, product(4, 2, 3, 3)),
            convolved(product(4)),
            net.BatchNormalization(convolved(), *(net.Exp(product(4)) for _ in range(4))),
            net.LayerNormalization(x, product(8), product(8)),
            net.Mul(net.LayerNormalization(x, net.weights(8)), product(8)),
        )
        data = {"x": net.weights(4, 8), "image": net.weights(1, 2, 5, 5)}
        data = {name: values.astype("float32") for name, values in data.items()}
        self.assert_same(self.outputs(net.model(), data), reference(net.model(), data))

    def test_a_transposed_convolution_whose_padding_would_be_negative_is_refused(self):
        net = models.Net()
        x, same = net.input("x", 1, 2, 3, 3), {"auto_pad": "SAME_LOWER", "strides": [3, 3]}
        net.give(net.ConvTranspose(x, net.weights(2, 2, 1, 1), **same))
        data = {"x": np.ones((1, 2, 3, 3), "float32")}
        self.assertIn("negative padding", self.refusal(net.model(), data))

    def test_a_fused_bias_that_fp16_cannot_hold_is_refused(self):
        net = models.Net()
        net.give(net.Softmax(net.Gemm(net.input("x", 4, 8), net.weights(8, 64), np.full(64, -1e9))))
        words = self.arguments(net.model(), {"x": np.ones((4, 8), "float32")})
        onnx.save(net.model(), self.folder / words[0], save_as_external_data=True, size_threshold=0)
        command = [BIN / "engine_probe", *words, "--precision", "fp16"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertIn("which fp16 cannot hold", done.stderr)

    def test_huge_constants_round_and_overflow_where_the_graph_has_them(self):
        net, magic, huge = models.Net(), np.full(300, 12582912.0), np.float32(2.0**127)
        x, weights = net.input("x", 4, 8), net.constant(4 * net.weights(8, 300, terms=8))
        net.give(
            net.Sub(net.Add(net.MatMul(x, weights), magic), magic),
            net.Div(net.Mul(net.Relu(net.MatMul(x, weights)), huge), huge),
        )
        data = {"x": np.eye(4, 8, dtype="float32")}
        self.assert_same(self.outputs(net.model(), data), reference(net.model(), data))


class Files(ModelCase):
    def setUp(self):
        super().setUp()
        net = models.Net()
        self.model, self.x = net.give(net.Neg(net.input("x", 2))).model(), np.float32([1, 2])

    def test_writing_the_outputs_times_nothing_unless_that_is_asked_for(self):
        words = self.arguments(self.model, {"x": self.x})
        self.assertNotIn("A pass", self.run_model(*words).stdout)
        self.assertIn("A pass", self.run_model(*words, "--profile").stdout)
        self.assertGreater(self.ask(*words)["latency_us"], 0)

    def test_an_output_replaces_neither_another_kind_of_file_nor_an_input(self):
        (self.folder / "out").mkdir()
        target = self.folder / "out/Neg_0.npy"
        target.write_text("my notes")
        self.assertIn("Neg_0.npy", self.refusal(self.model, {"x": self.x}))
        self.assertEqual(target.read_text(), "my notes")
        np.save(target, self.x)
        self.assertIn("is an input", self.refusal(self.model, {}, "--data", f"x={target}"))
        self.assertEqual(np.load(target).tolist(), [1, 2])

    def test_an_archive_and_float64_are_named(self):
        np.savez(self.folder / "all.npz", x=self.x)
        self.assertIn(".npz", self.refusal(self.model, {}, "--data", "x=all.npz").split("npz:")[1])
        doubles = {"x": np.zeros(2)}
        self.model.graph.input[0].type.tensor_type.elem_type = TensorProto.INT64
        self.assertRegex(self.refusal(self.model, doubles), r'float64.*astype\("int64"\)')
        self.model.graph.input[0].type.tensor_type.elem_type = TensorProto.DOUBLE
        self.assertIn('"x" is float64, a type that', self.refusal(self.model, doubles))
