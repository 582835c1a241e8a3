"""A graph whose operands are ordinary numbers, so that one bound serves for every result."""

import numpy as np

from .graph import Graph
from .oracles import settle
from .tensors import FLOAT, Tensor


class OrdinaryGraph(Graph):
    def __init__(self, seed, opset, on_gpu):
        super().__init__(seed, max(opset, 14), on_gpu)
        self.edges, self.all_constant = 0, False

    def outputs(self):
        read = {name for node in self.nodes for name in node.input}
        random = np.random.default_rng(self.seed)
        return [each for each in self.results if each.name not in read or random.random() < 0.01]

    def _evaluate(self, node, operands):
        arrays = {each.name: each.value for each in operands}
        values = settle(node, arrays, self.opset, 1e-4)(arrays)
        if node.op_type == "Softmax":  # ONNX Runtime gives numbers for a row of minus infinity.
            hidden = np.isneginf(operands[0].value).all(node.attribute[0].i, keepdims=True)
            values = [np.where(hidden, np.nan, values[0])]
        return [
            Tensor(name, value, np.full(value.shape, 5e-5 * (value.dtype == FLOAT)), True)
            for name, value in zip(node.output, values, strict=True)
        ]

    def numbers(self, *shape, constant=False):
        return self.source(self.random.normal(size=shape).astype(FLOAT), constant)

    def number(self, value):
        return self.source(np.array(value, FLOAT), True)

    def reshaped(self, x, *shape):
        return self.add("Reshape", x, shape=list(shape))

    def turned(self, x, *axes):
        return self.add("Transpose", x, perm=list(axes))

    def projected(self, x, width):
        y = self.add(
            "MatMul", x, self.source(self.random.normal(0, 0.4, (6, width)).astype(FLOAT), True)
        )
        return self.add("Add", y, self.numbers(width, constant=True)) if self.chance(0.6) else y
