"""Runs random graphs. Many share a model, since starting a compiler costs more than a graph."""

import functools
import itertools
import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx

from . import compounds, images, indexing, layers  # noqa: F401  They add to MAKERS.
from .attention import AttentionGraph
from .graph import LAYERS, Graph, as_model
from .makers import MAKERS
from .norms import NormGraph
from .oracles import Unsettled, schema

GRAPHS_IN_MODEL = 25
OPSETS = [29, 13, 18, 11, 24, 9, 21, 19, 28, 10, 17, 23, 14, 7, 20, 12]


@dataclass
class Tally:
    right: int = 0
    wrong: dict = field(default_factory=dict)  # By seed.
    refusals: Counter = field(default_factory=Counter)  # By cause.
    operators: Counter = field(default_factory=Counter)  # Of the graphs that were right.
    layers: Counter = field(default_factory=Counter)  # By the first word of their workloads.

    def __add__(self, other):
        return Tally(
            self.right + other.right,
            self.wrong | other.wrong,
            self.refusals + other.refusals,
            self.operators + other.operators,
            self.layers + other.layers,
        )


def _opset_of(seed):
    return min(OPSETS[seed // GRAPHS_IN_MODEL % len(OPSETS)], onnx.defs.onnx_opset_version())


@functools.cache
def _exists(op, opset):
    try:
        return op.startswith("QLinear") or bool(schema(op, opset))
    except Unsettled:
        return False


@functools.cache
def _first_operators():
    """For each graph of a round of the opsets. All take turns, so that a short run has each."""
    turns, firsts = Counter(), []
    opsets_with = {op: sum(_exists(op, each) for each in OPSETS) for op in MAKERS}
    for seed in range(GRAPHS_IN_MODEL * len(OPSETS)):
        fit = [op for op in MAKERS if _exists(op, _opset_of(seed))]
        firsts.append(min(fit, key=lambda op: (turns[op], opsets_with[op])))
        turns[firsts[-1]] += 1
    return firsts


def attention_graph(seed, device):
    return AttentionGraph(seed, _opset_of(seed), device != "cpu")


def norm_graph(seed, device):
    return NormGraph(seed, _opset_of(seed), device != "cpu")


def random_graph(seed, device):
    g = Graph(seed, _opset_of(seed), device != "cpu")
    rounds, place = divmod(seed, len(_first_operators()))
    # Those with the most attributes come up more often.
    ops = [*MAKERS, *LAYERS, *["Resize", "MaxPool", "AveragePool", "Cast", "Pad"] * 2]
    ops.sort()
    for number in range(g.between(1, 4)):
        op = _first_operators()[place] if rounds == number == 0 else g.pick(ops)
        for attempt in itertools.count(1):
            if g.attempt(MAKERS[op], op) or (g.results and attempt == 30):
                break
            if attempt % 10 == 0:
                op = g.pick(ops)
    return g


def describe(graph):
    known = [f"  {each.name} = {each.value.ravel()[:12]}" for each in graph.inputs + graph.results]
    return "\n".join([onnx.printer.to_text(as_model([graph]))[:2500], *known])


def _run(tunectl, device, graphs, folder):
    onnx.save(as_model(graphs), folder / "model.onnx")
    words = [tunectl, "run", "model.onnx", "--device", device, "-o", "out", "--json"]
    for each in (each for graph in graphs for each in graph.inputs):
        np.save(folder / each.name, each.value)
        words += ["--data", f"{each.name}={each.name}.npy"]
    private = {"XDG_DATA_HOME": str(folder), "XDG_CACHE_HOME": str(folder), "HONE_SERVER": ""}
    return subprocess.run(
        words, capture_output=True, text=True, cwd=folder, env=os.environ | private
    )


def _judge(graph, folder):
    for each in graph.outputs():
        if fault := each.first_difference(np.load(folder / f"out/{each.name}.npy")):
            ops = " ".join(node.op_type for node in graph.nodes if node.op_type != "Constant")
            return Tally(wrong={graph.seed: f"{ops}: {each.name} {fault}"})
    return Tally(right=1, operators=Counter(node.op_type for node in graph.nodes))


def _try(tunectl, device, graphs):
    if not graphs:
        return Tally()
    with tempfile.TemporaryDirectory() as name:
        done = _run(tunectl, device, graphs, Path(name))
        if done.returncode == 0:
            workloads = [step.get("workload") for step in json.loads(done.stdout)["steps"]]
            ran = Tally(layers=Counter(each.split()[0] for each in workloads if each))
            return sum((_judge(graph, Path(name)) for graph in graphs), ran)
    message = done.stderr.rpartition("tunectl: ")[2].partition("; to stop")[0].strip()
    if len(graphs) == 1:
        if done.returncode == 2:
            return Tally(refusals=Counter([re.sub(r"g\d+_\d+", "...", message)]))
        return Tally(wrong={graphs[0].seed: f"it ended with {done.returncode}: {message[:1500]}"})
    named = [each for each in graphs if f'"g{each.seed}_' in message][:1]
    suspects = named or graphs[: len(graphs) // 2]
    others = [each for each in graphs if each not in suspects]
    return _try(tunectl, device, suspects) + _try(tunectl, device, others)


def _try_seeds(tunectl, device, make, seeds):
    return _try(tunectl, device, [make(seed, device) for seed in seeds])


def run_graphs(tunectl, seeds, device, jobs, make=random_graph):
    groups = itertools.groupby(seeds, lambda seed: seed // GRAPHS_IN_MODEL)
    work = functools.partial(_try_seeds, Path(tunectl).resolve(), device, make)
    with ProcessPoolExecutor(jobs) as pool:
        return sum(pool.map(work, [list(group) for _, group in groups]), Tally())
