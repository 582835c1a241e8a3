"""Seeded chains of operators on tensors whose sizes vary. To run more than the tests do:

cd tests/engine && python sized_graphs.py FIRST_SEED COUNT [DEVICE]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import support  # noqa: F401  It finds the package.
from model_case import reference
from sized_models import END, SizedNet

CHAINS = 5
# Of the batch, the height and the width. The first is one bucket on the CPU.
RANGES = [((5, 8), (9, 16), (17, 24))] * 3 + [((2, 2), (1, 8), (3, 8))]
CHANNELS = 4
FLOAT, INT64 = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64
STEPS = []


class Chains(SizedNet):
    """`x` is the latest tensor, and `least` its shape at the least sizes."""

    def __init__(self, seed):
        super().__init__(opset=21)
        self.random, self.ranges = np.random.RandomState(seed), RANGES[seed % len(RANGES)]
        self.input("image", "batch", CHANNELS, "height", "width")
        self.input("canvas", *self.shape_at(most for _, most in self.ranges))
        for _ in range(CHAINS):
            # Outside the corner that this cuts out, the canvas is NaN.
            corner = self.pick([self.Slice("canvas", [0] * 4, self.Shape("image")), "image"])
            self.x = self.Identity(corner)
            self.probe()
            for _ in range(self.random.randint(1, 5)):
                while not self.attempt(self.pick(STEPS)):
                    pass
            self.give(self.x)

    def pick(self, choices):
        return choices[self.random.randint(len(choices))]

    def axis(self):
        return int(self.random.randint(len(self.least)))

    def shape_at(self, sizes):
        batch, height, width = sizes
        return batch, CHANNELS, height, width

    def sizes(self, count):
        """The greatest, the least, and some between."""
        between = [[self.random.randint(a, b + 1) for a, b in self.ranges] for _ in range(count)]
        return [[most for _, most in self.ranges], [least for least, _ in self.ranges], *between]

    def data(self, sizes):
        image = self.random.uniform(-1, 1, self.shape_at(sizes)).astype("float32")
        canvas = np.full(self.inputs["canvas"].shape, np.nan, "float32")
        canvas[tuple(map(slice, image.shape))] = image
        return {"image": image, "canvas": canvas}

    def probe(self):
        """Whether ONNX Runtime gives a small, finite result at some sizes."""
        outputs, self.outputs = self.outputs, [self.x]
        model, self.outputs = self.model(), outputs
        results = [reference(model, self.data(sizes))[0] for sizes in self.sizes(1)]
        if not all(0 < each.size < 10**5 and np.abs(each).max() < 1e4 for each in results):
            return False
        if len({each.ndim for each in results}) > 1 or not 0 < results[0].ndim < 6:
            return False
        self.most, self.least = results[0].shape, results[1].shape
        return True

    def attempt(self, step):
        before = self.x, len(self.nodes), len(self.constants)
        try:
            self.x = step(self, self.x)
            if self.probe():
                return True
        except Exception as error:
            if not isinstance(error, IndexError) and "onnxruntime" not in type(error).__module__:
                raise
        self.x = before[0]
        del self.nodes[before[1] :], self.constants[before[2] :]
        return False


def step(function):
    STEPS.append(function)


@step
def reduce(g, x):
    op = g.pick(["Sum", "Mean", "Mean", "Max", "Min", "L1", "L2", "SumSquare", "LogSumExp", "Prod"])
    axes = sorted({g.axis(), g.axis()})
    return getattr(g, f"Reduce{op}")(x, axes, keepdims=g.pick([0, 1]))


@step
def rows(g, x):
    axis = g.axis()
    op = g.pick(["Softmax", "LogSoftmax", "CumSum", "ArgMax", "ArgMin", "TopK"])
    if op == "CumSum":
        return g.CumSum(x, axis, reverse=g.pick([0, 1]), exclusive=g.pick([0, 1]))
    if op == "TopK":
        return g.TopK(x, [min(2, g.least[axis])], axis=axis, results=2)[0]
    if op.startswith("Arg"):  # Of values that rounding cannot put in another order.
        x = g.pick(["image", g.Slice("canvas", [0] * 4, g.Shape("image"))])
        return g.Cast(getattr(g, op)(x, axis=axis % 4), to=FLOAT)
    return getattr(g, op)(x, axis=axis)


@step
def merge_or_transpose(g, x):
    if g.pick([0, 1]):
        return g.Transpose(x, perm=g.random.permutation(len(g.least)).tolist())
    return g.pick([g.Flatten(x, axis=g.axis()), g.Reshape(x, [0] * g.axis() + [-1])])


@step
def reshape(g, x):
    extents = [g.extent(x, int(axis)) for axis in g.random.permutation(len(g.least))]
    extents[g.axis()] = -1
    return g.Reshape(x, g.shape(*extents))


@step
def cut(g, x):
    axis = g.axis()
    half = g.Div(g.extent(x, axis), 2)
    start, end, stride = g.pick(
        [
            *[([1], [END], 1), ([-2], [END], 1), ([0], [-1], 1), ([0], [5], 2), ([1], [END], 3)],
            *[(half, [END], 1), ([0], half, 1), ([-1], [-END], -1), (half, [0], -2)],
        ]
    )
    return g.Slice(x, start, end, [axis], [stride])


@step
def join(g, x):
    axis = g.axis()
    parts = [x, g.Neg(x), g.Slice(x, [0], [1], [axis])]
    return g.Concat(*(g.pick(parts) for _ in range(g.pick([2, 3]))), axis=axis)


@step
def pad(g, x):
    axis, mode = g.axis(), g.pick(["constant", "constant", "edge", "reflect"])
    if mode == "reflect" and g.least[axis] < 4:
        raise IndexError
    after = g.pick([2, 0, g.Mod(g.Neg(g.extent(x, axis)), 4)])
    return g.Pad(x, g.shape(g.pick([0, 1]), after), 0.5, [axis], mode=mode)


@step
def repeat(g, x):
    axis = g.axis()
    if g.pick([0, 1]):
        return g.Tile(x, [2 if each == axis else 1 for each in range(len(g.least))])
    return g.Expand(g.Unsqueeze(x, [-1]), g.extent("image", g.pick([0, 2])))


@step
def use_size(g, x):
    size = g.Cast(g.count(x, g.axis()), to=FLOAT)
    last = g.count(x, len(g.least) - 1)
    ramp = g.pick([g.Range(0, last, 1), g.Range(last, 0, -1), g.Range(last, g.Mul(last, 3), 2)])
    return g.pick([g.Div(x, size), g.Div(x, g.Sqrt(size)), g.Add(x, g.Cast(ramp, to=FLOAT))])


@step
def look_up(g, x):
    axis = g.axis()
    length = g.count(x, axis)
    if g.pick([0, 1]):
        backwards = g.Range(g.Sub(length, 1), -1, -1)
        return g.Gather(x, g.pick([0, -1, [-1, 0], backwards, g.Div(length, 2)]), axis=axis)
    best = g.ArgMax(x, axis=axis)
    return g.GatherElements(x, g.pick([best, g.Sub(best, length)]), axis=axis)


@step
def triangle(g, x):
    return g.Trilu(x, g.pick([0, 1, g.Sub(g.count(x, 0), 2)]), upper=g.pick([0, 1]))


@step
def multiply(g, x):
    rank = len(g.least)
    turned = g.Transpose(x, perm=[*range(rank - 2), rank - 1, rank - 2][-rank:])
    if g.least[1] and g.pick([0, 1]):
        return g.MatMul(g.Softmax(g.MatMul(x, turned)), g.Tanh(x))
    return g.pick([g.MatMul(turned, x), g.Einsum(x, x, equation="...ij,...kj->...ki")])


def image_of(g):
    if len(g.least) != 4 or g.least[1] != g.most[1]:
        raise IndexError
    return g.least[1]


@step
def convolve(g, x):
    channels, size, stride = image_of(g), g.pick([1, 2, 3]), g.pick([1, 2])
    padding = g.pick(
        [{"pads": [size // 2] * 4}, {"auto_pad": "SAME_UPPER"}, {"pads": [0, 1, 1, 0]}]
    )
    if g.pick([0, 0, 1]):
        return g.ConvTranspose(x, g.weights(channels, 3, size, size), strides=[stride] * 2)
    return g.Conv(x, g.weights(3, channels, size, size), strides=[stride] * 2, **padding)


@step
def pool(g, x):
    image_of(g)
    window = {"kernel_shape": [3, 2], "strides": [g.pick([1, 2])] * 2, "pads": [1, 1, 1, 0]}
    if g.pick([0, 1]):
        return g.MaxPool(x, ceil_mode=g.pick([0, 1]), **window)
    return g.pick(
        [g.AveragePool(x, count_include_pad=g.pick([0, 1]), **window)] * 3 + [g.GlobalMaxPool(x)]
    )


@step
def resize(g, x):
    image_of(g)
    mode = g.pick(["nearest", "linear"])
    origin = g.pick(["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"])
    options = {"mode": mode, "coordinate_transformation_mode": origin}
    if mode == "nearest" or g.pick([0, 1]):  # Any other ratio has ties that runtimes round apart.
        options["coordinate_transformation_mode"] = "asymmetric" if mode == "nearest" else origin
        return g.Resize(x, "", [1.0, 1, 2, 2], **options)
    sizes = g.shape(g.Shape(x, end=2), g.pick([7, g.extent("image", 3)]), g.extent("image", 2))
    return g.Resize(x, "", "", sizes, **options)


@step
def normalise(g, x):
    channels = image_of(g)
    if min(g.least[2:]) < 3:
        raise IndexError
    parameters = g.weights(2, channels, terms=1)
    if channels % 2 == 0 and g.pick([0, 1]):
        return g.GroupNormalization(x, *parameters, num_groups=2, epsilon=0.1)
    return g.InstanceNormalization(x, *parameters, epsilon=0.1)


def differences(seed, device, database):
    """Each output that is wrong at some size, and how many buckets the engine has."""
    import hone

    g = Chains(seed)
    model = g.model()
    extents = [range(least, most + 1) for least, most in g.ranges]
    engine = hone.Engine(
        model.SerializeToString(),
        inputs={"image": g.shape_at(extents)},
        device=device,
        database=database,
    )
    wrong = []
    for sizes in g.sizes(6):
        data = g.data(sizes)
        wanted = reference(model, data)
        given = {name: data[name] for name in engine.inputs}
        for (name, got), theirs in zip(run_on(engine, given).items(), wanted, strict=True):
            bound = 1e-4 * max(1, np.abs(theirs).max(initial=0))
            if got.shape != theirs.shape or not np.allclose(got, theirs, 1e-4, bound):
                wrong.append(f"seed {seed}: {name} at {sizes}")
    return wrong, engine.buckets


def run_on(engine, data):
    """NumPy's arrays in and out, on either device."""
    if engine.gpu is None:
        return engine.run(data)
    import torch

    results = engine.run({name: torch.from_numpy(each).cuda() for name, each in data.items()})
    return {name: each.cpu().numpy() for name, each in results.items()}


if __name__ == "__main__":
    first, count, device = int(sys.argv[1]), int(sys.argv[2]), [*sys.argv[3:], "cpu"][0]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "hone.db").touch()
        failed = False
        for seed in range(first, first + count):
            wrong, buckets = differences(seed, device, Path(folder, "hone.db"))
            print(f"seed {seed}: {buckets} buckets", *wrong, sep="\n  ", flush=True)
            failed |= bool(wrong)
    sys.exit(failed)
