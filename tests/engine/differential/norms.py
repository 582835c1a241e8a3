"""Norms and gates in the many ways that they are spelled, and in some that only look like them."""

import math

import numpy as np

from .ordinary import OrdinaryGraph
from .tensors import FLOAT


class NormGraph(OrdinaryGraph):
    def __init__(self, seed, opset, on_gpu):
        super().__init__(seed, opset, on_gpu)
        self.pick([self.of_rows, self.of_rows, self.of_images, self.gated])()

    def summed(self, x):
        """Now and then with a residual, whose sum another node may read."""
        if self.chance(0.5):
            return x
        x = self.add("Add", x, self.numbers(*x.shape[self.pick([0, 0, 0, 1]) :]))
        if self.chance(0.3):
            self.add("Neg", x)
        if self.chance(0.3):
            self.turned(x, *reversed(range(len(x.shape))))
        return x

    def finished(self, x, per_channel):
        """Constants in any order, which may vary along the wrong axis, and activations."""
        for _ in range(self.between(0, 3)):
            op = self.pick(["Mul", "Mul", "Add", "Add", "Relu", "Tanh"])
            if op in ("Mul", "Add"):
                wrong = (x.shape[-2], 1)
                shape = self.pick([per_channel] * 4 + [(), wrong, x.shape[-1:]])
                operands = [x, self.numbers(*shape, constant=self.chance(0.9))]
                x = self.add(op, *operands[:: self.pick([1, -1])])
            else:
                x = self.add(op, x)
        return x

    def spelled(self, x, axis):
        def mean(of):
            axes = [self.between(0, 2)] if self.chance(0.1) else list(range(axis, 3))
            return self.add("ReduceMean", of, axes=axes)

        if self.chance(0.5):
            x = self.add("Sub", x, mean(x))
        squares = self.add("Mul", x, x) if self.chance(0.5) else self.add("Pow", x, self.number(2))
        root = self.add("Sqrt", self.add("Add", mean(squares), self.number(0.1)))
        if self.chance(0.15):
            self.add("Neg", root)
        if self.chance(0.5):
            return self.add("Div", x, root)
        return self.add("Mul", self.add("Reciprocal", root), x)

    def of_rows(self):
        x = self.numbers(self.pick([1, 2]), self.pick([1, 4, 6]), 6)
        if self.chance(0.5):
            x = self.projected(x, self.pick([4, 6, 33]))
        x, axis, kind = self.summed(x), self.pick([2, 2, 2, 1]), self.between(0, 3)
        row = x.shape[axis:]
        if kind == 0:
            y = self.add("Softmax", x, axis=axis)
        elif kind == 1 and self.opset >= 17:
            given = [
                self.numbers(*row, constant=self.chance(0.9)) for _ in range(self.pick([1, 2]))
            ]
            y = self.add("LayerNormalization", x, *given, axis=axis, epsilon=0.1)
        else:
            y = self.spelled(x, axis)
        self.finished(y, row)

    def of_images(self):
        n, c, size = self.pick([1, 2]), self.pick([4, 6]), self.pick([(5,), (3, 4), (4, 4)])
        x = self.numbers(n, c, *size)
        if self.chance(0.5):
            weights = self.random.normal(0, 0.4, (c, c, *[1] * len(size))).astype(FLOAT)
            x = self.add("Conv", x, self.source(weights, True))
        x, kind = self.summed(x), self.between(0, 3)
        given = [self.numbers(c, constant=True) for _ in range(2)]
        if kind == 0:
            y = self.add("InstanceNormalization", x, *given, epsilon=0.1)
        elif kind == 1 and self.opset >= 21:
            y = self.add("GroupNormalization", x, *given, num_groups=2, epsilon=0.1)
        else:
            groups = self.pick(
                [each for each in (1, 2, 2, 3, 4) if c * math.prod(size) % each == 0]
            )
            samples = 1 if self.chance(0.1) else n
            gain = self.pick([1] * 5 + [2])
            given = [self.source(np.full(groups, each, FLOAT), True) for each in (gain, 0)]
            grouped = self.reshaped(x, samples, groups, -1)
            y = self.add("InstanceNormalization", grouped, *given, epsilon=0.1)
            y = self.reshaped(y, *self.pick([x.shape, x.shape, (n, c, -1), (n, -1, c)]))
        self.finished(y, (y.shape[1], *[1] * (len(y.shape) - 2)))

    def gated(self):
        x, width = self.numbers(self.pick([1, 3]), 5, 6), self.pick([4, 8, 8, 24])
        gate, partner = (self.projected(x, width) for _ in range(2))
        gate = self.finished(gate, (width,))
        if self.chance(0.2):
            partner = self.finished(partner, (width,))
        self.add("Mul", *[gate, partner][:: self.pick([1, -1])])
        if self.chance(0.2):
            self.add("Neg", self.pick([gate, partner, self.projected(x, width)]))
