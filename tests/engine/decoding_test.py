"""A decoder whose cache stays on the device, against ONNX Runtime with its pasts handed on."""

import subprocess

import numpy as np
from model_case import reference
from sized_graphs import run_on
from sized_models import SizedNet, decoder, fused_decoder, runtime_decoder
from sizes_test import SizedCase
from support import BIN


class DecodingTest(SizedCase):
    def start(self, batch):
        self.pasts = [np.zeros((batch, 2, 0, 8), "float32")] * 4

    def inputs(self, tokens):
        batch, _, past, _ = self.pasts[0].shape
        ids = np.random.RandomState(past + tokens).randint(50, size=(batch, tokens))
        mask = np.ones((batch, past + tokens), "int64")
        mask[-1, 1:2] = 0
        return {"ids": ids, "attention_mask": mask}

    def assert_steps(self, engine, *lengths):
        for tokens in lengths:
            data = self.inputs(tokens)
            pasts = {f"past{number}": each for number, each in enumerate(self.pasts)}
            logits, *self.pasts = reference(self.model, data | pasts)
            self.assert_same(run_on(engine, data).values(), [logits], 1e-3, 1e-4)
            self.assertEqual(engine.cached_tokens, self.pasts[0].shape[2])

    def test_steps_from_an_empty_cache_match_and_may_be_taken_back(self):
        engine = self.engine(decoder(), inputs={"ids": "3..4x1..8", "past0": "3..4x2x0..20x8"})
        self.assertEqual(list(engine.inputs), ["ids", "attention_mask"])
        self.assertEqual((list(engine.outputs), engine.past_tokens), (["logits"], 20))
        self.start(3)
        self.assert_steps(engine, 5, 1, 1, 8, 1)
        engine.latency_us()
        self.assert_steps(engine, 1)

        engine.rewind(6)
        self.pasts = [each[:, :, :6] for each in self.pasts]
        self.assert_steps(engine, 1, 3, 8, 2, 8)
        with self.refused(r"holds 28 tokens, and the engine takes a past of 0\.\.20"):
            run_on(engine, self.inputs(1))
        with self.refused("cannot go back to 29"):
            engine.rewind(29)

        other = engine.new_context()
        engine.rewind(4)
        self.start(4)
        self.assert_steps(other, 1, 1, 2)
        with self.refused("rewind it to 0"):
            run_on(engine, self.inputs(1))
        engine.rewind()
        self.start(4)
        self.assert_steps(engine, 2, 1)

    def test_an_attention_operator_keeps_a_cache_too(self):
        engine = self.engine(fused_decoder(), inputs={"ids": "2x1..8", "past0": "2x2x0..20x8"})
        self.assertEqual(engine.buckets, 2)
        self.start(2)
        self.assert_steps(engine, 5, 1, 3, 1)

    def test_a_unidirectional_attention_keeps_a_cache_and_needs_a_key_for_each_query(self):
        engine = self.engine(runtime_decoder(), inputs={"x": "1x1..8x16", "past0": "1x2x0..20x8"})
        x = np.random.RandomState(0).randn(1, 9, 16).astype("float32")
        pasts = {f"past{number}": np.zeros((1, 2, 0, 8), "float32") for number in range(2)}
        steps = [run_on(engine, {"x": each.copy()})["y"] for each in np.split(x, [5, 6], axis=1)]
        self.assert_same([np.concatenate(steps, 1)], reference(self.model, {"x": x} | pasts)[:1])

        net = SizedNet()
        q, k = net.input("q", 1, "queries", 16), net.input("k", 1, "keys", 16)
        net.give(net.MultiHeadAttention(q, k, k, num_heads=2, unidirectional=1))
        net.nodes[-1].domain = "com.microsoft"
        engine = self.engine(net, inputs=dict.fromkeys("qk", "1x2..8x16"))
        self.assert_runs(engine, {"q": x[:, :5], "k": x[:, 4:]})
        with self.refused("the shapes do not fit"):
            run_on(engine, {"q": x[:, :4], "k": x[:, 4:]})

    def test_what_an_earlier_text_left_in_the_cache_is_never_read(self):
        net = decoder()
        words = next(each for each in net.constants if list(each.dims) == [50, 32])
        words.raw_data = np.full(32, np.nan, "float32").tobytes() + words.raw_data[128:]
        engine = self.engine(net, inputs={"ids": "1x1..8", "past0": "1x2x0..20x8"})
        for kept in (0, 3):
            self.start(1)
            engine.rewind()
            self.assert_steps(engine, 3)
            spoiled = self.inputs(8) | {"ids": np.zeros((1, 8), "int64")}
            self.assertTrue(np.isnan(run_on(engine, spoiled)["logits"]).all())
            engine.rewind(kept)
            self.pasts = [each[:, :, :kept] for each in self.pasts]
            self.assert_steps(engine, 1)
            self.assertTrue(np.isfinite(self.pasts[-1]).all())

    def test_a_past_that_cannot_be_empty_is_an_ordinary_input(self):
        engine = self.engine(decoder(), inputs={"ids": "1x1", "past0": "1x2x2..8x8"})
        self.pasts = list(np.random.RandomState(0).randn(4, 1, 2, 5, 8).astype("float32"))
        pasts = {f"past{number}": each for number, each in enumerate(self.pasts)}
        self.assert_runs(engine, self.inputs(1) | pasts)


class SavedDecoderTest(SizedCase):
    def test_cpp_threads_have_caches_of_their_own_which_timing_leaves_alone(self):
        net = decoder()
        net.save(self.folder / "model.onnx")
        ranges = ["--input", "ids=1x1..8", "--input", "past0=1x2x0..20x8"]
        self.tunectl(
            "build", "model.onnx", *ranges, "--device", "cpu", "--fallback", "-o", "x.hone"
        )
        printed = subprocess.check_output([BIN / "decode_saved", self.folder / "x.hone"], text=True)
        data = {"ids": np.arange(8)[None], "attention_mask": np.ones((1, 8), "int64")}
        data |= {f"past{number}": np.zeros((1, 2, 0, 8), "float32") for number in range(4)}
        wanted = reference(net.model(), data)[0].ravel()
        self.assert_same(np.loadtxt(printed.splitlines()), [wanted] * 3, 1e-3, 1e-4)
