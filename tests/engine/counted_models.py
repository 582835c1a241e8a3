"""Small models whose shapes the data decides."""

import numpy as np
from models import Net
from onnx import ValueInfoProto, helper, numpy_helper

END = 2**63 - 1


def rows_where(net, x, mask):
    return net.GatherND(x, net.Transpose(net.NonZero(mask)))


def selected():
    """Two sets of the rows of `x`, each of which may be empty."""
    net = Net(18)
    x, keys = net.input("x", 9, 4), net.input("keys", 2, 9)
    first, second = (rows_where(net, x, net.Greater(net.Gather(keys, i), 0.0)) for i in (0, 1))
    return net, first, second


def movement():
    net, a, b = selected()
    joined, turned = net.Concat(a, net.weights(2, 4), b, axis=0), net.Transpose(a)
    count = net.Shape(a, end=1)
    return net.give(
        turned,
        joined,
        net.Concat(turned, net.Transpose(b), axis=1),
        net.Reshape(turned, [-1]),
        net.Reshape(a, net.Concat([2, 2], count, axis=0), allowzero=1),
        net.Reshape(joined, [-1, 2]),
        net.Flatten(net.Unsqueeze(turned, [0]), axis=2),
        net.Slice(joined, [1], [-1]),
        net.Slice(joined, [-3], [END]),
        net.Slice(joined, [-1, 3], [-END, 0], [0, 1], [-2, -1]),
        net.Slice("x", count, [END]),
        *net.Split(joined, net.Concat(count, net.Add(net.Shape(b, end=1), 2), axis=0), results=2),
        net.Pad(joined, net.Concat([-1, 1], net.Sub(9, count), [0], axis=0), 7.0),
        net.Expand(net.weights(4), net.Concat(count, [1], axis=0)),
        net.Range(net.Size(a), 2, -3),
        net.ConstantOfShape(net.Shape(b), value=numpy_helper.from_array(np.int32([5]))),
        net.Cast(count, to=1),
    )


def arithmetic():
    net, a, b = selected()
    ones = net.Slice(a, [0], [1])
    pairs = net.Sub(net.Unsqueeze(a, [1]), b)
    column = net.Gather(a, 0, axis=1)
    count = net.Min(net.Shape(column), [3])
    best, places = net.TopK(column, count, results=2)
    return net.give(
        net.Sigmoid(pairs),
        net.Add(net.Concat(a, b, axis=0), net.Concat(b, a, axis=0)),
        net.Mul(ones, a),
        *(getattr(net, op)(pairs, [0, 1]) for op in ("ReduceSum", "ReduceProd", "ReduceL2")),
        net.ReduceMax(net.Concat(net.Sub(a, 5.0), np.full((1, 4), -9.0), axis=0), [0], keepdims=0),
        net.ArgMax(net.Concat(a, net.weights(1, 4), axis=0), axis=1),
        net.Softmax(a),
        net.CumSum(column, 0, reverse=1),
        best,
        net.Gather(a, places),
        *net.TopK(column, count, largest=0, results=2),
        net.Gather(net.Concat(net.weights(1, 4), a, axis=0), [-1, 0]),
        net.GatherElements(a, net.Cast(net.Greater(a, 0.0), to=7), axis=1),
        net.NonZero(net.Greater(pairs, 0.5)),
        net.Compress(a, net.Less(column, 0.0), axis=0),
        net.ScatterND("x", net.Unsqueeze(places, [1]), net.Slice(a, [0], count)),
    )


def branch(net, make):
    """A subgraph of the nodes that `make` adds."""
    first = len(net.nodes)
    output = make()
    nodes, net.nodes[first:] = net.nodes[first:], []
    inner = {name: f"{name}/{output}" for node in nodes for name in node.output}
    for node in nodes:
        node.name = inner[node.name]
        for names in (node.input, node.output):
            names[:] = [inner.get(name, name) for name in names]
    return helper.make_graph(nodes, "branch", [], [ValueInfoProto(name=inner[output])])


def guarded():
    """The branch that is not taken would fault."""
    net, a, _ = selected()
    is_empty = net.Equal(net.Size(a), 0)
    nothing = branch(net, lambda: net.Identity(np.zeros((0, 4))))
    ends = branch(net, lambda: net.Add(a, net.Gather(a, -1)))
    return net.give(net.If(is_empty, then_branch=nothing, else_branch=ends))


def suppression():
    """More candidates than a block has threads, with many equal scores."""
    net = Net(18)
    boxes, scores = net.input("boxes", 2, 700, 4), net.input("keys", 2, 3, 700)
    scores = net.Round(net.Mul(scores, 20.0))
    small = net.Mul(net.Abs(boxes), [1, 1, 0.1, 0.1])
    kept = net.Greater(net.Gather(net.Gather(scores, 0), 0), 0.0)
    some = net.Compress(small, kept, axis=1), net.Compress(scores, kept, axis=2)
    first = net.NonMaxSuppression(boxes, scores, [END], [0.3], [-5.0])
    return net.give(
        net.NonMaxSuppression(boxes, scores, [END], [0.6]),
        net.NonMaxSuppression(small, scores, [300], [0.1], [2.0], center_point_box=1),
        net.NonMaxSuppression(*some, [40], [0.0], center_point_box=1),
        net.Slice(net.Gather(first, [2], axis=1), [2], [30]),
    )


MODELS = [movement, arithmetic, guarded, suppression]


def draws(net):
    """With few rows selected, many, none and all."""
    for seed, shift in enumerate([-0.7, -0.7, 0, 0, 0, 0.6, -2, 2]):
        data = {name: each.draw(10 * seed + i) for i, (name, each) in enumerate(net.inputs.items())}
        data["keys"] += shift
        yield data
