"""How soon Hone and Kernel Tuner first try a config within 2% of the best, on a GPU.

    python bench/authored_race.py [--seeds 5] [--kernels softmax stencil conv2d]

Hone times every config of each example, which gives the target. Its searches then run for real,
each from an empty database and cache. Kernel Tuner compiles and times every config once, with no
check of results, and each of its strategies is replayed on those costs. Both clocks start with the
process. It needs kernel_tuner and CuPy.
"""

import argparse
import json
import math
import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from kernel_tuner_examples import EXAMPLES, Costs, description, measure
from kernel_tuner_peer import STRATEGIES, Config, Space, simulate
from programs import ROOT, default_programs

NEAR = 1.02
SHARDS = 13
MOST_TRIALS = 400
SPAWN = multiprocessing.get_context("spawn")


def hone_trials(programs: Path, name: str, *flags: object) -> list[tuple[Config, float, float]]:
    """Each valid trial's config, its time, and the seconds from the start to its being stored."""
    source = ROOT / "examples/kernels" / name / "kernel.toml"
    only = ["--template", description(name)["name"], "--no-vendor"] if name == "conv2d" else []
    with tempfile.TemporaryDirectory() as folder:

        def ask(*words: object) -> Any:
            command = [programs / "tunectl", *words, "--json", "--db", Path(folder, "hone.db")]
            environment = os.environ | {"XDG_CACHE_HOME": folder}
            done = subprocess.run(
                list(map(str, command)), env=environment, capture_output=True, text=True
            )
            if done.returncode != 0:
                raise RuntimeError(done.stderr)
            return json.loads(done.stdout)

        start_s = time.time()
        ask("submit", source, *only, *flags)
        trials = ask("trials", "--outcome", "ok", "--limit", 100_000)["trials"]
    knobs = description(name)["knobs"]
    return [
        (
            tuple(each["config"][knob] for knob in knobs),
            each["latency_us"],
            each["created_unix_ms"] / 1000 - start_s,
        )
        for each in trials
    ]


def peer_costs(name: str, configs: list[Config], lock: Path, pool: ProcessPoolExecutor) -> Costs:
    costs: Costs = {}
    shards = [configs[first::SHARDS] for first in range(min(SHARDS, len(configs)))]
    for part in [pool.submit(measure, name, shard, lock) for shard in shards]:
        costs |= part.result()
    return costs


def peer_start_s(name: str, config: Config, lock: Path) -> float:
    """From a new process to its first result, less that config's own cost."""
    start_s = time.time()
    with ProcessPoolExecutor(1, SPAWN) as alone:
        _, cost_s = alone.submit(measure, name, [config], lock).result()[config]
        return time.time() - start_s - cost_s


def peer_search_s(
    space: Space, costs: Costs, targets: set[Config], strategy: str, seed: int
) -> float:
    spent_s = 0.0
    for config, choosing_s in simulate(space, strategy, seed, MOST_TRIALS):
        spent_s += choosing_s + costs[config][1]
        if config in targets:
            return spent_s
    return math.inf


def race(flags: argparse.Namespace, name: str, lock: Path, pool: ProcessPoolExecutor) -> str:
    whole = hone_trials(
        flags.bin, name, "--tuner", "grid", "--trials", 100_000, "--early-stop", "off"
    )
    best_us = min(us for _, us, _ in whole)
    configs = sorted({config for config, _, _ in whole})
    targets = {config for config, us, _ in whole if us <= NEAR * best_us}
    ours = []
    for seed in range(flags.seeds):
        trials = hone_trials(flags.bin, name, "--seed", seed)
        ours.append(
            min((at_s for config, _, at_s in trials if config in targets), default=math.inf)
        )
    print(name, "Hone:", [round(each, 2) for each in ours], "s", flush=True)

    costs = peer_costs(name, configs, lock, pool)
    start_s = peer_start_s(name, configs[0], lock)
    rules = description(name)["rules"]
    space = Space(
        description(name)["knobs"],
        EXAMPLES[name].rules(rules),
        {c: ms for c, (ms, _) in costs.items()},
    )
    runs = {
        strategy: [
            pool.submit(peer_search_s, space, costs, targets, strategy, seed)
            for seed in range(flags.seeds)
        ]
        for strategy in STRATEGIES
    }
    medians = {
        strategy: start_s + statistics.median(run.result() for run in seeds)
        for strategy, seeds in runs.items()
        if not any(run.exception() for run in seeds)
    }
    config_s = statistics.mean(cost_s for _, cost_s in costs.values())
    print(name, f"Kernel Tuner: {start_s:.2f} s to start, {config_s:.3f} s a config;", flush=True)
    print(
        {
            strategy: round(medians[strategy], 2) if strategy in medians else "failed"
            for strategy in runs
        }
    )
    peer = min(medians, key=medians.__getitem__)
    hone_s = statistics.median(ours)
    return (
        f"| {name} | {len(configs)} | {len(targets)} | {best_us:.2f} | {hone_s:.2f} | "
        f"{medians[peer]:.2f} (`{peer}`) | {medians[peer] / hone_s:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=default_programs())
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--kernels", nargs="+", default=list(EXAMPLES))
    flags = parser.parse_args()
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "CUPY_CACHE_IN_MEMORY": "1"}
    with tempfile.NamedTemporaryFile() as lock, ProcessPoolExecutor(SHARDS, SPAWN) as pool:
        rows = [race(flags, name, Path(lock.name), pool) for name in flags.kernels]
    print(
        "| Kernel | Configs | Within 2% | Best us | Hone s | Kernel Tuner s | Ratio |\n"
        + "|---" * 7
        + "|"
    )
    print("\n".join(rows))


if __name__ == "__main__":
    main()
