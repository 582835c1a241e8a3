import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
from model_case import ModelCase, reference
from support import BIN, ROOT

# isort: split
import hone
from models import Net

RUNTIME = BIN.parent / "lib/libhone_runtime.so"
NO_COMPILER = {**os.environ, "PATH": "", "CXX": "absent"}


def small_network():
    """Layers, generic kernels, and weights that are computed from others."""
    net = Net()
    x = net.Relu(net.batch_norm(net.conv(net.input("x", 1, 8, 12, 12), 8, 16), 16))
    x = net.Conv(net.MaxPool(x, kernel_shape=[2, 2]), net.Tanh(net.weights(32, 16, 3, 3)))
    x = net.Flatten(net.GlobalAveragePool(x))
    return net.give(net.Softmax(net.linear(x, 32, 10))).model()


def image(seed):
    return np.random.RandomState(seed).randn(1, 8, 12, 12).astype("f4")


class SavedEngine(ModelCase):
    saved = None

    def setUp(self):
        super().setUp()
        self.model, self.file = small_network(), self.folder / "model.hone"
        onnx.save(self.model, self.folder / "model.onnx")
        if SavedEngine.saved is None:
            self.build("--fallback")
            SavedEngine.saved = self.file.read_bytes()
        self.file.write_bytes(SavedEngine.saved)

    def tunectl(self, *words, code=0, env=None):
        words = [BIN / "tunectl", *map(str, words)]
        done = subprocess.run(words, capture_output=True, text=True, cwd=self.folder, env=env)
        self.assertEqual(done.returncode, code, done.stderr)
        return done.stderr if code else done.stdout

    def build(self, *flags, output="model.hone", code=0):
        where = ["--device", "cpu", "--db", self.database]
        return self.tunectl("build", "model.onnx", "-o", output, *where, *flags, code=code)

    def test_missing_weights_are_refused_before_any_tuning(self):
        model, database = ROOT / "examples/yolov3-tiny.onnx", self.folder / "new.db"
        done = self.tunectl("build", model, "--tune", "--db", database, "-o", "new.hone", code=2)
        self.assertIn("are missing", done)
        self.assertFalse(database.exists())

    def test_it_gives_the_models_bits_with_no_model_database_or_compiler(self):
        x = image(1)
        [before] = self.outputs(self.model, {"x": x})
        self.assert_same([before], reference(self.model, {"x": x}))
        (self.folder / "model.onnx").unlink()
        self.database.unlink()

        words = ["run", "model.hone", "--data", "x=0.npy", "-o", "again", "--json"]
        [written] = json.loads(self.tunectl(*words, env=NO_COMPILER))["outputs"]
        np.testing.assert_array_equal(np.load(self.folder / written["file"]), before)
        words = [BIN / "run_saved", self.file]
        printed = subprocess.check_output(words, input=x.tobytes(), env=NO_COMPILER)
        self.assertEqual(printed, before.tobytes())
        for source in (self.file, self.file.read_bytes()):
            [got] = hone.Engine(source).run({"x": x}).values()
            np.testing.assert_array_equal(got, before)

    def test_the_same_inputs_give_the_same_bytes(self):
        self.build("--fallback", output="other.hone")
        self.assertTrue((self.folder / "other.hone").read_bytes() == SavedEngine.saved)

    def test_a_build_takes_fallbacks_only_if_told_to_and_says_what_it_needs(self):
        self.assertIn("pass --tune, or --fallback", self.build(output="new.hone", code=3))
        self.assertFalse((self.folder / "new.hone").exists())
        printed = self.build("--tune", "--trials", 1, "--no-vendor")
        self.assertIn("needs no vendor's library", printed)
        contents = json.loads(self.tunectl("inspect", "model.hone", "--json"))
        self.assertEqual((contents["fallback"], contents["libraries"]), ([], {}))
        [program] = contents["programs"]
        self.assertEqual(program["inputs"][0]["shape"], [1, 8, 12, 12])
        layers = [step for step in program["steps"] if step["role"] == "layer"]
        self.assertEqual({step["latency_us"] > 0 for step in layers}, {True})
        self.assertIn(layers[0]["workload"], self.tunectl("inspect", "model.hone"))

    def test_a_build_that_fails_leaves_every_file_as_it_was(self):
        self.assertIn("is not a saved engine", self.build(output="model.onnx", code=2))
        self.model.graph.initializer[-1].ClearField("raw_data")
        self.model.graph.initializer[0].ClearField("raw_data")
        onnx.save(self.model, self.folder / "model.onnx")
        self.assertIn("missing", self.build("--fallback", code=2))
        self.assertTrue(self.file.read_bytes() == SavedEngine.saved)
        self.assertEqual(list(self.folder.glob(".hone-*")), [])

    def test_options_for_a_model_or_another_device_are_refused(self):
        self.assertIn("built already", self.tunectl("run", "model.hone", "--batch", 2, code=2))
        refusal = self.tunectl("run", "model.hone", "--device", "cuda", code=2)
        self.assertIn("cannot run on cuda", refusal)
        np.save(self.folder / "x.npy", image(1)[..., :5])
        refusal = self.tunectl("run", "model.hone", "--data", "x=x.npy", code=2)
        self.assertIn('"x" is 1x8x12x5, and the engine takes 1x8x12x12', refusal)
        with self.assertRaisesRegex(hone.BadInputError, "precision is an option for a model"):
            hone.Engine(self.file, precision="fp16")

    def test_a_thousand_cuts_and_flipped_bits_are_each_refused_as_what_they_are(self):
        whole, random = SavedEngine.saved, np.random.RandomState(18)
        for trial in range(1000):
            # Half of the places are drawn by their logarithm, to reach the header too.
            at = (
                random.randint(len(whole))
                if trial % 4 < 2
                else int(len(whole) ** random.rand()) - 1
            )
            flipped = whole[:at] + bytes([whole[at] ^ 1 << random.randint(8)]) + whole[at + 1 :]
            spoilt, cause = (whole[:at], "is cut short") if trial % 2 else (flipped, "is damaged")
            self.file.write_bytes(spoilt)
            with self.assertRaisesRegex(hone.BadInputError, cause, msg=f"at byte {at}"):
                hone.Engine(self.file)
        self.file.write_bytes(whole[:-70] + bytes([whole[-70] ^ 1]) + whole[-69:])
        self.assertIn("is damaged", self.tunectl("inspect", "model.hone", code=2))

    def test_threads_with_a_context_each_get_their_own_results(self):
        engine = hone.Engine(self.file)
        images = [image(seed) for seed in range(4)]
        expected = [engine.run({"x": x}) for x in images]
        contexts = [engine.new_context() for _ in images]
        del engine

        def wrong_results(context, x, wanted):
            passes = (context.run({"x": x}) for _ in range(40))
            return sum(not np.array_equal(*each.values(), *wanted.values()) for each in passes)

        with ThreadPoolExecutor(len(images)) as pool:
            self.assertEqual(sum(pool.map(wrong_results, contexts, images, expected)), 0)
        self.assertFalse(np.array_equal(*expected[0].values(), *expected[1].values()))

    def test_a_model_may_be_bytes(self):
        engine = hone.Engine(self.model.SerializeToString(), device="cpu", database=self.database)
        data = {"x": image(2)}
        self.assert_same(list(engine.run(data).values()), reference(self.model, data))

    def test_the_run_time_library_has_no_graph_template_compiler_database_or_rpc_code(self):
        needed = subprocess.check_output(["readelf", "-d", RUNTIME, BIN / "run_saved"], text=True)
        self.assertIn("libhone_runtime.so.1", needed)
        self.assertNotRegex(needed, r"libhone\.so|grpc|sqlite|onnx|xgboost|nvrtc|cudnn")
        symbols = subprocess.check_output(["nm", "-C", RUNTIME], text=True)
        if not symbols:
            self.skip("the library is stripped of its symbols")
        self.assertIn("hone::engine::Context::launch", symbols)
        foreign = ["onnx::", "infer_shapes", "kernel_file", "hone::compile(", "sqlite3", "grpc::"]
        self.assertEqual([name for name in foreign if name in symbols], [])
