"""Divides a graph into stages: PyTorch runs the even ones, and an engine each odd one.

Views, and nodes that depend on weights alone, belong to no stage: each side that needs one computes
it. So a layer's weights are constants wherever it is, and outputs alias as they do in PyTorch.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from torch.fx import Graph, GraphModule, Node

from .pieces import Piece
from .support import Support, is_view, tensor_inputs
from .tensors import symbols_of


def _ancestors(roots: Iterable[Node], parents: Callable[[Node], Iterable[Node]]) -> set[Node]:
    found: set[Node] = set()
    unread = list(roots)
    while unread:
        if (node := unread.pop()) not in found:
            found.add(node)
            unread += parents(node)
    return found


class Partition:
    def __init__(self, support: Support) -> None:
        self._support = support
        self._nodes = list(support.module.graph.nodes)
        self._stages: dict[Node, int] = {}
        self._shared: set[Node] = set()
        self._assign_stages()
        # Those whose values PyTorch holds, whichever side computes them.
        self._held: set[Node] = set()
        self._hold(node for node in self._nodes if node not in support.taken and node.is_impure())
        self._pieces: dict[int, Piece] = {}
        for stage in sorted(set(self._stages.values()), reverse=True):
            ours = (node for node in self._nodes if self._is_ours(node) and node in self._held)
            if outputs := [node for node in ours if self._stages[node] == stage]:
                piece = self._pieces[stage] = self._piece_for(outputs, stage)
                self._hold([*piece.weights, *piece.inputs])

    @property
    def pieces(self) -> list[Piece]:
        return list(self._pieces.values())

    @property
    def left(self) -> dict[Node, str]:
        return {node: why for node, why in self._support.reasons.items() if node in self._held}

    def _is_ours(self, node: Node) -> bool:
        return node in self._support.taken and node not in self._shared

    def _assign_stages(self) -> None:
        constants, latest = set(self._support.weights), 0
        for node in self._nodes:
            is_taken = node in self._support.taken
            operands = tensor_inputs(node) if is_taken else node.all_input_nodes
            stage = max((self._stages[each] for each in operands), default=0)
            if is_taken and constants.issuperset(operands):
                constants.add(node)
            if is_taken and (node in constants or is_view(node)):
                self._shared.add(node)
            elif is_taken:
                stage |= 1
            elif node in self._support.reasons or node.op == "output":
                # These keep their order, as random numbers and effects need.
                stage = latest = max(stage + stage % 2, latest)
            self._stages[node] = stage

    def _hold(self, nodes: Iterable[Node]) -> None:
        self._held |= _ancestors(nodes, lambda x: () if self._is_ours(x) else x.all_input_nodes)

    def _piece_for(self, outputs: list[Node], stage: int) -> Piece:
        def is_inside(node: Node) -> bool:
            return node in self._shared or (self._is_ours(node) and self._stages[node] == stage)

        support, piece = self._support, Piece(self._support.device, outputs)
        reached = _ancestors(outputs, lambda node: tensor_inputs(node) if is_inside(node) else ())
        for node in (each for each in self._nodes if each in reached):
            if is_inside(node):
                piece.nodes.append(node)
            elif node in support.literals:
                piece.literals[node] = support.literals[node]
            else:
                (piece.weights if node in support.weights else piece.inputs).append(node)
        operands = {each for node in piece.nodes for each in (node, *node.all_input_nodes)}
        symbols = set().union(*map(symbols_of, operands))
        piece.symbols = {size: node for size, node in support.symbols.items() if size in symbols}
        return piece

    def joined(self, function_for: Callable[[Piece], Callable[..., Any]]) -> GraphModule:
        """The graph, with a call in place of each piece."""
        graph = Graph()
        copies: dict[Node, Node] = {}
        waiting = sorted(self._pieces.items(), key=operator.itemgetter(0))
        for node in sorted(self._nodes, key=self._stages.__getitem__):
            while waiting and waiting[0][0] <= self._stages[node]:
                piece = waiting.pop(0)[1]
                given = piece.symbols.values(), piece.weights, piece.inputs
                arguments = tuple(tuple(map(copies.__getitem__, each)) for each in given)
                call = graph.call_function(function_for(piece), arguments)
                for number, output in enumerate(piece.outputs):
                    copies[output] = graph.call_function(operator.getitem, (call, number))
            if node in self._held and node not in copies:
                copies[node] = graph.node_copy(node, copies.__getitem__)
        return GraphModule(self._support.module, graph)
