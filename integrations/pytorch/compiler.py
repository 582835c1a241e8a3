"""From Dynamo's graph to a function in which Hone's engines do all that they can."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from functorch.compile import make_boxed_func
from hone import BadInputError
from torch._dynamo.backends.common import aot_autograd
from torch._subclasses.fake_tensor import unset_fake_temporarily
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode

from .calls import PieceCall
from .decompositions import decompositions
from .engines import blockers_of
from .floats import fix_floats
from .log import log, report_left
from .options import Options, read_options
from .partition import Partition
from .products import restore_products
from .substitutes import substituted
from .support import Support


class _StaysInPyTorch(Exception):
    """Dynamo's own graph is then run, with none of its operators decomposed."""


def _needs_gradients(*_: object) -> None:
    log.warning("hone: a graph stays in PyTorch, as it needs gradients; use torch.no_grad()")
    raise _StaysInPyTorch


def _weights_of(graph: Any) -> list[Any]:
    """Parameters and buffers, but for those that the graph itself changes."""
    facts = torch._guards.TracingContext.get().fw_metadata
    inputs = graph.find_nodes(op="placeholder")
    changed = {i for i, each in enumerate(facts.input_info) if each.mutates_data}
    return [inputs[i] for i in facts.static_input_indices if i not in changed]


def _settled_partition(support: Support, options: Options) -> Partition:
    """The engine has the last word on each node."""
    while True:
        partition = Partition(support)
        blockers = [
            each for piece in partition.pieces for each in blockers_of(piece, options).items()
        ]
        if not blockers:
            return partition
        for node, reason in blockers:
            support.leave(node, reason)


def _compile_inference(module: Any, attributes: int, options: Options) -> Callable[..., Any]:
    """The first inputs are so many `attributes` of Dynamo's graph, the same in every call."""
    restore_products(module.graph)
    with unset_fake_temporarily():
        support = Support(module, _weights_of(module.graph))
        partition = _settled_partition(support, options)
    report_left(partition.left)
    if not partition.pieces:
        raise _StaysInPyTorch
    others = set(module.graph.find_nodes(op="placeholder")[attributes:])
    with unset_fake_temporarily():
        joined = partition.joined(lambda piece: PieceCall(piece, options, others).run)
    boxed: Callable[..., Any] = make_boxed_func(joined.forward)
    return boxed


def backend(
    module: Any,
    example_inputs: Sequence[Any],
    *,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Any:
    if mode is not None:
        raise BadInputError(f'Hone has no mode "{mode}"; to tune, pass options={{"tune": True}}')
    chosen = read_options(options or {})
    fix_floats(module.graph)
    attributes = len([*module.parameters(), *module.buffers()])
    compiler = aot_autograd(
        fw_compiler=_needs_gradients,
        inference_compiler=lambda graph, _: _compile_inference(graph, attributes, chosen),
        decompositions=decompositions(),
    )
    try:
        with substituted(module.graph):
            return compiler(module, example_inputs)
    except _StaysInPyTorch:
        return module.forward
    except GuardOnDataDependentSymNode:
        log.warning("hone: a graph stays in PyTorch, as it cannot be traced without its data")
        return module.forward
