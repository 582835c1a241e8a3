"""Products, norms and attention, each as the one operator that the engine tunes."""

from collections.abc import Sequence
from typing import Any

import torch

from ..tensors import Size
from ..writer import Operand, Writer, fixed, require
from .table import rule

Parameter = Operand | None


@rule("mm", "bmm", "matmul")
def product(w: Writer, a: Operand, b: Operand) -> str:
    require(a.dtype.is_floating_point, "it is of integers")
    # With one term there is no sum. So are a rotary embedding's angles made.
    return w.add("Mul" if a.shape[-1] == 1 else "MatMul", a.name, b.name)


@rule("linear")
def linear(w: Writer, x: Operand, weights: Operand, bias: Operand) -> str:
    require(x.dtype.is_floating_point, "it is of integers")
    return w.add("Add", w.add("MatMul", x.name, w.transposed(weights.name, [1, 0])), bias.name)


@rule("addmm")
def biased_product(
    w: Writer, bias: Operand, a: Operand, b: Operand, beta: Any = 1, alpha: Any = 1
) -> str:
    result = product(w, a, b)
    if alpha != 1:
        result = w.add("Mul", result, w.typed(alpha))
    if beta == 0:
        return result
    return w.add("Add", result, bias.name if beta == 1 else w.add("Mul", bias.name, w.typed(beta)))


def _affine(w: Writer, shape: Sequence[Size], dtype: Any, *given: Parameter) -> list[str]:
    """A scale and then a bias, with the neutral ones for those that are left out."""
    return [
        w.filled(neutral, shape, dtype) if each is None else w.typed(each, dtype)
        for each, neutral in zip(given, (1, 0), strict=False)
    ]


def _norm(
    op: str, w: Writer, x: Operand, shape: Sequence[Size], *given: Parameter, **attributes: Any
) -> str:
    fixed(attributes["epsilon"])
    is_mixed = any(each is not None and each.dtype != x.dtype for each in given)
    dtype = torch.float32 if is_mixed else x.dtype
    result = w.add(op, w.typed(x, dtype), *_affine(w, shape, dtype, *given), **attributes)
    return w.cast(result, dtype, w.result.dtype)


@rule("_native_batch_norm_legit_no_training")
def batch_norm(
    w: Writer,
    x: Operand,
    scale: Parameter,
    bias: Parameter,
    mean: Operand,
    variance: Operand,
    momentum: float,
    epsilon: float,
) -> str:
    fixed(epsilon)
    operands = *_affine(w, mean.shape, mean.dtype, scale, bias), mean.name, variance.name
    return w.add("BatchNormalization", x.name, *operands, epsilon=float(epsilon))


@rule("_native_batch_norm_legit.no_stats")
def norm_by_own_statistics(
    w: Writer,
    x: Operand,
    scale: Parameter,
    bias: Parameter,
    training: bool,
    momentum: float,
    epsilon: float,
) -> str:
    """An instance norm comes as this, of one sample."""
    require(x.shape[0] == 1 and x.rank > 2, "it takes statistics over the batch")
    return _norm("InstanceNormalization", w, x, x.shape[1:2], scale, bias, epsilon=float(epsilon))


@rule("native_layer_norm")
def layer_norm(
    w: Writer, x: Operand, shape: Sequence[Size], scale: Parameter, bias: Parameter, epsilon: float
) -> str:
    return _norm(
        "LayerNormalization", w, x, shape, scale, bias, axis=-len(shape), epsilon=float(epsilon)
    )


@rule("_fused_rms_norm")
def rms_norm(
    w: Writer, x: Operand, shape: Sequence[Size], scale: Parameter, epsilon: float | None
) -> str:
    epsilon = torch.finfo(torch.float32).eps if epsilon is None else float(epsilon)
    return _norm("RMSNormalization", w, x, shape, scale, axis=-len(shape), epsilon=epsilon)


@rule("native_group_norm")
def group_norm(w: Writer, x: Operand, scale: Parameter, bias: Parameter, *numbers: Any) -> str:
    groups, epsilon = numbers[-2:]
    fixed(groups)
    return _norm(
        "GroupNormalization",
        w,
        x,
        x.shape[1:2],
        scale,
        bias,
        num_groups=groups,
        epsilon=float(epsilon),
    )


@rule("_scaled_dot_product_flash_attention_for_cpu")
def attention(
    w: Writer,
    q: Operand,
    k: Operand,
    v: Operand,
    dropout: float = 0,
    is_causal: bool = False,
    attn_mask: Operand | None = None,
    scale: float | None = None,
) -> str:
    require(dropout == 0, "it has dropout")
    attributes: dict[str, Any] = {"is_causal": is_causal}
    fixed(q.shape[-1] if scale is None else scale)  # The usual scale depends on the head's size.
    if scale is not None:
        attributes["scale"] = float(scale)
    masks, dtype = [], q.dtype
    if attn_mask is not None:
        # ONNX would round the mask to the queries' type, and its least number to minus infinity.
        dtype = torch.promote_types(dtype, attn_mask.dtype)
        # ONNX would take a short mask to hide the keys past its end.
        shape = (*attn_mask.shape[:-1], k.shape[2])
        masks = [attn_mask.name if attn_mask.shape == shape else w.expanded(attn_mask.name, shape)]
    result = w.add("Attention", *(w.typed(each, dtype) for each in (q, k, v)), *masks, **attributes)
    return w.cast(result, dtype, w.result.dtype)


@rule("_scaled_dot_product_flash_attention")
def flash_attention(
    w: Writer,
    q: Operand,
    k: Operand,
    v: Operand,
    dropout: float = 0,
    is_causal: bool = False,
    gives_debug_mask: bool = False,
    scale: float | None = None,
) -> str:
    require(not is_causal or q.shape[2] == k.shape[2], "its causal mask ends at the last key")
    return attention(w, q, k, v, dropout, is_causal, None, scale)


@rule("_scaled_dot_product_efficient_attention", "_scaled_dot_product_cudnn_attention")
def biased_attention(
    w: Writer,
    q: Operand,
    k: Operand,
    v: Operand,
    bias: Operand | None,
    gives_sums: bool,
    dropout: float = 0,
    is_causal: bool = False,
    gives_debug_mask: bool = False,
    scale: float | None = None,
) -> str:
    return attention(w, q, k, v, dropout, is_causal, bias, scale)
