"""Puts ATen's nodes into a graph of the engine's, by their rules."""

import inspect
import operator
from collections.abc import Mapping
from typing import Any

import torch
from torch.fx import Node, map_arg

from .pieces import Piece
from .rules import RULES
from .tensors import Sizes, inverse, memory_order, shape_of, size_of, tensors_of
from .writer import MustBeFixed, Operand, Unsupported, Writer, require

INDICES_FIT = "indices.fit"
"""One more output of a piece that has indices."""


def output_name(node: Node) -> str:
    return f"{node.name}.output"


def _operand(name: str, tensor: Any, sizes: Sizes) -> Operand:
    return Operand(name, tensor.dtype, tuple(size_of(each, sizes) for each in tensor.shape), tensor)


def translate_node(w: Writer, node: Node, names: Mapping[Node, Any], sizes: Sizes) -> Any:
    """Gives a name, or a list of them for an operator with several results."""
    if node.target is operator.getitem:
        return names[node.args[0]][node.args[1]]
    rule = RULES.get(node.target.name()) if isinstance(node.target, torch._ops.OpOverload) else None
    if rule is None:
        raise Unsupported("Hone has no such operator")

    def argument(given: Node) -> Any:
        value = given.meta["val"]
        return _operand(names[given], value, sizes) if tensors_of(given) else size_of(value, sizes)

    arguments, keywords = map_arg((node.args, node.kwargs), argument)
    try:
        inspect.signature(rule).bind(w, *arguments, **keywords)
    except TypeError:
        raise Unsupported("Hone does not know one of its arguments") from None
    w.label, w.result = node.name, _operand("", tensors_of(node)[0], sizes)
    result = rule(w, *arguments, **keywords)
    if isinstance(node.meta["val"], torch.Tensor):
        return result
    results = result if isinstance(result, list) else [result]
    read = [user.args[1] for user in node.users if user.users]
    require(all(index < len(results) for index in read), "more than its first result is read")
    return results


def translate(piece: Piece, sizes: Sizes) -> Writer:
    """The symbols that `sizes` lacks may vary. Ports have their axes in their order in memory."""
    w, names = Writer(), {}
    for node in (*piece.weights, *piece.inputs):
        order, dtype = memory_order(node), node.meta["val"].dtype
        shape = [shape_of(node, sizes)[axis] for axis in order]
        (w.add_input if node in piece.inputs else w.add_weights)(node.name, dtype, shape)
        for axis, size in enumerate(shape):
            w.extents.setdefault(size, (node.name, axis))
        w.label = f"{node.name}.arranged"
        names[node] = w.transposed(node.name, inverse(order))
    names.update({node: w.constant(tensor) for node, tensor in piece.literals.items()})
    for node in piece.nodes:
        names[node] = translate_node(w, node, names, sizes)
    for node in piece.outputs:
        w.label = f"{node.name}.arranged"
        w.add_output(output_name(node), w.transposed(names[node], memory_order(node)))
    if w.checks:
        w.label = "indices"
        w.add_output(INDICES_FIT, w.add("Min", *dict.fromkeys(w.checks)))
    return w


def varying_symbols(piece: Piece) -> set[Any]:
    """Those that may vary, but for any whose value a rule needs."""
    varying, traced = piece.symbols_that_may_vary(), piece.traced_sizes()
    while varying:
        try:
            translate(piece, {symbol: traced[symbol] for symbol in traced.keys() - varying})
        except MustBeFixed as needed:
            varying -= needed.symbols or varying
        except Unsupported:
            return set()
        else:
            break
    return varying
