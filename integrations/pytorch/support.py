"""Which of a graph's nodes an engine can take, each judged by itself."""

import operator
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch.fx import Node

from .graph import TYPES
from .tensors import SYMBOLIC, has_gaps, size_of, symbols_of, tensors_of
from .translation import translate_node
from .writer import Unsupported, Writer, require

aten = torch.ops.aten
_MOST_LITERAL_BYTES = 128
_MOST_AXES = 8
_STRIDED_ACCESSES = (aten.as_strided.default, aten.as_strided_scatter.default)
_KEEPING_STORAGE = (aten.slice_scatter.default, aten.copy.default)
"""Their results lie in memory as their first operands do, and an engine's have no gaps."""


def tensor_inputs(node: Node) -> list[Node]:
    return [each for each in node.all_input_nodes if tensors_of(each)]


def is_view(node: Node) -> bool:
    source = node.args[0] if node.target is operator.getitem else node
    return bool(getattr(source.target, "is_view", False))


def _is_plain(tensor: Any) -> bool:
    return tensor.dtype in TYPES and tensor.layout == torch.strided and not tensor.is_neg()


class Support:
    def __init__(self, module: Any, weights: Iterable[Node]) -> None:
        self.module = module
        nodes = module.graph.nodes
        devices = [tensor.device for node in nodes for tensor in tensors_of(node)]
        self.device = next((each for each in devices if each.type == "cuda"), torch.device("cpu"))
        self.symbols = {
            size: node
            for node in module.graph.find_nodes(op="placeholder")
            if isinstance(node.meta.get("val"), torch.SymInt)
            and node.meta["val"].node.hint is not None
            and getattr(size := size_of(node.meta["val"], {}), "is_Symbol", False)
        }
        held = [node for node in module.graph.find_nodes(op="get_attr") if tensors_of(node)]
        tensors = {node: operator.attrgetter(node.target)(module) for node in held}
        self.literals = {
            node: x
            for node, x in tensors.items()
            if _is_plain(x) and x.nbytes <= _MOST_LITERAL_BYTES
        }
        self.weights = {
            node
            for node in (*weights, *held)
            if tensors_of(node)
            and _is_plain(node.meta["val"])
            and not symbols_of(node)
            and not has_gaps(node)
        }
        self.taken: set[Node] = set()
        self.reasons: dict[Node, str] = {}
        """For the operators that are left. Arithmetic on sizes needs none."""
        self._from_literals = set(self.literals)  # These can be computed on any device.
        self._traced_sizes = {
            size: node.meta["val"].node.hint for size, node in self.symbols.items()
        }
        for node in nodes:
            if node.op == "call_function" and not isinstance(node.meta.get("val"), SYMBOLIC):
                self._judge(node)
            if node.target in _STRIDED_ACCESSES and node in self.reasons:
                self._leave_storage_of(node.args[0])

    def leave(self, node: Node, reason: str) -> None:
        """With the nodes that pick its results."""
        node = node.args[0] if node.target is operator.getitem else node
        self.reasons[node] = reason
        self.taken -= {node, *(each for each in node.users if each.target is operator.getitem)}

    def _leave_storage_of(self, node: Node) -> None:
        while node.target in _KEEPING_STORAGE or is_view(node):
            if node.target in _KEEPING_STORAGE:
                self.leave(node, "its memory is read by strides")
            node = node.args[0]

    def _judge(self, node: Node) -> None:
        is_literal = self._from_literals.issuperset(tensor_inputs(node))
        if node.target is not operator.getitem:
            try:
                self._try(node, is_literal)
            except Unsupported as reason:
                self.reasons[node] = str(reason)
                return
        elif node.args[0] not in self.taken:
            return
        self.taken.add(node)
        if is_literal:
            self._from_literals.add(node)

    def _try(self, node: Node, is_literal: bool) -> None:
        require(tensors_of(node), "it gives no tensor")
        for each in (node, *node.all_input_nodes):
            require("val" in each.meta, "Hone has no such operator")
            require(symbols_of(each) <= self.symbols.keys(), "the data decides one of its sizes")
            # An attention's later results are of other types and devices, and are not read.
            for tensor in tensors_of(each)[:1]:
                require(tensor.dtype in TYPES, f"Hone has no {tensor.dtype}")
                require(_is_plain(tensor), "a tensor is sparse, or a negated view")
                require(tensor.dim() <= _MOST_AXES, f"a tensor has more than {_MOST_AXES} axes")
                is_near = is_literal or each in self._from_literals or tensor.device == self.device
                require(is_near, f"a tensor is on {tensor.device}, and the engine on {self.device}")
        translate_node(Writer(), node, defaultdict(str), self._traced_sizes)
