"""NonZero, Compress and NonMaxSuppression, with what follows them, against ONNX Runtime."""

import shlex
import subprocess

import numpy as np
import onnx
from model_case import ModelCase, reference
from support import BIN

# isort: split
import hone
from counted_models import MODELS, draws, selected, suppression
from models import Net


class Counted(ModelCase):
    def engine_for(self, net):
        return hone.Engine(
            net.model().SerializeToString(), device=self.device, database=self.database
        )

    def results(self, engine, data):
        return list(engine.run(data).values())

    def test_one_engine_is_right_for_every_count(self):
        for make in MODELS:
            net = make()
            engine = self.engine_for(net)
            for number, data in enumerate(draws(net)):
                with self.subTest(make.__name__, draw=number):
                    self.assert_same(self.results(engine, data), reference(net.model(), data))

    def test_data_that_the_model_cannot_take_is_an_error_of_that_pass_alone(self):
        net, a, b = selected()
        engine = self.engine_for(net.give(net.Add(a, b), net.Gather(a, 2)))
        x = net.inputs["x"].draw(0)

        def data(*counts):
            return {"x": x, "keys": (np.arange(9) < np.c_[list(counts)]).astype("float32")}

        for counts, cause in (((3, 4), "shapes do not fit together"), ((2, 2), "an index of")):
            with self.assertRaisesRegex(hone.BadInputError, cause):
                self.results(engine, data(*counts))
        self.assert_same(self.results(engine, data(3, 1)), [x[:3] + x[0], x[2]])


class CountedOnTheCpu(ModelCase):
    def test_a_saved_engine_gives_the_counted_shape_to_every_caller(self):
        net, a, _ = selected()
        onnx.save(net.give(net.Transpose(a)).model(), self.folder / "model.onnx")
        file, data = self.folder / "model.hone", next(draws(net))
        words = [
            BIN / "tunectl",
            "build",
            self.folder / "model.onnx",
            "-o",
            file,
            "--device",
            "cpu",
        ]
        self.assertIn(
            "up to 4x9", subprocess.check_output([*words, "--db", self.database], text=True)
        )
        [wanted] = reference(net.model(), data)
        self.assert_same(self.outputs(net.model(), data), [wanted])
        given = b"".join(each.tobytes() for each in data.values())
        self.assertEqual(
            subprocess.check_output([BIN / "run_saved", file], input=given), wanted.tobytes()
        )

        engine, room = hone.Engine(file), np.zeros((4, 9), "float32")
        [(name, port)] = engine.outputs.items()
        self.assertEqual(port, hone.Port((4, 9), "float32", counted=True))
        engine.run(data, {name: room})
        self.assertEqual(engine.output_shape(name), wanted.shape)
        self.assertEqual(room.tobytes()[: wanted.nbytes], wanted.tobytes())

    def test_a_node_that_would_see_the_padding_is_refused_with_flags_that_work(self):
        for op, named in (("Softmax", {"axis": 0}), ("LpNormalization", {})):
            net, a, _ = selected()
            # Its shape alone must not pass for the bound, either.
            model = net.give(net.Shape(getattr(net, op)(a, **named))).model()
            data = next(draws(net))
            message = self.refusal(model, data)
            self.assertRegex(message, rf'{op} "{op}_\d+" cannot run: .* the data decides')
            flags = shlex.split(message.partition("pass --")[2])
            [got] = self.outputs(model, data, f"--{flags[0]}", *flags[1:])
            np.testing.assert_array_equal(got, data["x"][data["keys"][0] > 0])

    def test_too_many_sizes_are_refused_at_the_selection(self):
        net = Net()
        model = net.give(net.NonZero(net.Relu(net.input("x", "rows", 4)))).model()
        data = {"x": np.eye(5, 4, dtype="float32")}
        for shapes in ("x=2x4,5x4", "x=1..6x4"):
            [got] = self.outputs(model, data, "--input", shapes)
            np.testing.assert_array_equal(got, np.nonzero(data["x"]))
        self.assertIn('NonZero "NonZero_1"', self.refusal(model, {}, "--input", "x=1..5000x4"))

    def test_the_search_stops_at_the_rows_that_a_slice_keeps_and_compiles_for_gpus(self):
        onnx.save(suppression().model(), self.folder / "model.onnx")
        words = [BIN / "engine_probe", self.folder / "model.onnx", "--compile", "75"]
        done = subprocess.run(words, capture_output=True, text=True)
        self.assertIn("Suppressed<2, 3, 700, 30, false", done.stdout)
        if "NVRTC" in done.stderr:
            self.skip("there is no NVRTC to compile for a GPU")
        self.assertEqual(done.returncode, 0, done.stderr)
