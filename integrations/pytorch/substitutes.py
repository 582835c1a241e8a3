"""Stand-ins for the functions of Dynamo's graph that would reach ATen in a form which the engine
runs badly: an interpolation as arithmetic on indices, and a transformer's layer as one operator.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch._prims_common import suggest_memory_format
from torch.autograd import forward_ad
from torch.fx.experimental.symbolic_shapes import statically_known_true
from torch.nn import functional

# Up to here, PyTorch's float32 arithmetic picks the same neighbour as exact arithmetic does.
_MOST_REPEATS = 8


def _resize(
    x: torch.Tensor,
    size: Sequence[int],
    factors: Sequence[float] | None,
    mode: str,
    align_corners: bool,
) -> torch.Tensor:
    aligned = None if mode.startswith("nearest") else align_corners
    result = functional.interpolate(x, None if factors else size, factors, mode, aligned)
    return result.contiguous(memory_format=suggest_memory_format(x))


def _resized_like(x: Any, size: Sequence[int], *_: Any) -> Any:
    layout = suggest_memory_format(x)
    return torch.empty(*x.shape[:2], *size, dtype=x.dtype, device=x.device, memory_format=layout)


torch.library.custom_op("hone::resize", _resize, mutates_args=()).register_fake(_resized_like)


def _is_transformed(x: Any) -> bool:
    """By autograd or torch.func, which know nothing of our operator."""
    is_dual = forward_ad.unpack_dual(x).tangent is not None
    return bool(x.requires_grad or is_dual or torch._C._are_functorch_transforms_active())


def _repeats(before: Any, after: Any) -> bool:
    return any(statically_known_true(after == n * before) for n in range(1, _MOST_REPEATS + 1))


def _may_ignore(factor: float, before: Any, after: Any) -> bool:
    """PyTorch's kernels may, if an extent comes out the same or doubled."""
    differs = all(statically_known_true(after != n * before) for n in (1, 2))
    return factor > 1 and factor % 1 != 0 and not differs


def _interpolate(
    input: Any,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Any:
    """It stays whole for the engine, and for PyTorch where its arithmetic is not its kernel's."""
    stated = size, scale_factor, mode, align_corners, recompute_scale_factor, antialias
    plain = functional.interpolate(input, *stated)
    befores, afters = input.shape[2:], plain.shape[2:]
    is_listed = isinstance(scale_factor, list | tuple)
    factors = scale_factor if is_listed else [scale_factor or 1] * len(afters)
    are_numbers = all(isinstance(each, int | float) for each in factors)
    if antialias or mode == "area" or not are_numbers or _is_transformed(plain):
        return plain
    by_sizes = align_corners or recompute_scale_factor or all(each % 1 == 0 for each in factors)
    if mode == "nearest-exact" or (mode != "nearest" and not plain.is_floating_point()):
        stays_whole = True
    elif not by_sizes:
        stays_whole = any(map(_may_ignore, factors, befores, afters))
    else:
        repeats = all(map(_repeats, befores, afters))
        stays_whole = mode != "nearest" or (repeats and plain.is_floating_point())
    if not stays_whole:
        return plain
    kept = None if by_sizes else list(map(float, factors))
    return torch.ops.hone.resize(input.to(plain.dtype), afters, kept, mode, bool(align_corners))


def _self_attention(x: Any, heads: int, weights: Sequence[Any], mask: Any, kind: int | None) -> Any:
    """A `kind` of 1 is a mask of each sample's keys. Any mask hides where it is not 0."""
    joined = functional.linear(x, *weights[:2]).unflatten(2, (3, heads, -1))
    if mask is not None:
        mask = (mask[:, None, None] if kind == 1 else mask) == 0
    attended = functional.scaled_dot_product_attention(*joined.permute(2, 0, 3, 1, 4), mask)
    if mask is not None:  # These operators give NaN for a query that sees no key.
        attended = torch.where(mask.any(-1, keepdim=True), attended, torch.nan)
    return functional.linear(attended.transpose(1, 2).flatten(2), *weights[2:])


def _multi_head_attention(*arguments: Any) -> Any:
    query, key, value, _, heads, *weights, mask, needs_weights, _, kind = arguments
    if needs_weights or key is not query or value is not query:
        return torch._native_multi_head_attention(*arguments)
    return _self_attention(query, heads, weights, mask, kind), None


def _encoder_layer(x: Any, width: int, heads: int, *arguments: Any) -> Any:
    attention, (uses_gelu, norms_first, epsilon) = arguments[:4], arguments[4:7]
    norms, widen, narrow = (arguments[7:9], arguments[9:11]), arguments[11:13], arguments[13:15]
    activate = functional.gelu if uses_gelu else functional.relu
    blocks: list[Callable[[Any], Any]] = [
        lambda x: _self_attention(x, heads, attention, *arguments[15:]),
        lambda x: functional.linear(activate(functional.linear(x, *widen)), *narrow),
    ]
    for block, norm in zip(blocks, norms, strict=True):
        if norms_first:
            x = x + block(functional.layer_norm(x, [width], *norm, epsilon))
        else:
            x = functional.layer_norm(x + block(x), [width], *norm, epsilon)
    return x


# With the number of arguments that PyTorch's own modules give, where no other form is understood.
_SUBSTITUTES = {
    functional.interpolate: (_interpolate, None),
    torch._native_multi_head_attention: (_multi_head_attention, 13),
    torch._transformer_encoder_layer_fwd: (_encoder_layer, 20),
}


@contextmanager
def substituted(graph: Any) -> Iterator[None]:
    originals = {}
    for original, (substitute, count) in _SUBSTITUTES.items():
        for node in graph.find_nodes(op="call_function", target=original):
            if count in (None, len(node.args)):
                originals[node], node.target = original, substitute
    try:
        yield
    finally:
        for node, original in originals.items():
            node.target = original
