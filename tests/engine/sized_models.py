"""Small models whose sizes are open, written as exporters write them."""

import numpy as np
import onnx
from models import Net

END = np.iinfo("int64").max


class SizedNet(Net):
    """An input's extent may be a name."""

    def extent(self, x, axis):
        return self.Shape(x, start=axis, end=axis + 1)

    def count(self, x, axis):
        return self.Squeeze(self.extent(x, axis))

    def shape(self, *extents):
        return self.Concat(*(each if isinstance(each, str) else [each] for each in extents), axis=0)

    def named(self, name, x):
        """Gives the node that makes `x` this output instead."""
        self.nodes[-1].output[0] = name
        assert self.nodes[-1].name == x
        return name

    def model(self):
        model = super().model()
        for domain in {node.domain for node in self.nodes} - {""}:
            model.opset_import.add(domain=domain, version=1)
        return model

    def save(self, path):
        onnx.save(self.model(), path)
        return path

    def heads(self, x, width, count):
        shape = self.shape(self.extent(x, 0), self.extent(x, 1), count, 8)
        return self.Transpose(
            self.Reshape(self.linear(x, width, 8 * count), shape), perm=[0, 2, 1, 3]
        )

    def attend(self, x, q, k, v, visible):
        scores = self.MatMul(self.Mul(q, 0.6), self.Mul(self.Transpose(k, perm=[0, 1, 3, 2]), 0.6))
        weights = self.Softmax(self.Add(scores, self.Where(visible, 0.0, -3.4e38)))
        weights = self.Where(self.IsNaN(weights), 0.0, weights)
        mixed = self.Transpose(self.MatMul(weights, v), perm=[0, 2, 1, 3])
        joined = self.Reshape(mixed, self.shape(self.extent(x, 0), self.extent(x, 1), -1))
        return self.Add(self.linear(joined, 32, 32), x)

    def norm(self, x):
        return self.LayerNormalization(x, *self.weights(2, 32, terms=1))


def encoder():
    """With a padding mask, and the mean of its tokens."""
    net = SizedNet()
    ids = net.input("ids", "batch", "tokens", dtype="int64")
    mask = net.input("mask", "batch", "tokens", dtype="int64")
    places = net.Slice(np.arange(64)[None], [0], net.extent(ids, 1), [1])
    x = net.Add(net.Gather(net.weights(600, 32), ids), net.Gather(net.weights(64, 32), places))
    visible = net.Unsqueeze(net.Cast(mask, to=onnx.TensorProto.BOOL), [1, 2])
    for _ in range(2):
        x = net.norm(x)
        x = net.attend(x, *(net.heads(x, 32, 4) for _ in range(3)), visible)
    return net.give(x, net.ReduceMean(x, [1], keepdims=0))


def decoder():
    """Two blocks, whose four heads share two of keys and values."""
    net = SizedNet()
    ids = net.input("ids", "batch", "tokens", dtype="int64")
    mask = net.input("attention_mask", "batch", "total", dtype="int64")
    pasts = [net.input(f"past{number}", "batch", 2, "past", 8) for number in range(4)]
    past = net.count(pasts[0], 2)
    total = net.Add(past, net.count(ids, 1))
    places = net.Range(past, total, 1)
    x = net.Add(net.Gather(net.weights(50, 32), ids), net.Gather(net.weights(600, 32), places))
    visible = net.And(
        net.LessOrEqual(net.Range(0, total, 1), net.Unsqueeze(places, [1])),
        net.Unsqueeze(net.Cast(mask, to=onnx.TensorProto.BOOL), [1, 2]),
    )

    def cached(number):
        joined = net.Concat(pasts[number], net.heads(x, 32, 2), axis=2)
        present = net.named(f"present{number}", joined)
        batch, length = net.extent(present, 0), net.extent(present, 2)
        copies = net.Expand(net.Unsqueeze(present, [2]), net.shape(batch, 2, 2, length, 8))
        return net.Reshape(copies, net.shape(batch, 4, length, 8))

    for block in range(2):
        x = net.norm(x)
        x = net.attend(x, net.heads(x, 32, 4), cached(2 * block), cached(2 * block + 1), visible)
    logits = net.linear(net.Slice(x, [-1], [END], [1]), 32, 50)
    return net.give(net.named("logits", logits), *(f"present{number}" for number in range(4)))


def fused_decoder():
    """The same ports, with ONNX's own Attention and RotaryEmbedding."""
    net = SizedNet(opset=23)
    ids = net.input("ids", "batch", "tokens", dtype="int64")
    mask = net.input("attention_mask", "batch", "total", dtype="int64")
    pasts = [net.input(f"past{number}", "batch", 2, "past", 8) for number in range(4)]
    places = net.Range(net.count(pasts[0], 2), net.count(mask, 1), 1)
    places = net.Expand(places, net.Shape(ids))
    visible = net.Unsqueeze(net.Cast(mask, to=onnx.TensorProto.BOOL), [1, 2])
    visible = net.Expand(visible, net.shape(net.extent(ids, 1), 1))
    x = net.Gather(net.weights(50, 32), ids)
    for first in (0, 2):
        q, k = (
            net.RotaryEmbedding(net.heads(x, 32, count), *net.weights(2, 64, 4, terms=1), places)
            for count in (4, 2)
        )
        mixed, *_ = net.Attention(
            q, k, net.heads(x, 32, 2), visible, *pasts[first : first + 2], is_causal=1, results=3
        )
        net.nodes[-1].output[1:] = f"present{first}", f"present{first + 1}"
        x = net.norm(net.Reshape(net.Transpose(mixed, perm=[0, 2, 1, 3]), [0, 0, 32]))
    return net.give(net.named("logits", x), *(f"present{number}" for number in range(4)))


def runtime_decoder():
    """ONNX Runtime's own causal attention, on tokens that are vectors already."""
    net = SizedNet()
    x = net.input("x", "batch", "tokens", 16)
    pasts = [net.input(f"past{number}", "batch", 2, "past", 8) for number in range(2)]
    operands = [net.linear(x, 16, 16) for _ in range(3)]
    net.MultiHeadAttention(*operands, "", "", "", *pasts, num_heads=2, unidirectional=1)
    net.nodes[-1].domain = "com.microsoft"
    net.nodes[-1].output[:] = "y", "present0", "present1"
    return net.give(*net.nodes[-1].output)


def detector():
    """It halves an image and joins it again, and lists the places of two scales."""
    net = SizedNet()
    fine = net.Relu(net.conv(net.input("image", "batch", 3, "height", "width"), 3, 8))
    coarse = net.conv(net.MaxPool(fine, kernel_shape=[2, 2], strides=[2, 2]), 8, 8)
    joined = net.Concat(net.Resize(coarse, "", [1.0, 1, 2, 2]), fine, axis=1)
    heads = [net.Reshape(each, [0, 8, -1]) for each in (net.conv(joined, 16, 8), coarse)]
    return net.give(net.Concat(*heads, axis=2), net.GlobalAveragePool(joined))
