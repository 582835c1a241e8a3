"""Runs examples/boxes as its user would, with seeded weights and made-up frames."""

import json
import os
import struct
import subprocess
import sys

import numpy as np
import onnx
from model_case import reference
from PIL import Image
from support import BIN, PACKAGE, ROOT, EngineTest

# isort: split
import hone

CLASSES, SIDE = 3, 96
FRAMES = [f"{number}.png" for number in range(4)]
POOL, SAME_POOL = "[maxpool]\nsize=2\nstride=2", "[maxpool]\nsize=2\nstride=1"
YOLO = f"[yolo]\nmask=0,1,2\nanchors=1,1,2,2,3,3\nclasses={CLASSES}\nnum=3"
HEAD = 3 * (5 + CLASSES)
# A convolution is its channels, filters and side.
SECTIONS = [
    *[(3, 16, 3), POOL, (16, 32, 3), POOL, (32, 64, 3), POOL, (64, 128, 3), POOL, (128, 256, 3)],
    *[POOL, (256, 512, 3), SAME_POOL, (512, 1024, 3), (1024, 256, 1), (256, 512, 3)],
    *[(512, HEAD, 1), YOLO, "[route]\nlayers=-4", (256, 128, 1), "[upsample]\nstride=2"],
    *["[route]\nlayers=-1,8", (384, 256, 3), (256, HEAD, 1), YOLO],
]


def write_darknet_files(folder):
    """The scores that these give on the frames are too far apart for rounding to swap two."""
    random, values = np.random.RandomState(3), []
    cfg = [f"[net]\nwidth={SIDE}\nheight={SIDE}\nchannels=3"]
    for section in SECTIONS:
        if isinstance(section, str):
            cfg.append(section)
            continue
        channels, filters, side = section
        is_head, terms = filters == HEAD, channels * side * side
        ending = "activation=linear" if is_head else "batch_normalize=1\nactivation=leaky"
        cfg.append(f"[convolutional]\nfilters={filters}\nsize={side}\nstride=1\npad=1\n{ending}")
        values.append(random.uniform(-0.2, 0.2, filters))
        if not is_head:
            values += [
                random.uniform(*ends, filters) for ends in ((0.7, 1.3), (-0.1, 0.1), (0.7, 1.3))
            ]
        values.append(random.randn(filters * terms) * np.sqrt((3 if is_head else 2) / terms))
    (folder / "tiny.cfg").write_text("\n".join(cfg))
    header = struct.pack("<3iq", 0, 2, 0, 1)
    (folder / "tiny.weights").write_bytes(header + np.concatenate(values).astype("<f4").tobytes())


class BoxesExample(EngineTest):
    def setUp(self):
        super().setUp()
        write_darknet_files(self.folder)
        for seed, name in enumerate(FRAMES):
            blobs = np.random.RandomState(seed).randint(0, 256, (6, 8, 3), "uint8")
            Image.fromarray(blobs).resize((160, 120)).save(self.folder / name)
        self.script(
            "boxes/convert.py", "tiny.weights", "float.onnx", "--size", SIDE, "--least-score", 0.4
        )

    def script(self, name, *arguments, code=0):
        words = [sys.executable, ROOT / "examples" / name, *map(str, arguments)]
        paths = os.pathsep.join([str(PACKAGE), os.environ.get("PYTHONPATH", "")])
        environment = {**os.environ, "PYTHONPATH": paths}
        done = subprocess.run(
            words, cwd=self.folder, env=environment, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, code, done.stderr)
        return done.stderr if code else done.stdout

    def image(self, frame):
        pixels = np.asarray(Image.open(self.folder / frame).resize((SIDE, SIDE)), "float32")
        return np.ascontiguousarray(pixels.transpose(2, 0, 1)[None] / 255)

    def detections(self, model, *flags):
        """For each frame, ours and ONNX Runtime's: rows of a class, a score and four edges."""
        words = [BIN / "tunectl", "build", model, "-o", "tiny.hone", "--device", self.device]
        words += ["--db", self.database, *flags]
        subprocess.run(words, cwd=self.folder, check=True, capture_output=True)
        lines = self.script("boxes/draw.py", "tiny.hone", *FRAMES, "-o", "drawn").splitlines()
        loaded = onnx.load(self.folder / model)
        for frame, line in zip(FRAMES, lines, strict=True):
            found = json.loads(line)["detections"]
            ours = np.array([[each["class"], each["score"], *each["box"]] for each in found])
            boxes, scores, classes = reference(loaded, {"image": self.image(frame)})
            centres, sizes = boxes[:, :2] * (160, 120), boxes[:, 2:] * (160, 120)
            self.assertGreater(len(scores), 5)
            yield ours, np.column_stack([classes, scores, centres - sizes / 2, centres + sizes / 2])

    def test_the_converted_model_has_the_heads_of_the_darknet_cfg(self):
        model, image = onnx.load(self.folder / "float.onnx"), self.image(FRAMES[0])
        del model.graph.output[:]
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in ("coarse", "fine"))
        cfg, weights = self.folder / "tiny.cfg", self.folder / "tiny.weights"
        engine = hone.Engine(cfg, weights=weights, device="cpu", database=self.database)
        heads = engine.run({"input": image}).values()
        for ours, theirs in zip(heads, reference(model, {"image": image}), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-3)
        weights.write_bytes(weights.read_bytes()[:-4])
        self.assertIn("not the size", self.script("boxes/convert.py", weights, "x.onnx", code=1))

    def test_the_float_boxes_are_onnx_runtimes_and_are_drawn(self):
        for ours, theirs in self.detections("float.onnx", "--fallback"):
            np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-2)
        drawn = np.asarray(Image.open(self.folder / "drawn" / FRAMES[-1]))
        left, top, right, _ = np.clip(ours[-1, 2:], 0, [159, 119] * 2).astype(int)
        edge = drawn[top, (left + right) // 2]
        self.assertEqual((edge.min(), edge.max()), (0, 255))
        refusal = self.script("boxes/draw.py", "tiny.hone", *FRAMES, "-o", ".", code=2)
        self.assertIn("a folder other than theirs", refusal)

    def test_the_calibrated_and_tuned_boxes_are_onnx_runtimes_but_for_near_ties(self):
        self.script("int8/quantise.py", "float.onnx", "int8.onnx", *FRAMES)
        precision = ["--precision", "fp32"] if self.device == "cpu" else []
        pairs = list(self.detections("int8.onnx", *precision, "--tune", "--trials", "1"))
        matched = 0
        for ours, theirs in pairs:
            # A value that rounds the other way moves scores a little, and can swap two boxes.
            sides = np.tile(theirs[:, 4:] - theirs[:, 2:4], 2)
            slack = np.column_stack([np.tile([0, 0.03], (len(theirs), 1)), 0.1 * sides])
            matched += (np.abs(ours[:, None] - theirs) <= slack).all(2).any(0).sum()
        counts = np.sum([(len(ours), len(theirs)) for ours, theirs in pairs], 0)
        self.assertGreater(matched, 0.85 * counts.max(), counts)
