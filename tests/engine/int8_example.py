"""Runs examples/int8 as its user would, on a small detector and made-up photographs."""

import subprocess
import sys

import numpy as np
import onnx
from PIL import Image
from support import ROOT

# isort: split
import models
from engine_cases import Uniform, write_case


def write_example(case):
    """Leaves the samples as samples.npy, and the float model as float.onnx, beside the case."""
    model = models.yolo().model()
    for output in model.graph.output:
        output.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    for node in model.graph.node:
        node.ClearField("name")  # ONNX lets them go without.
    onnx.save(model, case / "float.onnx")
    pixels = Uniform([64, 16, 16, 3], "uint8", 0, 64).draw(1)
    pixels[0, 6:9, 6:9] = 255  # One glare in dim pictures, which is not worth the levels it needs.
    np.save(case / "samples.npy", pixels.transpose(0, 3, 1, 2).astype("float32") / 255)
    images = [f"{number}.png" for number in range(len(pixels))]
    for name, each in zip(images, pixels, strict=True):
        Image.fromarray(each).save(case / name)
    words = [ROOT / "examples/int8/quantise.py", "float.onnx", "int8.onnx", *images]
    subprocess.run([sys.executable, *words], cwd=case, check=True, capture_output=True)
    dim = Uniform([1, 3, 16, 16], low=0, high=0.25)
    write_case(case, onnx.load(case / "int8.onnx"), {"image": dim})
    return case
