"""The part of a graph that one engine runs."""

from dataclasses import dataclass, field
from typing import Any

from torch.fx import Graph, GraphModule, Node

from .tensors import Sizes, shape_of, size_of


@dataclass
class Piece:
    """It is called with its symbols' values, its weights and its inputs, each in this order."""

    device: Any
    outputs: list[Node]
    nodes: list[Node] = field(default_factory=list)
    """In running order."""
    symbols: dict[Any, Node] = field(default_factory=dict)
    """With the graph's input that gives each."""
    weights: list[Node] = field(default_factory=list)
    inputs: list[Node] = field(default_factory=list)
    literals: dict[Node, Any] = field(default_factory=dict)
    """Small tensors that the program spells out."""

    def traced_sizes(self) -> Sizes:
        return {symbol: node.meta["val"].node.hint for symbol, node in self.symbols.items()}

    def symbols_that_may_vary(self) -> set[Any]:
        """The extents of inputs, but for those that another extent is computed from."""
        extents = {size for node in self.inputs for size in shape_of(node)}
        others = (size for size in extents - self.symbols.keys() if not isinstance(size, int))
        return (extents & self.symbols.keys()).difference(*(size.free_symbols for size in others))

    def for_pytorch(self, sizes: Sizes) -> Any:
        """A function of the weights and the inputs."""
        graph = Graph()
        known = {
            node: graph.placeholder(node.name)
            for node in (*self.literals, *self.weights, *self.inputs)
        }
        for node in self.nodes:
            known[node] = graph.node_copy(
                node,
                lambda each: known[each] if each in known else size_of(each.meta["val"], sizes),
            )
        graph.output([known[node] for node in self.outputs])
        forward = GraphModule({}, graph).forward
        return lambda weights, inputs: forward(*self.literals.values(), *weights, *inputs)
