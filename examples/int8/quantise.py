"""From a float model and sample images to an int8 model, with ONNX Runtime's quantiser.

  pip install onnx onnxruntime pillow
  python quantise.py float.onnx int8.onnx samples/*.jpg
  tunectl run int8.onnx --tune --data input=image.npy -o results

A sample is an image, which is scaled to the model's NCHW input and to [0, 1], or a .npy file that
you have prepared as the model expects.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnxruntime import quantization
from PIL import Image

# Left to itself, the quantiser would also round the arithmetic on shapes and scales.
OPERATORS = ["Conv", "Gemm", "MatMul", "Relu", "LeakyRelu", "Clip", "MaxPool"]


class Samples:
    """What the quantiser takes for a CalibrationDataReader."""

    def __init__(self, model_input: Any, files: list[Path]) -> None:
        self.name = model_input.name
        self.shape = [dim.dim_value for dim in model_input.type.tensor_type.shape.dim]
        self.files = iter(files)

    def load(self, file: Path) -> Any:
        if file.suffix == ".npy":
            return np.load(file)
        image = Image.open(file).convert("RGB")
        image = image.resize((self.shape[3] or image.width, self.shape[2] or image.height))
        return np.asarray(image, "float32").transpose(2, 0, 1)[None] / 255

    def get_next(self) -> dict[str, Any] | None:
        file = next(self.files, None)
        return None if file is None else {self.name: self.load(file)}


def entropy_ranges(model: Path, samples: Samples) -> dict[str, Any]:
    """For each tensor, the range whose rounding changes its histogram least (by KL divergence).

    quantize_static's own entropy method has as many bins as levels, so it never clips anything.
    """
    with tempfile.TemporaryDirectory() as folder:
        calibrator = quantization.create_calibrator(
            model,
            OPERATORS,
            f"{folder}/augmented.onnx",
            quantization.CalibrationMethod.Entropy,
            extra_options={"num_bins": 1024, "num_quantized_bins": 256},
        )
        calibrator.collect_data(samples)
        return {name: found.range_value for name, found in calibrator.compute_data().items()}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("result", type=Path)
    parser.add_argument("samples", type=Path, nargs="+")
    options = parser.parse_args()
    model = onnx.load(options.model)
    graph = model.graph
    # The first layer sees the raw image, and loses the most to rounding.
    first = next(node for node in graph.node if node.op_type in ("Conv", "Gemm", "MatMul"))
    first.name = f"float_{first.name}"  # It is left out by name, and names need not be unique.
    ranges = entropy_ranges(options.model, Samples(graph.input[0], options.samples))
    overrides = {name: [{"rmin": low, "rmax": high}] for name, (low, high) in ranges.items()}
    quantization.quantize_static(
        model,
        options.result,
        Samples(graph.input[0], options.samples),
        quant_format=quantization.QuantFormat.QDQ,
        per_channel=True,
        op_types_to_quantize=OPERATORS,
        nodes_to_exclude=[first.name],
        extra_options={"TensorQuantOverrides": overrides},
    )


if __name__ == "__main__":
    main()
