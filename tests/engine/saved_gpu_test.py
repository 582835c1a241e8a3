"""Saved engines, contexts and callers' arrays on a GPU."""

import importlib.util
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import onnx
from model_case import reference
from support import BIN, EngineTest

# isort: split
import hone
from engine_cases import BOUNDS, has_gpu, relative_error
from models import Net
from saved_test import image, small_network


class SavedOnAGpu(EngineTest):
    device = "cuda"

    def setUp(self):
        super().setUp()
        if not has_gpu(BIN / "tunectl"):
            self.skip("there is no GPU to run whole models on")

    def library(self, name):
        if importlib.util.find_spec(name) is None:
            self.skip(f"there is no {name} to hold arrays on the GPU")
        return importlib.import_module(name)

    def build(self, model, *flags):
        source, file = self.folder / "model.onnx", self.folder / "model.hone"
        onnx.save(model, source)
        words = [BIN / "tunectl", "build", source, "-o", file, "--db", self.database, "--fallback"]
        subprocess.run([*words, *flags], check=True, stdout=subprocess.DEVNULL)
        return file

    def assert_right(self, model, x, got, precision="fp32"):
        [wanted] = reference(model, {"x": x})
        self.assertLess(relative_error(got, wanted), BOUNDS[precision])

    def test_the_same_inputs_give_the_same_bytes_and_c_runs_them(self):
        model = small_network()
        first = self.build(model).read_bytes()
        file = self.build(model)
        self.assertTrue(file.read_bytes() == first)
        printed = subprocess.check_output([BIN / "run_saved", file], input=image(1).tobytes())
        self.assert_right(model, image(1), np.frombuffer(printed, "f4").reshape(1, 10))
        with self.assertRaisesRegex(hone.BadInputError, "cannot run on cpu"):
            hone.Engine(file, device="cpu")

    def test_queued_passes_each_keep_their_own_tensors_when_a_layer_reads_them(self):
        torch, net = self.library("torch"), Net()
        x = net.input("x", 256, 512)
        model = net.give(net.MatMul(x, net.weights(512, 256))).model()
        engine = hone.Engine(self.build(model, "--precision", "tf32", "--tune", "--trials", "8"))
        inputs = torch.randn(16, 256 * 512 + 1, device="cuda")[:, 1:].view(16, 256, 512)
        inputs = [*inputs, *torch.randn(16, 256, 512, device="cuda")]  # Some are misaligned.
        passes = [engine.run({"x": x}, wait=False) for x in inputs]
        for x, outputs in zip(inputs, passes, strict=True):
            [y] = outputs.values()
            self.assert_right(model, x.cpu().numpy(), y.cpu().numpy(), "tf32")
        self.assertGreater(engine.latency_us(), 0)

    def test_a_pass_is_captured_in_the_callers_graph(self):
        torch, model = self.library("torch"), small_network()
        engine, graph = hone.Engine(self.build(model)), torch.cuda.CUDAGraph()
        x = torch.zeros(1, 8, 12, 12, device="cuda")
        with torch.cuda.graph(graph):
            [y] = engine.run({"x": x * 2}).values()
            y = y + 1
        for seed in range(3):
            x.copy_(torch.from_numpy(image(seed)))
            graph.replay()
            self.assert_right(model, image(seed) * 2, y.cpu().numpy() - 1)
            [plain] = engine.run({"x": x}).values()
            self.assert_right(model, image(seed), plain.cpu().numpy())

    def test_contexts_run_at_once_on_their_own_streams(self):
        torch, model = self.library("torch"), small_network()
        engine = hone.Engine(self.build(model))

        def passes(seed):
            context = engine.new_context()
            with torch.cuda.stream(torch.cuda.Stream()):
                x = torch.from_numpy(image(seed)).cuda()
                ys = [y for _ in range(100) for y in context.run({"x": x}, wait=False).values()]
                return torch.stack(ys).cpu().numpy()

        with ThreadPoolExecutor(4) as pool:
            for seed, ys in enumerate(pool.map(passes, range(4))):
                self.assertTrue((ys == ys[0]).all())
                self.assert_right(model, image(seed), ys[0])

    def assert_answers_in_kind(self, module, to_host):
        model, x = small_network(), module.asarray(image(1))
        engine = hone.Engine(self.build(model))
        [first], [second] = (engine.run({"x": each}).values() for each in (x, x * 2))
        self.assertIsInstance(first, type(x))
        self.assert_right(model, image(1), to_host(first))
        self.assert_right(model, image(1) * 2, to_host(second))

    def test_cupy_gets_its_own_arrays(self):
        cupy = self.library("cupy")
        self.assert_answers_in_kind(cupy, cupy.asnumpy)

    def test_jax_gets_its_own_arrays(self):
        self.enterContext(mock.patch.dict(os.environ, XLA_PYTHON_CLIENT_PREALLOCATE="false"))
        self.assert_answers_in_kind(self.library("jax").numpy, np.asarray)
