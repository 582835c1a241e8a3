"""Runs Kernel Tuner's strategies on recorded results, in its own simulation mode."""

import importlib
import json
import random
import sys
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

# Where PyTorch is installed, Kernel Tuner imports it, which would add seconds to its start.
sys.modules["torch"] = None  # type: ignore[assignment]
kernel_tuner = importlib.import_module("kernel_tuner")
del sys.modules["torch"]

# All that have one objective and need no further package.
STRATEGIES = (
    "random_sample",
    "genetic_algorithm",
    "diff_evo",
    "pso",
    "firefly_algorithm",
    "simulated_annealing",
    "dual_annealing",
    "basinhopping",
    "minimize",
    "mls",
    "greedy_mls",
    "ordered_greedy_mls",
    "greedy_ils",
    "hybrid_vndx",
    "adaptive_tabu_greywolf",
    "bayes_opt",
)

Config = tuple[int, ...]


@dataclass(frozen=True)
class Space:
    knobs: dict[str, list[int]]
    rules: list[str]
    times: dict[Config, float | None]
    """Of every config that passes the rules; None for one that failed."""

    def best(self) -> float:
        return min(time for time in self.times.values() if time is not None)


def cache_text(space: Space) -> str:
    entries = {
        ",".join(map(str, config)): dict(zip(space.knobs, config, strict=True))
        | {"time": "RuntimeFailedConfig" if time is None else time}
        for config, time in space.times.items()
    }
    header = {"device_name": "recorded", "kernel_name": "kernel", "problem_size": [1]}
    knobs = {"tune_params_keys": list(space.knobs), "tune_params": space.knobs}
    return json.dumps(header | knobs | {"objective": "time", "cache": entries}) + "\n"


def simulate(space: Space, strategy: str, seed: int, trials: int) -> list[tuple[Config, float]]:
    """Each config in the order of its first trial, with the seconds spent choosing it."""
    random.seed(seed)
    np.random.seed(seed)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cache = Path(folder, "cache.json")
        cache.write_text(cache_text(space))
        results: list[dict[str, Any]] = kernel_tuner.tune_kernel(
            "kernel",
            "__global__ void kernel() {}",
            [1],
            [],
            space.knobs,
            restrictions=list(space.rules),
            lang="CUDA",
            cache=str(cache),
            simulation_mode=True,
            strategy=strategy,
            strategy_options={"max_fevals": trials},
            quiet=True,
        )[0]
    tried: dict[Config, float] = {}
    choosing_s = 0.0
    for result in results:
        config = tuple(int(result[knob]) for knob in space.knobs)
        choosing_s += result.get("strategy_time", 0) / 1000
        if config in space.times and config not in tried:
            tried[config], choosing_s = choosing_s, 0.0
    return list(tried.items())[:trials]
