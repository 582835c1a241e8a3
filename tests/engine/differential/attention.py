"""Attention in the many ways that it is spelled, and in some that only look like it."""

import numpy as np

from .ordinary import OrdinaryGraph
from .tensors import FLOAT

FILLS = [-np.inf, -np.inf, np.finfo(FLOAT).min, -1e9, -1e4, -3.0]


class AttentionGraph(OrdinaryGraph):
    def __init__(self, seed, opset, on_gpu):
        super().__init__(seed, opset, on_gpu)
        self.batch, self.kv_heads, self.group = (self.pick([1, 2, 3]) for _ in range(3))
        self.queries = self.pick([1, 4, 9, 9, 20])
        self.keys = self.pick([self.queries] * 4 + [1, 6, 23])
        self.size = self.pick([1, 3, 4, 8, 8])
        self.heads = self.kv_heads * self.group
        self.attend(*self.operands())

    def operands(self):
        """Each as [batch][head][token][column]."""
        sizes = [self.size, self.size, self.pick([self.size, self.size, 4])]
        counts = [self.heads, self.kv_heads, self.kv_heads]
        shapes = list(zip(counts, [self.queries, self.keys, self.keys], sizes, strict=True))
        if self.chance(0.25):
            return [self.given(*shape) for shape in shapes]
        x = self.numbers(self.batch, self.queries, 6)
        widths = [count * size for count, _, size in shapes]
        if self.keys == self.queries and self.chance(0.35):
            flat = self.add(
                "Split", self.projected(x, sum(widths)), split=widths, axis=-1, outputs=3
            )
        else:
            memory = x if self.keys == self.queries else self.numbers(self.batch, self.keys, 6)
            flat = list(map(self.projected, [x, memory, memory], widths))
        return [
            self.turned(self.reshaped(each, self.batch, tokens, count, size), 0, 2, 1, 3)
            for each, (count, tokens, size) in zip(flat, shapes, strict=True)
        ]

    def given(self, *shape):
        """An input with its axes in any order, and at times with more in it than is read."""
        shape = [self.batch, *shape]
        axes, axis = self.random.permutation(4), self.between(0, 3)
        first, step = self.pick([0, 0, 0, 1, 4]), self.pick([1, 1, 1, 2])
        shape[axis] = first + shape[axis] * step
        x = self.turned(self.numbers(*np.array(shape)[axes]), *np.argsort(axes).tolist())
        return self.add("Slice", x, starts=[first], ends=[999], axes=[axis], steps=[step])

    def repeated(self, x):
        if self.group == 1 or (self.kv_heads == 1 and self.chance(0.4)):
            return x
        if self.chance(0.1):
            return self.add("Tile", x, repeats=[1, self.group, 1, 1])
        axis = self.pick([2] * 9 + [1])
        copies = [self.group if each == axis else 1 for each in range(5)]
        spread = self.add("Expand", self.add("Unsqueeze", x, axes=[axis]), shape=copies)
        return self.reshaped(spread, self.batch, self.heads, *x.shape[2:])

    def scaled(self, x):
        if self.chance(0.6):
            return x
        factor = self.number(self.pick([0.5, 0.8, 1.25, self.size**-0.5, 0.7, 0.9, -0.5]))
        return self.add(*self.pick([("Mul", x, factor), ("Mul", factor, x), ("Div", x, factor)]))

    def diagonal(self):
        """Whether a query sees a key."""
        offset = self.keys - self.queries + self.pick([0] * 6 + [1, -1])
        if self.chance(0.3):
            return self.source(np.tri(self.queries, self.keys, offset, bool), True)
        rows, columns = (
            self.add("Range", *(self.source(np.array(each), True) for each in (first, end, 1)))
            for first, end in ((offset, offset + self.queries), (0, self.keys))
        )
        rows = self.add("Unsqueeze", rows, axes=[1])
        if self.chance(0.3):
            return self.add("Not", self.add("Greater", columns, rows))
        return self.add(
            *self.pick([("LessOrEqual", columns, rows), ("GreaterOrEqual", rows, columns)])
        )

    def mask_shape(self):
        whole = self.batch, self.heads, self.queries, self.keys
        return [
            n if self.chance(kept) else 1
            for n, kept in zip(whole, (0.7, 0.3, 0.3, 0.95), strict=True)
        ]

    def visible(self):
        if self.chance(0.4):
            return self.diagonal()
        flags = self.source(self.random.random(self.mask_shape()) < self.pick([0.2, 0.8]), False)
        if self.chance(0.4):
            flags = self.add("Expand", flags, shape=[self.batch, 1, self.queries, self.keys])
        if self.chance(0.4):
            return flags
        diagonal = self.add("Not", self.diagonal()) if self.chance(0.2) else self.diagonal()
        return self.add(self.pick(["And", "And", "Or"]), diagonal, flags)

    def masked(self, scores):
        if self.chance(0.2):
            bias = self.numbers(*self.mask_shape())
            if self.chance(0.4):
                bias = self.add(
                    "Where", self.diagonal(), *[bias, self.number(0)][:: self.pick([1, -1])]
                )
            return self.add(self.pick(["Add", "Sub"]), scores, bias)
        visible, fill = self.visible(), self.pick(FILLS)
        if self.chance(0.2):
            return self.add("Where", visible, scores, self.number(fill))
        if self.chance(0.2):
            return self.add("Where", self.add("Not", visible), self.number(fill), scores)
        # Adding these rounds a hidden row's scores coarsely, and so differently for each oracle.
        fill = -np.inf if fill in (-1e9, -1e4) else fill
        bias = self.add("Where", visible, self.number(0), self.number(fill))
        return self.add("Add", *self.pick([(scores, bias), (bias, scores)]))

    def attend(self, q, k, v):
        k, v = self.scaled(self.repeated(k)), self.repeated(v)
        q, k = self.scaled(q), self.scaled(self.turned(k, 0, 1, 3, 2))
        flattens = k.shape[1] == v.shape[1] == self.heads and self.chance(0.3)

        def flat(x):
            return self.reshaped(x, -1, *x.shape[2:]) if flattens else x

        def whole(x):
            return self.reshaped(x, self.batch, self.heads, *x.shape[1:]) if flattens else x

        scores = self.scaled(whole(self.add("MatMul", flat(q), flat(k))))
        for _ in range(self.pick([0, 1, 1, 1, 2])):
            scores = self.masked(scores)
        if self.chance(0.1):
            scores = self.add("Mul", scores, self.number(0.5))
        weights = self.add("Softmax", flat(scores), axis=self.pick([-1] * 15 + [-2]))
        if self.chance(0.5):
            filler = self.number(self.pick([0] * 9 + [1]))
            weights = self.add("Where", self.add("IsNaN", weights), filler, weights)
        if self.chance(0.2):
            weights = self.add("Cast", weights, to=1)
        result = whole(self.add("MatMul", weights, flat(v)))
        if self.chance(0.7):
            result = self.turned(
                result, *self.pick([(0, 2, 1, 3), self.random.permutation(4).tolist()])
            )
            self.reshaped(result, *result.shape[:2], -1)
