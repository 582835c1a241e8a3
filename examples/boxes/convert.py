"""From a Darknet yolov3-tiny weights file to an ONNX model that ends in boxes.

  python convert.py yolov3-tiny.weights float.onnx

The input is an RGB image in [0, 1]. For each box that is found, the outputs have its centre and
size as shares of the image, its score and its class. The file's size tells the number of classes.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

# Width and height in pixels: three for the fine head, and then three for the coarse one.
ANCHORS = [10, 14, 23, 27, 37, 58, 81, 82, 135, 169, 344, 319]
VALUES_BEFORE_HEADS = 8_662_384
VALUES_FOR_HEAD_CHANNEL = (512 + 1) + (256 + 1)
MOST_BOXES_OF_CLASS = 100


class DarknetWeights:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        major, minor = np.frombuffer(data[:8].ljust(8), "<i4").tolist()
        data = data[20 if major * 10 + minor >= 2 else 16 :]
        channels, rest = divmod(
            len(data) - 4 * VALUES_BEFORE_HEADS, 4 * 3 * VALUES_FOR_HEAD_CHANNEL
        )
        if rest != 0 or channels <= 5:
            sys.exit(f"{path} is not the size of a yolov3-tiny's weights, for any count of classes")
        self.classes = channels - 5
        self.values = np.frombuffer(data, "<f4")

    def take(self, *shape: int) -> Any:
        taken, self.values = np.split(self.values, [int(np.prod(shape))])
        return taken.reshape(shape)


class Detector:
    def __init__(self, weights: DarknetWeights, size: int) -> None:
        self.weights, self.size = weights, size
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, values: Any) -> str:
        array = np.asarray(values)
        array = array.astype("float32") if array.dtype.kind == "f" else array
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def add(self, op: str, *operands: Any, name: str = "", **attributes: Any) -> str:
        """An operand that is no name is a constant."""
        name = name or f"{op}_{len(self.nodes)}"
        inputs = [each if isinstance(each, str) else self.constant(each) for each in operands]
        self.nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def block(self, x: str, channels: int, filters: int, side: int = 3) -> str:
        bias, scale, mean, variance = self.weights.take(4, filters)
        factor = scale / np.sqrt(variance + 1e-5)
        kernel = self.weights.take(filters, channels, side, side) * factor.reshape(-1, 1, 1, 1)
        x = self.add("Conv", x, kernel, bias - mean * factor, pads=[side // 2] * 4)
        return self.add("LeakyRelu", x, alpha=0.1)

    def head(self, x: str, channels: int, name: str) -> str:
        filters = 3 * (5 + self.weights.classes)
        bias = self.weights.take(filters)
        return self.add("Conv", x, self.weights.take(filters, channels, 1, 1), bias, name=name)

    def heads(self, x: str) -> tuple[str, str]:
        """The fine one, and the coarse one. Layers take their weights in the file's order."""
        for channels, filters in ((3, 16), (16, 32), (32, 64), (64, 128), (128, 256)):
            detail = self.block(x, channels, filters)
            x = self.add("MaxPool", detail, kernel_shape=[2, 2], strides=[2, 2])
        x = self.add("MaxPool", self.block(x, 256, 512), kernel_shape=[2, 2], pads=[0, 0, 1, 1])
        neck = self.block(self.block(x, 512, 1024), 1024, 256, 1)
        coarse = self.head(self.block(neck, 256, 512), 512, "coarse")
        rounding: Any = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        x = self.add("Resize", self.block(neck, 256, 128, 1), "", [1.0, 1, 2, 2], **rounding)
        x = self.block(self.add("Concat", x, detail, axis=1), 384, 256)
        return self.head(x, 256, "fine"), coarse

    def candidates(self, head: str, stride: int, anchors: Any) -> tuple[str, str]:
        """A box for each anchor of each cell, and its score for each class."""
        cells, classes = self.size // stride, self.weights.classes
        x = self.add("Reshape", head, [3, 5 + classes, cells * cells])
        x = self.add("Transpose", x, perm=[0, 2, 1])
        offset, growth, presence, kinds = (
            self.add("Slice", x, [first], [end], [2])
            for first, end in ((0, 2), (2, 4), (4, 5), (5, 5 + classes))
        )
        corners = np.indices((cells, cells), "float32")[::-1].reshape(2, -1).T
        centre = self.add("Mul", self.add("Add", self.add("Sigmoid", offset), corners), 1 / cells)
        extent = self.add("Mul", self.add("Exp", growth), anchors.reshape(3, 1, 2) / self.size)
        boxes = self.add("Reshape", self.add("Concat", centre, extent, axis=2), [1, -1, 4])
        scores = self.add("Mul", self.add("Sigmoid", presence), self.add("Sigmoid", kinds))
        return boxes, self.add("Reshape", scores, [1, -1, classes])

    def model(self, anchors: list[int], least_score: float, most_overlap: float) -> onnx.ModelProto:
        parts = map(self.candidates, self.heads("image"), (16, 32), np.reshape(anchors, (2, 6)))
        boxes, scores = (self.add("Concat", *each, axis=1) for each in zip(*parts, strict=True))
        scores = self.add("Transpose", scores, perm=[0, 2, 1])
        limits = [MOST_BOXES_OF_CLASS], [most_overlap], [least_score]
        kept = self.add("NonMaxSuppression", boxes, scores, *limits, center_point_box=1)
        self.add("GatherND", boxes, self.add("Gather", kept, [0, 2], axis=1), name="boxes")
        self.add("GatherND", scores, kept, name="scores")
        self.add("Gather", kept, 1, axis=1, name="classes")
        port = helper.make_tensor_value_info
        image = port("image", TensorProto.FLOAT, [1, 3, self.size, self.size])
        outputs = [
            port("boxes", TensorProto.FLOAT, ["found", 4]),
            port("scores", TensorProto.FLOAT, ["found"]),
            port("classes", TensorProto.INT64, ["found"]),
        ]
        graph = helper.make_graph(self.nodes, "yolov3-tiny", [image], outputs, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("weights", type=Path)
    parser.add_argument("result", type=Path)
    parser.add_argument("--size", type=int, default=416, help="the image's side: a multiple of 32")
    parser.add_argument("--anchors", type=int, nargs=12, default=ANCHORS, metavar="N")
    parser.add_argument("--least-score", type=float, default=0.25)
    parser.add_argument("--most-overlap", type=float, default=0.45)
    options = parser.parse_args()
    if options.size <= 0 or options.size % 32 != 0:
        parser.error("--size must be a multiple of 32")
    if options.result.suffix != ".onnx":
        parser.error("the result's name must end in .onnx")
    detector = Detector(DarknetWeights(options.weights), options.size)
    model = detector.model(options.anchors, options.least_score, options.most_overlap)
    onnx.save(model, options.result)


if __name__ == "__main__":
    main()
