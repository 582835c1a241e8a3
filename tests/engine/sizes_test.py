"""Engines for ranges and lists of sizes."""

import json
import subprocess

import numpy as np
from model_case import ModelCase, reference
from sized_graphs import differences, run_on
from sized_models import SizedNet, detector, encoder
from support import BIN


class SizedCase(ModelCase):
    def engine(self, net, **options):
        import hone

        self.model = net.model()
        path = net.save(self.folder / "model.onnx")
        return hone.Engine(path, device=self.device, database=self.database, **options)

    def assert_runs(self, engine, data):
        self.assert_same(run_on(engine, data).values(), reference(self.model, data), 1e-3, 1e-4)

    def refused(self, pattern):
        import hone

        return self.assertRaisesRegex(hone.BadInputError, pattern)

    def tunectl(self, *words, code=0):
        words = [BIN / "tunectl", *words, "--db", self.database]
        done = subprocess.run(words, capture_output=True, text=True, cwd=self.folder)
        self.assertEqual(done.returncode, code, done.stderr)
        return done


def text(batch, tokens):
    random = np.random.RandomState(batch * 100 + tokens)
    lengths = random.randint(0, tokens + 1, (batch, 1))
    mask = (np.arange(tokens) < lengths).astype("int64")
    return {"ids": random.randint(600, size=(batch, tokens)), "mask": mask}


def image(*shape):
    return {"image": np.random.RandomState(sum(shape)).randn(*shape).astype("float32")}


def small_layer(*shape):
    net = SizedNet()
    return net.give(net.Relu(net.linear(net.input("x", *shape), 8, 4)))


class SizesTest(SizedCase):
    def test_seeded_graphs_match_onnx_runtime_whatever_the_padding_holds(self):
        for seed in range(8):
            self.assertEqual(differences(seed, self.device, self.database)[0], [])

    def test_one_encoder_serves_every_batch_and_length_and_refuses_others(self):
        engine = self.engine(encoder(), inputs={"ids": "2..4x1..16"})
        self.assertLess(engine.buckets, 10)
        for batch in (2, 3, 4):
            for tokens in (1, 2, 7, 8, 9, 16):
                self.assert_runs(engine, text(batch, tokens))
        with self.refused(r'"ids" is 2x17, and the engine takes 2\.\.4x1\.\.16'):
            run_on(engine, text(2, 17))
        with self.refused(r'"mask" is 3x6, and must be 3x5'):
            run_on(engine, text(3, 5) | {"mask": text(3, 6)["mask"]})
        # The bad index stays in the input's buffer, as padding of the next pass.
        with self.refused("out of range"):
            run_on(engine, text(4, 16) | {"ids": np.arange(64).reshape(4, 16) * 10})
        self.assert_runs(engine, text(3, 9))

    def test_an_image_may_have_any_size_that_its_model_takes(self):
        engine = self.engine(detector(), inputs={"image": (1, 3, range(9, 17), range(9, 25))})
        for height, width in [(16, 24), (10, 10), (12, 18), (16, 14)]:
            self.assert_runs(engine, image(1, 3, height, width))
        with self.refused('cannot run with "image" 1x3x11x12, as the shapes do not fit Concat'):
            run_on(engine, image(1, 3, 11, 12))

    def test_a_list_of_shapes_takes_those_alone(self):
        engine = self.engine(detector(), inputs={"image": [(1, 3, 12, 12), (2, 3, 6, 8)]})
        self.assert_runs(engine, image(1, 3, 12, 12))
        self.assert_runs(engine, image(2, 3, 6, 8))
        with self.refused("takes 1x3x12x12 or 2x3x6x8"):
            run_on(engine, image(1, 3, 8, 8))

    def test_a_fixed_batch_follows_a_range_as_it_follows_one_size(self):
        net = SizedNet()
        net.give(net.linear(net.Reshape(net.input("x", 1, 2, 4), [1, 8]), 8, 4))
        engine = self.engine(net, batch="3..4")
        x = np.random.RandomState(0).randn(3, 2, 4).astype("float32")
        wanted = np.concatenate([reference(self.model, {"x": each[None]})[0] for each in x])
        self.assert_same(run_on(engine, {"x": x}).values(), [wanted])

    def test_a_node_that_padding_would_change_gets_exact_sizes_or_is_named(self):
        net = SizedNet()
        net.give(net.Hardmax(net.input("x", 2, "n")))
        engine = self.engine(net, inputs={"x": "2x5..8"})
        self.assertEqual(engine.buckets, 4)
        self.assert_runs(engine, {"x": -np.arange(1, 13, dtype="float32").reshape(2, 6)})
        with self.refused('more than 1536 buckets.*Hardmax "Hardmax_0"'):
            self.engine(net, inputs={"x": "2x1..5000"})

    def test_heads_that_vary_in_size_or_number_are_spelled_out_for_each(self):
        def attention(net, x):
            return net.Attention(x, x, x)

        def attention_of_rows(net, x):
            return net.Attention(x, x, x, q_num_heads=1, kv_num_heads=1)

        def rotation(net, x):
            angles = net.Transpose(net.Slice(x, [0, 0], [1, 2], [1, 3]), perm=[1, 0, 2, 3])
            return net.RotaryEmbedding(x, *[net.Squeeze(angles, [0])] * 2, rotary_embedding_dim=4)

        cases = (
            (attention, (1, 1, 4, "d"), "1x1x4x5..6", (1, 1, 4, 5)),
            (attention, (1, 1, 4, "d"), "1x1x4x8..9", (1, 1, 4, 8)),
            (attention, (1, "h", 4, 2), "1x3..4x4x2", (1, 3, 4, 2)),
            (attention_of_rows, (1, 4, "d"), "1x4x4..6", (1, 4, 4)),
            (rotation, (1, 2, 3, "d"), "1x2x3x4..6", (1, 2, 3, 4)),
        )
        for spell, declared, ranges, shape in cases:
            with self.subTest(spell.__name__, ranges=ranges):
                net = SizedNet(opset=23)
                net.give(spell(net, net.input("image", *declared)))
                self.assert_runs(self.engine(net, inputs={"image": ranges}), image(*shape))

    def test_a_scale_that_leaves_the_first_extent_as_it_is_still_follows_the_size(self):
        net = SizedNet()
        origin = {"coordinate_transformation_mode": "half_pixel_symmetric"}
        net.give(net.Resize(net.input("image", "n", 3), "", [1.1, 2], mode="linear", **origin))
        self.assert_runs(self.engine(net, inputs={"image": "5..6x3"}), image(5, 3))

    def test_a_list_of_lengths_is_not_read_as_one_for_each_sample_where_it_is_not(self):
        net = SizedNet()
        x, lengths = net.input("image", "n", 3, 8), net.input("lengths", 2, dtype="int32")
        operands = x, net.weights(8, 24), net.weights(24), lengths
        net.give(net.Attention(*operands, num_heads=2, domain="com.microsoft"))
        engine = self.engine(net, inputs={"image": "1..2x3x8"})
        self.assert_runs(engine, image(2, 3, 8) | {"lengths": np.int32([3, 1])})
        with self.refused("cannot run with"):
            run_on(engine, image(1, 3, 8) | {"lengths": np.int32([3, 1])})

    def test_a_square_mask_follows_the_length_and_not_the_batch(self):
        net = SizedNet()
        net.give(
            net.MatMul(net.input("x", "batch", "tokens"), net.input("mask", "tokens", "tokens"))
        )
        engine = self.engine(net, inputs={"x": "2..4x2..4", "mask": "2..4x2..4"})
        self.assert_runs(engine, {"x": image(2, 3)["image"], "mask": image(3, 3)["image"]})

    def test_a_selection_has_its_count_at_each_size(self):
        net = SizedNet()
        net.give(net.NonZero(net.Relu(net.input("x", "n"))))
        engine = self.engine(net, inputs={"x": "3..4"})
        for x in ([1, 0, 0, 0], [1, 1, 0, 1], [0, 1, 1]):
            self.assert_runs(engine, {"x": np.array(x, "float32")})

    def test_an_index_into_the_padding_is_a_fault(self):
        net = SizedNet()
        net.give(net.Gather(net.input("x", "n"), net.input("at", 1, dtype="int64")))
        engine = self.engine(net, inputs={"x": "5..8"})
        x = np.arange(6, dtype="float32")
        for at in (5, -6):
            self.assert_runs(engine, {"x": x, "at": np.array([at])})
        for at in (6, -7):
            with self.refused("out of range"):
                run_on(engine, {"x": x, "at": np.array([at])})

    def test_timing_on_a_bad_index_neither_adds_a_fault_nor_hides_one(self):
        net = SizedNet()
        net.give(net.Gather(np.arange(3.0), net.input("at", "n", dtype="int64")))
        engine = self.engine(net, inputs={"at": range(1, 3)})
        good, bad = {"at": np.array([1])}, {"at": np.array([7])}
        with self.refused("out of range"):
            run_on(engine, bad)
        engine.latency_us()
        self.assert_runs(engine, good)
        if engine.gpu is None:
            engine.run(bad, wait=False)
            engine.run(good, wait=False)
            engine.latency_us()
            with self.refused("out of range"):
                engine.run(good)

    def test_a_range_that_the_model_cannot_take_is_refused_for_its_cause(self):
        with self.refused("must have a step of 1, and not be empty"):
            self.engine(small_layer("batch", 8), batch=range(4, 1))
        with self.refused("1x65x32 and 1x64x32 do not broadcast") as caught:
            self.engine(encoder(), inputs={"ids": "1x60..65"})
        self.assertNotIn("no such operator", str(caught.exception))

    def test_a_saved_range_has_one_copy_of_its_weights_and_runs_at_the_datas_size(self):
        net = small_layer("batch", 8)
        net.save(self.folder / "model.onnx")
        flags = ["model.onnx", "--device", self.device, "--fallback", "--json"]
        one, many = (
            json.loads(self.tunectl("build", *flags, "--batch", batch, "-o", "x.hone").stdout)
            for batch in ("8", "1..8")
        )
        self.assertGreater(len(many["programs"]), 3)
        self.assertEqual(many["constant_bytes"], one["constant_bytes"])
        x = np.random.RandomState(0).randn(9, 8).astype("float32")
        np.save(self.folder / "x.npy", x[:5])
        [output] = self.ask("x.hone", "--data", "x=x.npy", "-o", "out")["outputs"]
        self.assert_same(
            [np.load(self.folder / output["file"])], reference(net.model(), {"x": x[:5]})
        )
        np.save(self.folder / "x.npy", x)
        refusal = self.run_model("x.hone", "--data", "x=x.npy", code=2).stderr
        self.assertIn('"x" is 9x8, and the engine takes 1..8x8', refusal)
        self.assertIn("is a saved engine", self.tunectl("best", "x.hone", code=2).stderr)

    def test_submit_tunes_the_ranges_that_best_export_and_run_ask_for(self):
        small_layer("batch", 8).save(self.folder / "model.onnx")
        flags = ["model.onnx", "--device", self.device, "--batch", "2..7"]
        self.tunectl("best", *flags, code=3)
        self.tunectl("submit", *flags, "--trials", "2")
        self.assertIn("m=2..7", self.tunectl("best", *flags, "--json").stdout)
        self.tunectl("export", *flags, "-o", "kernels")
        self.assertEqual(self.ask("model.onnx", "--batch", "2..7")["fallback"], [])
