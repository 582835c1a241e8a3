"""How few launches a transformer's block takes, and that they compute it."""

import numpy as np
from model_case import ModelCase, reference
from support import BIN

# isort: split
import models
from engine_cases import BOUNDS

WIDTH = 32


def spelled_norm(net, x, centred):
    if centred:
        x = net.Sub(x, net.ReduceMean(x, axes=[-1]))
    root = net.Sqrt(net.Add(net.ReduceMean(net.Pow(x, 2.0), axes=[-1]), 1e-5))
    if centred:
        return net.Add(net.Mul(net.Div(x, root), net.weights(WIDTH)), net.weights(WIDTH))
    return net.Mul(net.weights(WIDTH), net.Mul(x, net.Reciprocal(root)))


def heads(net, x):
    return net.Transpose(net.Reshape(x, [0, 0, -1, 8]), perm=[0, 2, 1, 3])


def attended(net, q, k, v, mask):
    scores = net.Div(net.MatMul(q, net.Transpose(k, perm=[0, 1, 3, 2])), np.sqrt(8))
    mixed = net.MatMul(net.Softmax(net.Add(scores, mask), axis=-1), v)
    return net.Reshape(net.Transpose(mixed, perm=[0, 2, 1, 3]), [0, 0, WIDTH])


def encoder(blocks):
    net = models.Net(17)
    x, flags = net.input("x", 2, 10, WIDTH), net.input("flags", 2, 1, 1, 10, high=4)
    visible = net.Expand(net.Greater(flags, 0.0), [2, 1, 10, 10])
    for _ in range(blocks):
        operands = [heads(net, net.linear(x, WIDTH, WIDTH)) for _ in range(3)]
        mixed = attended(net, *operands, net.Where(visible, 0.0, -3e38))
        x = spelled_norm(net, net.Add(net.linear(mixed, WIDTH, WIDTH), x), True)
        inner = net.Relu(net.linear(x, WIDTH, 64))
        x = spelled_norm(net, net.Add(net.linear(inner, 64, WIDTH), x), True)
    return net.give(x)


def decoder(blocks, tokens=12):
    net = models.Net(17)
    x = net.input("x", 1, tokens, WIDTH)
    cos, sin = (net.constant(each) for each in net.random.uniform(-1, 1, (2, tokens, 8)))
    mask = net.constant(np.where(np.tri(tokens), 0, np.finfo("float32").min).astype("float32"))

    def product(x, k, n):
        return net.MatMul(x, net.weights(k, n, terms=k))

    def rotated(x):
        halves = net.Neg(net.Slice(x, [4], [8], [3])), net.Slice(x, [0], [4], [3])
        return net.Add(net.Mul(x, cos), net.Mul(net.Concat(*halves, axis=3), sin))

    def repeated(x):
        return net.Reshape(net.Expand(net.Unsqueeze(x, [2]), [1, 1, 2, 1, 1]), [1, 4, tokens, 8])

    for _ in range(blocks):
        normed = spelled_norm(net, x, False)
        q, k, v = (heads(net, product(normed, WIDTH, n)) for n in (WIDTH, 16, 16))
        mixed = attended(net, rotated(q), repeated(rotated(k)), repeated(v), mask)
        x = net.Add(x, product(mixed, WIDTH, WIDTH))
        normed = spelled_norm(net, x, False)
        gate = net.Tanh(product(normed, WIDTH, 48))
        x = net.Add(x, product(net.Mul(gate, product(normed, WIDTH, 48)), 48, WIDTH))
    return net.give(x)


class Blocks(ModelCase):
    def plan(self, net, precision):
        """Checks the results too."""
        command = [BIN / "engine_probe", "--precision", precision]
        printed = self.assert_matches(net.write(self.folder), command, BOUNDS[precision])
        return [line.split("\t") for line in printed.splitlines()]

    def test_an_encoders_block_takes_seven_launches(self):
        for precision in ("fp32", "fp16"):
            two, three = (self.plan(encoder(blocks), precision) for blocks in (2, 3))
            self.assertEqual(len(three) - len(two), 7)
            self.assertEqual(sum("mask=padding" in step[2] for step in two), 2)

    def test_a_decoders_block_takes_one_more_for_its_rotation(self):
        for precision in ("fp32", "fp16"):
            two, three = (self.plan(decoder(blocks), precision) for blocks in (2, 3))
            self.assertEqual(len(three) - len(two), 8)
            self.assertEqual(
                sum("kv_heads=2 q=12 k=12 d=8 mask=causal " in step[2] for step in two), 2
            )

    def test_the_cpus_own_kernels_compute_both(self):
        for make in (encoder, decoder):
            self.assert_matches(make(2).write(self.folder / make.__name__), self.command, 1e-5)

    def test_merged_layers_of_one_size_keep_their_own_weights(self):
        net = models.Net()
        x = net.input("x", 3, 4)
        for _ in range(2):
            x = net.Mul(net.linear(x, 4, 4), net.MatMul(x, net.Neg(net.weights(4, 4))))
        data = {"x": net.inputs["x"].draw(0)}
        self.assert_same(self.outputs(net.give(x).model(), data), reference(net.model(), data))

    def test_a_result_inside_a_norm_or_an_attention_can_still_be_asked_for(self):
        net = decoder(1)
        net.give(*(node.name for node in net.nodes if node.op_type in ("Sqrt", "Softmax", "Tanh")))
        data = {"x": net.inputs["x"].draw(0)}
        self.assert_same(self.outputs(net.model(), data), reference(net.model(), data))

    def test_a_prefix_mask_is_each_samples_own(self):
        net = models.Net(17)
        operands = [heads(net, net.input(name, 2, 6, WIDTH)) for name in "qkv"]
        prefix = net.Greater(net.input("flags", 2, 1, 1, 6), 0.0)
        mask = net.Where(net.Or(np.tri(6, dtype=bool), prefix), 0.0, -np.inf)
        model = net.give(attended(net, *operands, mask)).model()
        data = {name: each.draw(seed) for seed, (name, each) in enumerate(net.inputs.items())}
        data["flags"] = np.float32([[1, 1, 0, 0, 0, 0], [1, 1, 1, 1, 1, 0]]).reshape(2, 1, 1, 6)
        self.assert_same(self.outputs(model, data), reference(model, data))

    def test_what_is_nearly_a_norm_keeps_its_own_result(self):
        net = models.Net(17)
        x, other = net.input("x", 4, 4), net.input("other", 4, 4)

        def divided(top, squared, axis=1, power=2.0, keepdims=1):
            mean = net.ReduceMean(net.Pow(squared, power), axes=[axis], keepdims=keepdims)
            return net.Div(top, net.Sqrt(net.Add(mean, 0.1)))

        shifted = [net.Sub(x, net.ReduceMean(y, axes=[axis])) for y, axis in ((x, 0), (other, 1))]
        net.give(
            divided(x, other), divided(x, x, 0), divided(x, x, 1, 4.0), divided(x, x, 1, 2.0, 0)
        )
        net.give(*(divided(each, each) for each in shifted), net.Add(divided(x, x), net.weights(4)))
        data = {name: each.draw(seed) for seed, (name, each) in enumerate(net.inputs.items())}
        self.assert_same(self.outputs(net.model(), data), reference(net.model(), data))

    def test_a_norms_sum_is_stored_before_its_conversion_reads_it(self):
        net = models.Net(17)
        both = net.Add(net.input("a", 1, 4, 3, 5), net.input("b", 1, 4, 3, 5))
        net.give(both, net.InstanceNormalization(both, net.weights(4), net.weights(4)))
        data = {name: each.draw(seed) for seed, (name, each) in enumerate(net.inputs.items())}
        self.assert_same(self.outputs(net.model(), data), reference(net.model(), data))

    def test_a_norm_of_halves_runs_on_the_cpu(self):
        net = models.Net(17)
        halves = [net.Cast(net.input(name, 4, 6), to=10) for name in "ab"]
        net.give(net.Cast(net.Softmax(net.Add(*halves)), to=1))
        data = {name: each.draw(seed) for seed, (name, each) in enumerate(net.inputs.items())}
        for got, wanted in zip(
            self.outputs(net.model(), data), reference(net.model(), data), strict=True
        ):
            np.testing.assert_allclose(got, wanted, atol=2e-3)
