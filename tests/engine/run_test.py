"""What `tunectl run` and the Python class take, give and refuse."""

import shlex
import struct
import subprocess

import numpy as np
import onnx
from support import BIN, ROOT, EngineTest

# isort: split
import hone
import models
from engine_cases import write_case

CFG = """
[net]
channels=2
height=6
width=6
[convolutional]
batch_normalize=1
filters=4
size=3
pad=1
activation=leaky
[maxpool]
size=2
stride=1
[connected]
output=3
activation=linear
[softmax]
"""


class Run(EngineTest):
    def save(self, net, **options):
        onnx.save(net.model(), self.folder / "model.onnx", **options)

    def refusal(self, *arguments):
        return self.run_model(*arguments, code=2).stderr

    def test_weights_are_read_from_beside_the_model_or_made_up_aloud(self):
        net = models.Net()
        table, x = net.weights(200, 100), net.input("x", 200, 100)
        self.save(net.give(net.Add(x, table)), save_as_external_data=True, location="w.bin")
        data = np.asfortranarray(net.inputs["x"].draw(1))
        np.save(self.folder / "x.npy", data)
        result = self.ask("model.onnx", "--data", "x=x.npy", "-o", "out")
        self.assertFalse(result["random_inputs"] or result["random_weights"])
        got = np.load(self.folder / result["outputs"][0]["file"])
        np.testing.assert_array_equal(got, data + table.astype("float32"))

        (self.folder / "w.bin").write_bytes(b"short")
        self.assertIn("too short", self.refusal("model.onnx"))
        (self.folder / "w.bin").unlink()
        self.assertRegex(self.refusal("model.onnx", "--data", "x=x.npy"), "w.bin.*--random-weights")
        self.assertRegex(self.run_model("model.onnx").stdout, "inputs are random.*\n.*are random")

        model = onnx.load(self.folder / "model.onnx", load_external_data=False)
        model.graph.initializer[0].external_data[0].value = "../w.bin"
        (self.folder / "model.onnx").write_bytes(model.SerializeToString())
        self.assertIn("outside the model's folder", self.refusal("model.onnx"))

    def test_data_that_does_not_fit_is_refused_by_its_cause(self):
        net = models.Net()
        self.save(net.give(net.Gather(net.input("x", 4), net.input("ids", "n", dtype="int64"))))
        for name, values in {
            "x": np.zeros(4, "float32"),
            "long": np.zeros(5, "float32"),
            "double": np.zeros(4),
            "ids": np.array([1, 4, 0]),
        }.items():
            np.save(self.folder / name, values)
        (self.folder / "cut.npy").write_bytes((self.folder / "x.npy").read_bytes()[:-1])
        for flag, cause in {
            "x=long.npy": "is 4, and its data is 5",
            "x=double.npy": "float64",
            "x=ids.npy": "is float32, and its data is int64",
            "x=cut.npy": "has 15 bytes of data",
            "x=model.onnx": "no .npy file",
            "y=x.npy": 'no input "y"',
            "x.npy": "NAME=FILE.npy",
            "x=x.npy": 'an index of "Gather_0" is outside 0 to 3',
        }.items():
            self.assertIn(
                cause, self.refusal("model.onnx", "--data", "ids=ids.npy", "--data", flag)
            )
        self.assertIn('"x" has no data', self.refusal("model.onnx", "--data", "ids=ids.npy"))

    def test_an_operator_that_is_lacking_comes_with_flags_that_work(self):
        net = models.Net()
        boxes, scores = net.Abs(net.input("boxes", 1, 5, 4)), net.Exp(net.input("scores", 1, 1, 5))
        net.give(net.MaxRoiPool(boxes, scores))
        net.nodes[0].output[0] = net.nodes[2].input[0] = "../it's"
        self.save(net)
        message = self.refusal("model.onnx")
        self.assertIn('MaxRoiPool "MaxRoiPool_2" cannot run', message)
        result = self.ask("model.onnx", "-o", "out", *shlex.split(message.partition(", pass ")[2]))
        files = {each["name"]: each["file"] for each in result["outputs"]}
        self.assertEqual(files, {"../it's": "out/.._it's.npy", scores: f"out/{scores}.npy"})

    def test_a_detector_is_cut_before_its_classes_fan_out(self):
        whole = onnx.load(ROOT / "bench/models/ssd300-vgg16.onnx", load_external_data=False)
        for node in whole.graph.node:
            node.op_type = node.op_type.replace("NonZero", "Unique")
        model = self.folder / "model.onnx"
        model.write_bytes(whole.SerializeToString())
        flags = shlex.split(self.refusal(model).partition(", pass ")[2])
        self.assertIn(len(flags), (2, 4, 6))
        plan = subprocess.run([BIN / "engine_probe", model, *flags], capture_output=True, text=True)
        self.assertEqual(plan.stdout.count("\tconv2d "), 35, plan.stderr)

    def test_darknet_weights_are_read_in_their_order_and_tuned_layers_are_used(self):
        net = models.Net()
        bias, scale, mean, variance = net.random.uniform(0.5, 1.5, (4, 4))
        filters, matrix, shift = net.weights(4, 2, 3, 3), net.weights(3, 144), net.weights(3)
        x = net.Conv(net.input("input", 1, 2, 6, 6), filters, pads=[1] * 4)
        x = net.BatchNormalization(x, scale, bias, mean, variance, epsilon=1e-5)
        x = net.MaxPool(net.LeakyRelu(x, alpha=0.1), kernel_shape=[2, 2], pads=[0, 0, 1, 1])
        net.Gemm(net.Flatten(x), matrix, shift, transB=1)
        net.nodes[-1].output[0] = "connected_2"
        write_case(self.folder, net.give("connected_2").model(), net.inputs)
        stored = [bias, scale, mean, variance, filters, shift, matrix]
        floats = b"".join(each.astype("float32").tobytes() for each in stored)
        (self.folder / "net.cfg").write_text(CFG)
        (self.folder / "net.weights").write_bytes(struct.pack("<3iq", 0, 2, 0, 99) + floats)
        (self.folder / "short.weights").write_bytes(struct.pack("<3iq", 0, 2, 0, 99) + floats[4:])
        np.save(self.folder / "x.npy", net.inputs["input"].draw(0))
        self.assertIn("this cfg's weights", self.refusal("net.cfg", "--weights", "short.weights"))
        self.assertIn("pass --weights", self.refusal("net.cfg", "--data", "input=x.npy"))

        untuned = self.ask("net.cfg", "--random-weights")
        self.assertEqual(untuned["fallback"], ["conv_0", "connected_2"])
        self.assertTrue(untuned["random_weights"])
        self.assertAlmostEqual(sum(untuned["shares"].values()), 1)
        flags = ["--weights", "net.weights", "--data", "input=x.npy", "-o", "."]
        self.assertEqual(self.ask("net.cfg", *flags, "--tune", "--trials", 1)["fallback"], [])
        expected = np.load(self.folder / "expected.npz")["arr_0"]
        np.testing.assert_allclose(np.load(self.folder / "connected_2.npy")[0], expected, atol=1e-5)
        # `best` fails unless each task that `submit` would make has a record.
        words = ["best", self.folder / "net.cfg", "--device", "cpu", "--db", self.database]
        subprocess.run([BIN / "tunectl", *words], check=True, capture_output=True)

    def test_python_runs_pass_after_pass_on_its_own_tensors(self):
        net = models.Net()
        matrix = net.weights(4, 3)
        self.save(net.give(net.Neg(net.MatMul(net.input("x", "batch", 4), matrix))))
        model = self.folder / "model.onnx"
        engine = hone.Engine(model, device="cpu", batch=2, database=self.database)
        self.assertEqual(engine.outputs, {"Neg_1": hone.Port((2, 3), "float32")})
        self.assertEqual((engine.gpu, engine.fallback_layers), (None, 1))
        y = np.empty((2, 3), "float32")
        for x in net.random.randn(2, 2, 4).astype("float32"):
            engine.run({"x": x}, {"Neg_1": y})
            np.testing.assert_allclose(y, -x @ matrix, atol=1e-6)
        self.assertGreater(engine.latency_us(), 0)
        for wrong, cause in (
            (x.T.copy(), 'input "x" is 4x2, and the engine takes 2x4'),
            (x.ravel(), r"must be float32 \(2, 4\)"),
            (x.astype("float16"), "must be float32"),
            (np.asfortranarray(x), "contiguous"),
        ):
            with self.assertRaisesRegex(hone.BadInputError, cause):
                engine.run({"x": wrong}, {})
        with self.assertRaisesRegex(hone.BadInputError, "has fp16 layers, .*fp32 only.* fp32$"):
            hone.Engine(model, device="cpu", precision="fp16", database=self.database)

    def test_a_profile_gives_each_step_its_own_time(self):
        net = models.Net()
        small, large = net.input("small", 4), net.input("large", 4_000_000)
        self.save(net.give(net.Erf(large), net.Erf(small)))
        self.assertNotIn("in_pass_us", self.ask("model.onnx")["steps"][0])
        slow, quick = (step["in_pass_us"] for step in self.ask("model.onnx", "--profile")["steps"])
        self.assertGreater(slow, quick)
        self.assertRegex(self.run_model("model.onnx", "--profile").stdout, r"\d +operator +Erf_1")
