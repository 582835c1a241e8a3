"""Small models with what can share a launch with a layer, and with what nearly can."""

from models import Net

NEAREST = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}


def poolings(batch=2):
    net = Net(18)
    x = net.Relu(net.conv(net.input("image", batch, 3, 13, 11), 3, 16))
    x = net.MaxPool(x, kernel_shape=[3, 3], strides=[1, 1], pads=[1] * 4)
    square, apart = {"kernel_shape": [2, 2]}, {"strides": [2, 2]}
    after = [0, 0, 0, 0, 0, 0, 1, 1]
    forms = [
        lambda y: net.MaxPool(y, **square, **apart),
        lambda y: net.MaxPool(y, **square, **apart, ceil_mode=1),
        lambda y: net.MaxPool(y, **square, auto_pad="SAME_LOWER"),
        lambda y: net.MaxPool(y, **square, dilations=[2, 2]),
        lambda y: net.MaxPool(net.Pad(y, after), **square),
        lambda y: net.MaxPool(net.Pad(y, after, mode="edge"), **square),
        lambda y: net.MaxPool(net.Pad(y, after, mode="reflect"), **square),
        lambda y: net.MaxPool(net.Pad(y, after, 0.5), **square),
        lambda y: net.AveragePool(y, **square, **apart),
        lambda y: net.AveragePool(y, **square, **apart, ceil_mode=1),
        lambda y: net.AveragePool(y, kernel_shape=[3, 3], pads=[1] * 4),
        lambda y: net.AveragePool(y, kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1),
        net.GlobalAveragePool,
        net.GlobalMaxPool,
        lambda y: net.ReduceMean(y, [-1, 2]),
        lambda y: net.ReduceMean(y, [3]),
    ]
    return net.give(*(net.conv(form(net.conv(x, 16, 8, 1)), 8, 4, 1) for form in forms))


def upsamplings(batch=2):
    net = Net(18)
    x = net.conv(net.input("image", batch, 3, 5, 6), 3, 16)
    forms = [
        ([1.0, 1, 2, 3], NEAREST),
        ([1.0, 1, 2, 2], {}),
        ([1.0, 1, 3, 3], {"nearest_mode": "floor"}),
        ([1.0, 1, 2, 2], {"coordinate_transformation_mode": "align_corners"}),
        ([1.0, 1, 2, 1.5], NEAREST),
        ([1.0, 1, 2, 2], {"mode": "linear"}),
    ]
    larger = [net.Resize(net.conv(x, 16, 8, 1), "", scales, **how) for scales, how in forms]
    return net.give(*(net.conv(each, 8, 4) for each in larger))


def mobile_blocks(batch=2):
    """MobileNetV2's, MobileNetV3's and EfficientNet's, and gates made by dense layers."""
    net = Net(18)
    x = net.Relu(net.conv(net.input("image", batch, 3, 14, 14), 3, 16, strides=[2, 2]))

    def depthwise(y, size, **attributes):
        return net.Clip(
            net.conv(net.conv(y, 16, 32, 1), 32, 32, size, group=32, **attributes), 0.0, 6.0
        )

    x = net.Add(x, net.conv(depthwise(x, 3), 32, 16, 1))
    x = net.conv(depthwise(x, 5, strides=[2, 2]), 32, 16, 1)
    for gate in (lambda y: net.HardSigmoid(y, alpha=1 / 6), net.Sigmoid):
        y = depthwise(x, 3)
        narrow = net.Relu(net.conv(net.GlobalAveragePool(y), 32, 6, 1))
        x = net.Add(net.conv(net.Mul(gate(net.conv(narrow, 6, 32, 1)), y), 32, 16, 1), x)
    narrow = net.Relu(net.linear(net.Flatten(net.GlobalAveragePool(x)), 16, 4))
    x = net.Mul(x, net.Reshape(net.Sigmoid(net.linear(narrow, 4, 16)), [-1, 16, 1, 1]))
    pooled = net.Flatten(net.GlobalAveragePool(net.Relu(net.conv(x, 16, 64, 1))))
    return net.give(net.linear(pooled, 64, 10))


def shortcuts(batch=2):
    """Four blocks whose two last layers can be one, and then four whose layers cannot."""
    net = Net(18)
    x = net.Relu(net.conv(net.input("image", batch, 3, 15, 14), 3, 16))

    def normalised(y):
        return net.batch_norm(y, 16)

    def branch(y, stride=1):
        return net.conv(net.Relu(net.conv(y, 16, 24, strides=[stride] * 2)), 24, 16, 1)

    x = net.Relu(net.Add(net.conv(x, 16, 16, 1), branch(x)))
    x = net.Relu(
        net.Add(normalised(branch(x, 2)), normalised(net.conv(x, 16, 16, 1, strides=[2, 2])))
    )
    x = net.Add(net.conv(x, 16, 16, 1, strides=[2, 2]), branch(x, 2))
    x = net.Tanh(net.Add(net.conv(x, 16, 16, 1), net.conv(x, 16, 16, 1)))

    x = net.Add(net.Relu(net.conv(x, 16, 16, 1)), net.Relu(branch(x)))
    x = net.Add(net.Relu(net.conv(x, 16, 16, 1)), branch(x))
    x = net.Add(net.conv(x, 16, 16, 3), branch(x))
    kept = net.conv(x, 16, 16, 1)
    return net.give(kept, net.Add(kept, branch(x)))


def shared_tensors():
    """What would lie between two fused layers is wanted elsewhere too."""
    net = Net(18)
    x = net.conv(net.input("image", 1, 8, 6, 6), 8, 16)
    between, pooled = net.conv(x, 16, 16, group=16), net.conv(x, 16, 16, 1)
    means = net.GlobalAveragePool(x)
    gates = net.Sigmoid(net.conv(net.Relu(net.conv(means, 16, 4, 1)), 4, 16, 1))
    smaller = net.MaxPool(pooled, kernel_shape=[2, 2], strides=[2, 2])
    return net.give(
        between,
        net.conv(between, 16, 8, 1),
        means,
        net.Mul(x, gates),
        pooled,
        net.conv(smaller, 16, 8),
    )


def joined_with_their_sources():
    """A Concat holds both what a fusion would read or keep, and what it would make."""
    net = Net(18)
    x = net.conv(net.input("image", 1, 3, 10, 10), 3, 16)

    def pooled(y):
        return net.MaxPool(y, kernel_shape=[5, 5], pads=[2] * 4)

    forms = [
        pooled,
        lambda y: pooled(net.conv(y, 16, 16, 1)),
        lambda y: net.Resize(net.conv(y, 16, 16, strides=[2, 2]), "", [1.0, 1, 2, 2], **NEAREST),
        lambda y: net.conv(net.conv(y, 16, 16, group=16), 16, 16, 1),
    ]
    for form in forms:
        y = net.conv(x, 16, 16, 1)
        x = net.conv(net.Concat(y, form(y), axis=1), 32, 16, 1)
    return net.give(x)


ALL = [poolings, upsamplings, mobile_blocks, shortcuts, shared_tensors, joined_with_their_sources]
