"""With `dynamic=True`, Dynamo makes a tensor on the host of every float, a norm's epsilon too."""

from typing import Any

from torch._dynamo.exc import TensorifyScalarRestartAnalysis
from torch._dynamo.source import LocalSource
from torch._dynamo.symbolic_convert import TensorifyState


def fix_floats(graph: Any) -> None:
    """Has Dynamo trace again with them as constants, but for the function's own arguments."""
    names = {
        str(node.meta["example_value"].item_memo.node._expr)
        for node in graph.find_nodes(op="placeholder")
        if (argument := node.meta.get("grapharg")) is not None
        and argument.pass_arg_as_tensor
        and not isinstance(argument.source, LocalSource)
        and getattr(node.meta["example_value"], "item_memo", None) is not None
    }
    if names := {name for name in names if not TensorifyState.should_specialize(name)}:
        for name in names:
            TensorifyState.specialize(name)
        raise TensorifyScalarRestartAnalysis
