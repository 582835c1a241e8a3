"""Narrow and short forms of torchvision's networks, with each kind of block that those have."""

import torch
from torch import nn
from torch.nn import functional


def layer(c, k, size=1, stride=1, activation=nn.ReLU, groups=1, dilation=1):
    padding = size // 2 * dilation
    convolution = nn.Conv2d(c, k, size, stride, padding, dilation, groups, bias=False)
    norm = nn.BatchNorm2d(k)
    for parameter in norm.parameters():
        nn.init.uniform_(parameter, 0.5, 1.5)
    return nn.Sequential(convolution, norm, activation(inplace=True))


class Residual(nn.Module):
    def __init__(self, *inner, shortcut=None, activation=nn.ReLU):
        super().__init__()
        self.inner, self.shortcut = nn.Sequential(*inner), shortcut or nn.Identity()
        self.activation = activation(inplace=True)

    def forward(self, x):
        result = self.inner(x)
        result += self.shortcut(x)
        return self.activation(result)


class Excitation(nn.Module):
    def __init__(self, width, gate):
        super().__init__()
        squeeze, widen = nn.Conv2d(width, 8, 1), nn.Conv2d(8, width, 1)
        self.gates = nn.Sequential(nn.AdaptiveAvgPool2d(1), squeeze, nn.ReLU(), widen, gate())

    def forward(self, x):
        return self.gates(x) * x


def bottleneck(c, k, stride=1, middle=(), **options):
    plain = {"activation": nn.Identity}
    inner = layer(c, 16), layer(16, 16, 3, stride, **options), *middle, layer(16, k, **plain)
    return Residual(*inner, shortcut=None if c == k else layer(c, k, 1, stride, **plain))


def classifier(width):
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(), nn.Linear(width, 10))


def resnet_trunk(**last):
    stem = layer(3, 8, 7, 2), nn.MaxPool2d(3, 2, 1)
    return nn.Sequential(*stem, bottleneck(8, 32, 2), bottleneck(32, 32, **last))


def resnet():
    return nn.Sequential(resnet_trunk(), classifier(32))


def mobilenet():
    hard = {"activation": nn.Hardswish}
    inner = (
        layer(8, 24, **hard),
        layer(24, 24, 5, groups=24, **hard),
        Excitation(24, nn.Hardsigmoid),
    )
    block = Residual(*inner, layer(24, 8, activation=nn.Identity), activation=nn.Identity)
    return nn.Sequential(
        layer(3, 8, 3, 2, **hard), layer(8, 8, 3, 2, groups=8), block, classifier(8)
    )


def regnet():
    block = bottleneck(8, 16, 2, [Excitation(16, nn.Sigmoid)], groups=2)
    return nn.Sequential(layer(3, 8, 3, 2), block, classifier(16))


class DeepLab(nn.Module):
    def __init__(self):
        super().__init__()
        self.trunk = resnet_trunk(dilation=2)
        self.branches = nn.ModuleList([layer(32, 8), layer(32, 8, 3, dilation=3)])
        self.pooled = nn.Sequential(nn.AdaptiveAvgPool2d(1), layer(32, 8))
        self.head = nn.Sequential(layer(24, 8), nn.Dropout(), nn.Conv2d(8, 5, 1))

    def forward(self, images):
        x = self.trunk(images)
        whole = functional.interpolate(self.pooled(x), x.shape[-2:], mode="bilinear")
        x = self.head(torch.cat([*(branch(x) for branch in self.branches), whole], 1))
        return {"out": functional.interpolate(x, images.shape[-2:], mode="bilinear")}
