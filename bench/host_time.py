"""The host's time for one call from Python, on PyTorch's tensors, beside PyTorch's own calls.

  host_time.py [--db speed.db] [--model examples/yolov3-tiny.onnx]

A sample is a burst of calls that starts on an idle GPU, and is too short to fill the driver's
queue, so no call waits. The figure is the median over the samples.
"""

import argparse
import itertools
import statistics
import time
from collections.abc import Callable
from typing import Any

import hone
import torch
from programs import ROOT

BURST, SAMPLES = 16, 200
Calls = dict[str, Callable[[], object]]


def host_us(call: Callable[[], object]) -> float:
    samples = []
    for _ in range(SAMPLES):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(BURST):
            call()
        samples.append((time.perf_counter() - start) / BURST * 1e6)
    return statistics.median(samples)


def tensors_for(ports: dict[str, hone.Port]) -> dict[str, Any]:
    return {
        name: torch.zeros(port.shape, dtype=getattr(torch, port.dtype), device="cuda")
        for name, port in ports.items()
    }


def engine_calls(model: str, database: str) -> Calls:
    engine = hone.Engine(model, precision="fp16", random_weights=True, database=database)
    sets = [(tensors_for(engine.inputs), tensors_for(engine.outputs)) for _ in range(3)]
    (inputs, outputs), turns = sets[0], itertools.cycle(sets)
    forms = [(tuple(each.shape) or [()], each.dtype, each.device) for each in outputs.values()]
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        engine.run(inputs, outputs)
    return {
        "engine.run(inputs, outputs)": lambda: engine.run(inputs, outputs, wait=False),
        "  with other tensors each time": lambda: engine.run(*next(turns), wait=False),
        "engine.run(inputs)": lambda: engine.run(inputs, wait=False),
        "  of which torch.empty": lambda: [
            torch.empty(*shape, dtype=dtype, device=device) for shape, dtype, device in forms
        ],
        "PyTorch's replay of that pass": graph.replay,
    }


def layer_calls(database: str) -> Calls:
    workload = "dense m=256 n=3072 k=768 precision=fp16 epilogue=bias"
    answer = hone.Client(database=database).query(workload, allow_fallback=True)
    shapes = ((256, 768), (3072, 768), (3072,), (256, 3072))
    x, w, b, y = (torch.zeros(shape, dtype=torch.float16, device="cuda") for shape in shapes)
    layer = answer.load().pack(weights=w, bias=b.float())
    return {
        f"layer.launch ({answer.template})": lambda: layer.launch(input=x, output=y),
        "F.linear": lambda: torch.nn.functional.linear(x, w, b),
    }


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--db", default="/dev/null")
    parser.add_argument("--model", default=str(ROOT / "examples/yolov3-tiny.onnx"))
    options = parser.parse_args()
    for name, call in (engine_calls(options.model, options.db) | layer_calls(options.db)).items():
        print(f"{name:34}{host_us(call):6.1f} us")


if __name__ == "__main__":
    main()
