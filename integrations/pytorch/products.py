"""Makes `linear` and `matmul` whole again, where ATen has them as matrices between views.

Products of one input are then seen to be so, and a size that varies keeps an axis of its own.
"""

from typing import Any

import torch

from .tensors import shape_of

aten = torch.ops.aten
_RESHAPES = (aten.view.default, aten._unsafe_view.default)


def _unflattened(operand: Any, leading: tuple[Any, ...], kept: int) -> Any:
    """What it is a view of, if that has these leading axes and then its own last `kept`."""
    if operand.target not in _RESHAPES:
        return None
    source = operand.args[0]
    return source if shape_of(source) == leading + shape_of(operand)[-kept:] else None


def _unexpanded(matrices: Any) -> Any:
    """One matrix that is broadcast."""
    source = matrices.args[0] if matrices.target is aten.expand.default else matrices
    return source if shape_of(source) == shape_of(matrices)[-2:] else matrices


def _whole_product(graph: Any, product: Any, shape: tuple[Any, ...]) -> Any:
    if product.target is aten.bmm.default and shape[-2:] == shape_of(product)[1:]:
        left, right = (_unflattened(each, shape[:-2], 2) for each in product.args)
        if left and right:
            return graph.call_function(aten.matmul.default, (left, _unexpanded(right)))
    if product.target not in (aten.mm.default, aten.addmm.default) or product.kwargs:
        return None
    *bias, rows, weights = product.args
    x = _unflattened(rows, shape[:-1], 1)
    if x is None or (bias and shape_of(bias[0]) != shape[-1:]):
        return None
    if not bias:
        return graph.call_function(aten.matmul.default, (x, weights))
    turned = graph.call_function(aten.t.default, (weights,))
    turned.meta["val"] = weights.meta["val"].t()
    return graph.call_function(aten.linear.default, (x, turned, *bias))


def restore_products(graph: Any) -> None:
    for view in [node for node in graph.nodes if node.target in _RESHAPES]:
        product = view.args[0]
        if len(product.users) != 1:
            continue
        with graph.inserting_before(view):
            whole = _whole_product(graph, product, shape_of(view))
        if whole is not None:
            whole.meta.update(view.meta)
            view.replace_all_uses_with(whole)
            graph.erase_node(view)
            graph.erase_node(product)
