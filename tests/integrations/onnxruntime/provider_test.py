"""The provider in the stock ONNX Runtime: on a GPU if there is one, else on the CPU."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from support import ROOT, EngineTest

# isort: split
import hone
from models import Net, residual_classifier
from provider_sessions import PROVIDER, hone_session, offered_device, plain_session, who_ran


def parsed(text):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : 18]> {text}')


def floats(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype("float32")


def dense_model(k=8, n=6):
    net = Net()
    return net.give(net.Relu(net.linear(net.input("x", 4, k), k, n))).model()


class ProviderTest(EngineTest):
    def setUp(self):
        super().setUp()
        try:
            self.on_gpu = offered_device().ep_metadata["device"] != "cpu"
        except hone.UnavailableError as error:
            self.skip(str(error))

    def open(self, model, **settings):
        self.plain = plain_session(model.SerializeToString())
        settings = {"database": str(self.database)} | settings
        return hone_session(model.SerializeToString(), self.folder, **settings)

    def assert_same(self, session, tolerance=1e-5, **feeds):
        for got, wanted in zip(session.run(None, feeds), self.plain.run(None, feeds), strict=True):
            self.assertEqual((got.dtype, got.shape), (wanted.dtype, wanted.shape))
            np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance)

    def test_a_network_is_one_part(self):
        session = self.open(residual_classifier().model())
        self.assert_same(session, image=floats(2, 3, 20, 20))
        self.assertEqual(who_ran(session), (1, {}))

    def test_the_providers_name_is_enough_to_choose_it(self):
        model = parsed("g (float[3] x) => (float[3] y) { y = Neg(x) }").SerializeToString()
        session = ort.InferenceSession(model, providers=[PROVIDER])
        self.assertEqual(session.run(None, {"x": np.ones(3, "float32")})[0].tolist(), [-1] * 3)
        self.assertEqual(session.get_providers()[0], PROVIDER)

    def test_an_empty_input_stays_empty_whether_its_extent_is_fixed_or_open(self):
        for shape, extents in (("0,3", (0, 3)), ("N,3", (0, 3)), ("2,N", (2, 0))):
            session = self.open(
                parsed(f"g (float[{shape}] x) => (float[{shape}] y) {{ y = Neg(x) }}")
            )
            self.assert_same(session, x=floats(*extents))
            self.assertEqual(who_ran(session), (1, {}))

    def test_a_stale_note_of_a_shape_between_parts_is_not_trusted(self):
        session = self.open(
            parsed("""g (float[4] x) => (float[K] y) <float[2] u> {
                u = Unique(x)
                y = Exp(u) }""")
        )
        for values in ([1, 2, 3, 3], [1, 1, 2, 2]):
            self.assert_same(session, x=np.float32(values))

    def test_on_the_cpu_float16_is_rounded_only_by_casts_and_at_the_end(self):
        if self.on_gpu:
            self.skip("a GPU rounds after each node")
        session = self.open(
            parsed("""g (float16[2] x, float16[2] large) => (float16[2] y, float16[2] z) {
                sum = Add(x, large)
                y = Sub(sum, large)
                wide = Cast<to=1>(x)
                wide_large = Cast<to=1>(large)
                wide_sum = Add(wide, wide_large)
                rounded = Cast<to=10>(wide_sum)
                z = Sub(rounded, large) }""")
        )
        y, z = session.run(None, {"x": np.float16([0.25, 3]), "large": np.float16([2048, 1024])})
        self.assertEqual((y.tolist(), z.tolist(), y.dtype), ([0.25, 3], [0, 3], np.float16))
        self.assertEqual(who_ran(session), (1, {}))

    def test_other_nodes_stay_between_the_parts(self):
        session = self.open(
            parsed("""g (float[2,3,3] x) => (float[2,3,3] y, float[2] d) <int64[2] axes = {1, 2}> {
                a = Tanh(x)
                d = Det(a)
                u = Unsqueeze(d, axes)
                wide = Cast<to=11>(a)
                root = Neg(wide)
                narrow = Cast<to=1>(root)
                y = Sum(a, u, narrow) }""")
        )
        self.assert_same(session, x=floats(2, 3, 3))
        self.assertEqual(who_ran(session), (2, {"Det": 1, "Cast": 2, "Neg": 1}))

    def test_sequences_and_shapes_that_the_data_decides_stay_too(self):
        session = self.open(
            parsed("""g (float[6] x, int64[2] shape) => (float[?,?] y, float[6] z) <int64 i = {1}> {
                a = Exp(x)
                both = SequenceConstruct(x, a)
                z = SequenceAt(both, i)
                r = Reshape(a, shape)
                y = Sqrt(r) }""")
        )
        for shape in ([2, 3], [6, 1]):
            self.assert_same(session, x=floats(6), shape=np.array(shape))
        parts, others = who_ran(session)
        self.assertEqual((parts, others["Exp"], others["Reshape"]), (1, 0, 1))

    def test_a_declared_shape_settles_what_the_data_would(self):
        model = parsed("g (float[6] x, int64[2] to) => (float[2,3] y) { y = Reshape(x, to) }")
        session = self.open(model)
        self.assert_same(session, x=floats(6), to=np.array([2, -1]))
        self.assertEqual(who_ran(session), (1, {}))

    def test_a_window_that_overhangs_keeps_onnx_runtimes_divisor(self):
        net = Net()
        window = {"kernel_shape": [2, 2], "strides": [2, 2], "dilations": [2, 2], "ceil_mode": 1}
        net.give(net.AveragePool(net.input("x", 1, 1, 6, 6), count_include_pad=1, **window))
        self.assert_same(self.open(net.model()), x=floats(1, 1, 6, 6))

    def test_open_extents_are_settled_by_each_call(self):
        session = self.open(
            parsed("""g (float[n,m] x) => (float[?,?] y) <int64[1] rest = {-1}> {
                rows = Shape<end=1>(x)
                shape = Concat<axis=0>(rest, rows)
                r = Reshape(x, shape)
                y = Softplus(r) }""")
        )
        for seed, shape in enumerate([(2, 5), (3, 1), (2, 5)]):
            self.assert_same(session, x=floats(*shape, seed=seed))
        self.assertEqual(who_ran(session), (1, {}))

    def test_a_shape_that_the_compiler_refuses_runs_all_the_same(self):
        model = parsed("""g (float[n,2,h,5] x) => (float[?,?,?,?] y) <int64[4] to = {1,2,300,5}> {
            y = Resize<mode="linear", antialias=1>(x, "", "", to) }""")
        session = self.open(model)
        for height in (150, 400):  # The compiler does not shrink with antialiasing.
            self.assert_same(session, 1e-4, x=floats(1, 2, height, 5))
        self.assertEqual(who_ran(session), (1, {}))

    def test_a_scan_is_taken_with_its_body_and_a_loop_is_left_with_its_own(self):
        session = self.open(
            parsed("""g (float[3,2] x, float[2] s, int64 n) => (float[2] t, float[2] u)
                <bool go = {1}> {
                k = Abs(s)
                t = Scan<num_scan_inputs=1, body = b (float[2] sum, float[2] row)
                    => (float[2] next) {
                    scaled = Mul(row, k)
                    next = Add(sum, scaled) }>(s, x)
                u = Loop<body = c (int64 i, bool on, float[2] v) => (bool still, float[2] w) {
                    still = Identity(on)
                    w = Mul(v, k) }>(n, go, t) }""")
        )
        self.assert_same(session, x=floats(3, 2), s=floats(2, seed=1), n=np.array(3))
        parts, others = who_ran(session)
        self.assertEqual((parts, others["Scan"], others["Loop"]), (1, 0, 1))

    def test_large_weights_outlast_the_graph_that_they_came_from(self):
        model = dense_model(1100, 1000)
        model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
        self.assert_same(self.open(model), x=floats(3, 1100))

    def test_an_input_may_replace_its_default(self):
        model = parsed("g (float[2] x, float[2] b = {1, 2}) => (float[2] y) { y = Add(x, b) }")
        session = self.open(model)
        self.assert_same(session, x=floats(2))
        self.assert_same(session, x=floats(2), b=floats(2, seed=1))

    def test_an_index_out_of_range_fails_that_call_alone(self):
        session = self.open(
            parsed("g (float[4] x, int64[1] i) => (float[1] y) { y = Gather(x, i) }")
        )
        with self.assertRaisesRegex(Exception, "index of .*Gather.* is outside 0 to 3"):
            session.run(None, {"x": floats(4), "i": np.array([4])})
        self.assert_same(session, x=floats(4), i=np.array([3]))

    def test_threads_share_a_session(self):
        session = self.open(dense_model())
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda n: self.assert_same(session, x=floats(4, 8, seed=n)), range(100)))

    def test_bound_memory_is_read_and_written(self):
        session = self.open(dense_model())
        place = {"device_type": "gpu", "vendor_id": 0x10DE} if self.on_gpu else {}
        for seed in range(2):
            x = floats(4, 8, seed=seed)
            given = ort.OrtValue.ortvalue_from_numpy(x, **place)
            result = ort.OrtValue.ortvalue_from_numpy(np.zeros((4, 6), "float32"), **place)
            binding = session.io_binding()
            binding.bind_ortvalue_input("x", given)
            binding.bind_ortvalue_output(session.get_outputs()[0].name, result)
            session.run_with_iobinding(binding)
            np.testing.assert_allclose(result.numpy(), self.plain.run(None, {"x": x})[0], atol=1e-5)

    def test_pytorchs_tensors_can_be_bound(self):
        if not self.on_gpu:
            self.skip("binding PyTorch's tensors needs a GPU")
        import torch

        session = self.open(dense_model(), precision="fp16")
        x, y = torch.rand(4, 8, device="cuda"), torch.zeros(4, 6, device="cuda")
        binding = session.io_binding()
        binding.bind_input("x", "cuda", 0, np.float32, x.shape, x.data_ptr())
        name = session.get_outputs()[0].name
        binding.bind_output(name, "cuda", 0, np.float32, y.shape, y.data_ptr())
        session.run_with_iobinding(binding)
        wanted = self.plain.run(None, {"x": x.cpu().numpy()})[0]
        np.testing.assert_allclose(y.cpu(), wanted, atol=1e-2)

    def test_a_wrong_option_is_refused_by_name(self):
        for settings, message in [
            ({"precison": "fp16"}, "not precison=fp16"),
            ({"precision": "fp7"}, "fp7"),
            ({"database": str(self.folder / "absent.db")}, "absent.db"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(Exception, message):
                self.open(dense_model(), **settings)

    def test_a_c_program_loads_it(self):
        headers = os.environ.get("HONE_ONNXRUNTIME_INCLUDE_DIR")
        if not headers:
            self.skip("the C example needs HONE_ONNXRUNTIME_INCLUDE_DIR")
        (runtime,) = Path(ort.__file__).parent.glob("capi/libonnxruntime.so.*")
        (self.folder / "libonnxruntime.so.1").symlink_to(runtime)
        program, model = self.folder / "run", self.folder / "model.onnx"
        source = ROOT / "examples/onnxruntime/run.c"
        flags = ["-Wall", "-Werror", "-I", headers, f"-Wl,-rpath,{self.folder}"]
        subprocess.run(["cc", *flags, source, runtime, "-o", program], check=True)
        onnx.save(parsed("g (float[3] x) => (float[3] y) { y = Add(x, x) }"), model)
        printed = subprocess.check_output([program, hone.onnxruntime.library_path(), model])
        self.assertEqual(printed, b"y starts with 2\n")
