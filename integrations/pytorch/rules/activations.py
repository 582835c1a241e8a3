"""Functions of one tensor's elements."""

from functools import partial
from typing import Any

import torch

from ..writer import Operand, Writer, fixed, require
from .table import rule

_OF_FLOATS = (
    *("Sqrt", "Reciprocal", "Exp", "Log", "Erf", "Sigmoid", "HardSwish", "Mish", "Log1p", "Expm1"),
    *("Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Tanh"),
)


def _function(op: str, w: Writer, x: Operand) -> str:
    return w.add(op, w.typed(x))


def _rounding(op: str, w: Writer, x: Operand) -> str:
    return w.add(op, x.name) if x.dtype.is_floating_point else x.name


def _test(op: str, w: Writer, x: Operand, **attributes: int) -> str:
    return (
        w.add(op, x.name, **attributes) if x.dtype.is_floating_point else w.filled(False, x.shape)
    )


for _op in (*_OF_FLOATS, "Abs", "Neg", "Relu"):
    rule(_op.lower())(partial(_function, _op))
for _op in ("Floor", "Ceil", "Round"):
    rule(_op.lower())(partial(_rounding, _op))
for _op in ("IsNaN", "IsInf"):
    rule(_op.lower())(partial(_test, _op))
rule("isposinf")(partial(_test, "IsInf", detect_negative=0))
rule("isneginf")(partial(_test, "IsInf", detect_positive=0))
rule("silu")(partial(_function, "Swish"))


@rule("rsqrt")
def inverse_root(w: Writer, x: Operand) -> str:
    wide = w.add("Reciprocal", w.add("Sqrt", w.typed(x, torch.float32)))
    return w.cast(wide, torch.float32, w.result.dtype)


@rule("gelu")
def gelu(w: Writer, x: Operand, approximate: str = "none") -> str:
    return w.add("Gelu", x.name, approximate=approximate)


@rule("leaky_relu")
def leaky_relu(w: Writer, x: Operand, slope: float = 0.01) -> str:
    fixed(slope)
    return w.add("LeakyRelu", x.name, alpha=float(slope))


@rule("elu")
def elu(w: Writer, x: Operand, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> str:
    fixed(alpha, scale)
    require(input_scale == 1, "it scales its input")
    return w.add("Selu", x.name, alpha=float(alpha), gamma=float(scale))


@rule("hardsigmoid")
def hard_sigmoid(w: Writer, x: Operand) -> str:
    return w.add("HardSigmoid", x.name, alpha=1 / 6, beta=0.5)


@rule("clamp", "clamp_min")
def clamp(w: Writer, x: Operand, least: Any = None, most: Any = None) -> str:
    return w.add(
        "Clip", w.typed(x), *("" if each is None else w.typed(each) for each in (least, most))
    )


@rule("clamp_max")
def at_most(w: Writer, x: Operand, most: Any) -> str:
    return clamp(w, x, None, most)


@rule("hardtanh")
def hard_tanh(w: Writer, x: Operand, least: Any = -1, most: Any = 1) -> str:
    return clamp(w, x, least, most)
