"""The kernels of examples/kernels/, as Kernel Tuner's users would tune them."""

import fcntl
import re
import time
import tomllib
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from kernel_tuner_peer import Config, kernel_tuner
from programs import ROOT

Costs = dict[Config, tuple[float | None, float]]
"""The milliseconds of a call, if it ran, and the seconds that it took to find that out."""


@dataclass(frozen=True)
class Example:
    constants: Mapping[str, int]
    arguments: tuple[int | float, ...]
    """An array's elements, or a scalar."""
    problem_size: tuple[int, ...]
    divisors: tuple[list[str], ...]

    def rules(self, rules: list[str]) -> list[str]:
        return [
            re.sub(r"\w+", lambda name: str(self.constants.get(name[0], name[0])), rule)
            for rule in rules
        ]


_LAYER = {"N": 4, "H": 56, "W": 56, "C": 64, "K": 64, "R": 3, "S": 3, "OUT_H": 56, "OUT_W": 56}
_ONES = dict.fromkeys(
    ["STRIDE_H", "STRIDE_W", "DILATION_H", "DILATION_W", "PAD_TOP", "PAD_LEFT"], 1
)
_ZEROS = dict.fromkeys(["BIAS", "RELU", "LEAKY_RELU", "SLOPE"], 0)
EXAMPLES = {
    "softmax": Example(
        {"rows": 4096, "columns": 1024}, (4096 * 1024,) * 2, (4096,), (["ROWS_PER_BLOCK"],)
    ),
    "stencil": Example(
        {"height": 2048, "width": 2048, "radius": 4},
        (2056 * 2056, 2048 * 2048, 0.125),
        (2048, 2048),
        (["BLOCK_X", "TILE_X"], ["BLOCK_Y", "TILE_Y"]),
    ),
    "conv2d": Example(
        _LAYER | _ONES | _ZEROS | {"INPUT_PITCH": 64, "OUTPUT_PITCH": 64},
        (4 * 56 * 56 * 64, 64 * 9 * 64, 4 * 56 * 56 * 64, 64),
        (4 * 56 * 56, 64),
        (["THREADS_P", "TILE_P"], ["THREADS_K", "TILE_K"]),
    ),
}


def description(name: str) -> dict[str, Any]:
    return tomllib.loads((ROOT / "examples/kernels" / name / "kernel.toml").read_text())


def _taking_turns(lock: Path) -> AbstractContextManager[Any]:
    """Lets one process at a time use the GPU, and adds to each result how long it waited."""
    benchmark = kernel_tuner.core.DeviceInterface.benchmark

    def in_turn(*arguments: Any, **options: Any) -> Any:
        with lock.open() as file:
            start_s = time.perf_counter()
            fcntl.flock(file, fcntl.LOCK_EX)
            return {"waited_s": time.perf_counter() - start_s} | benchmark(*arguments, **options)

    return mock.patch.object(kernel_tuner.core.DeviceInterface, "benchmark", in_turn)


class _Listed:
    """A strategy that tries just these configs."""

    def __init__(self, configs: list[Config]) -> None:
        self._configs = configs

    def tune(self, _space: Any, runner: Any, options: Any) -> Any:
        return runner.run(self._configs, options)


def measure(name: str, configs: list[Config], lock: Path) -> Costs:
    """The first config warms the process up, so its cost says nothing."""
    example, file = EXAMPLES[name], description(name)
    source = "#ifndef INFINITY\n#define INFINITY __int_as_float(0x7f800000)\n#endif\n"
    source += "".join(
        f"constexpr int {key} = {value};\n" for key, value in example.constants.items()
    )
    source += (ROOT / "examples/kernels" / name / file["source"]).read_text()
    random = np.random.default_rng(0)
    arguments = [
        np.float32(each) if isinstance(each, float) else random.random(each, np.float32)
        for each in example.arguments
    ]
    shared = {"size": lambda knobs: 4 * knobs["THREADS"]} if "shared_bytes" in file else None
    with _taking_turns(lock):
        results, _ = kernel_tuner.tune_kernel(
            file.get("entry", file["name"]),
            source,
            example.problem_size,
            arguments,
            file["knobs"],
            **dict(zip(("grid_div_x", "grid_div_y"), example.divisors, strict=False)),
            restrictions=example.rules(file["rules"]),
            block_size_names=list(file["block"]),
            smem_args=shared,
            lang="cupy",
            compiler_options=["--std=c++17"],
            strategy=_Listed(configs),
            quiet=True,
        )
    costs: Costs = {}
    for config, result in zip(configs, results, strict=True):
        cost_s = (result["compile_time"] + result["benchmark_time"]) / 1000 - result.get(
            "waited_s", 0
        )
        costs[config] = (None if "__error__" in result else float(result["time"]), cost_s)
    return costs
