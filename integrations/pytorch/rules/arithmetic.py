"""Operators of two tensors' elements, with PyTorch's promotion of types."""

import math
from functools import partial
from typing import Any

import torch

from ..writer import Operand, Writer, require
from .activations import inverse_root
from .table import rule

_COMPARISONS = {
    "eq": "Equal",
    "lt": "Less",
    "le": "LessOrEqual",
    "gt": "Greater",
    "ge": "GreaterOrEqual",
}


def _holds(dtype: Any, number: Any) -> bool:
    """To within its usual rounding."""
    if not isinstance(number, int | float) or number == 0 or dtype == torch.bool:
        return True
    if not dtype.is_floating_point:
        return bool(torch.iinfo(dtype).min <= number <= torch.iinfo(dtype).max)
    limits = torch.finfo(dtype)
    return not math.isfinite(number) or bool(limits.tiny <= abs(number) <= limits.max)


def _working_type(w: Writer, *operands: Any) -> Any:
    """PyTorch keeps a number in float32 beside a 16-bit tensor."""
    dtype = w.result.dtype
    require(dtype != torch.bool, "it does arithmetic on bool")
    fits = all(
        _holds(dtype, x)
        and (
            isinstance(x, int | float) or (isinstance(x, Operand) and (x.rank or x.dtype == dtype))
        )
        for x in operands
    )
    return torch.float32 if dtype.is_floating_point and not fits else dtype


def _binary(op: str, w: Writer, a: Any, b: Any, alpha: Any = 1) -> str:
    dtype = _working_type(w, a, b, alpha)
    second = w.typed(b, dtype)
    if alpha != 1:
        second = w.add("Mul", second, w.typed(alpha, dtype))
    return w.cast(w.add(op, w.typed(a, dtype), second), dtype, w.result.dtype)


def _compared(op: str, w: Writer, a: Operand, b: Any) -> str:
    other = b.traced if isinstance(b, Operand) else b if isinstance(b, int | float) else 0
    dtype = torch.result_type(a.traced, other)
    require(dtype.is_floating_point or _holds(dtype, b), "its number is out of its type's range")
    dtype = torch.uint8 if dtype == torch.bool else dtype
    return w.add(op, w.typed(a, dtype), w.typed(b, dtype))


def _logical(op: str, w: Writer, *operands: Any) -> str:
    return w.add(op, *map(w.typed, operands))


def _bitwise(op: str, w: Writer, *operands: Any) -> str:
    return _logical(op if w.result.dtype == torch.bool else f"Bitwise{op}", w, *operands)


for _op in ("Add", "Sub", "Mul", "Div"):
    rule(f"{_op.lower()}.Tensor", f"{_op.lower()}.Scalar")(partial(_binary, _op))
for _name, _op in _COMPARISONS.items():
    rule(f"{_name}.Tensor", f"{_name}.Scalar")(partial(_compared, _op))
for _op in ("And", "Or", "Xor", "Not"):
    rule(f"logical_{_op.lower()}")(partial(_logical, _op))
    rule(*(f"bitwise_{_op.lower()}{end}" for end in ("", ".Tensor", ".Scalar")))(
        partial(_bitwise, _op)
    )
rule("maximum")(partial(_binary, "Max"))
rule("minimum")(partial(_binary, "Min"))


@rule("ne.Tensor", "ne.Scalar")
def differ(w: Writer, a: Operand, b: Any) -> str:
    return w.add("Not", _compared("Equal", w, a, b))


@rule("pow.Tensor_Scalar", "pow.Tensor_Tensor", "pow.Scalar")
def power(w: Writer, base: Any, exponent: Any) -> str:
    require(w.result.dtype.is_floating_point, "it is of integers")
    if isinstance(exponent, float) and abs(exponent) == 0.5:  # Of minus infinity, a root is NaN.
        return w.add("Sqrt", w.typed(base)) if exponent > 0 else inverse_root(w, base)
    return _binary("Pow", w, base, exponent)


@rule("remainder.Scalar", "remainder.Tensor")
def remainder(w: Writer, a: Operand, b: Any, **attributes: int) -> str:
    is_plain = not w.result.dtype.is_floating_point and not isinstance(b, Operand) and b != 0
    require(is_plain, "only integers are divided with a rest, and by a number")
    require(_holds(w.result.dtype, b), "its number is out of its type's range")
    return w.add("Mod", w.typed(a), w.typed(b), **attributes)


@rule("fmod.Scalar", "fmod.Tensor")
def signed_remainder(w: Writer, a: Operand, b: Any) -> str:
    return remainder(w, a, b, fmod=1)


@rule("div.Tensor_mode", "div.Scalar_mode")
def divide(w: Writer, a: Operand, b: Any, rounding_mode: str | None) -> str:
    if rounding_mode is None:
        return _binary("Div", w, a, b)
    rests = remainder(w, a, b), signed_remainder(w, a, b)
    truncated = w.add("Div", w.typed(a), w.typed(b))
    if rounding_mode == "trunc":
        return truncated
    return w.add("Where", w.add("Equal", *rests), truncated, w.add("Sub", truncated, w.typed(1)))


@rule("where.self")
def where(w: Writer, condition: Operand, chosen: Operand, otherwise: Operand) -> str:
    return w.add("Where", w.typed(condition, torch.bool), w.typed(chosen), w.typed(otherwise))
