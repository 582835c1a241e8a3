"""How soon Hone and Kernel Tuner first try a config within 2% of the best, on a GPU.

    python bench/authored_race.py [--seeds 5] [--kernels softmax stencil conv2d]

Hone times every config of each example, which gives the target. Its searches then run for real,
each from an empty database and a cache that has only seen another workload. Kernel Tuner compiles
and times every config once, with no check of results, and each of its strategies is replayed on
those costs. The replay sees Hone's times, so that both search for the same configs. Both clocks
start with the process, while the driver is loaded. It needs kernel_tuner and CuPy.
"""

import argparse
import ctypes
import json
import math
import multiprocessing
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from kernel_tuner_examples import EXAMPLES, Costs, description, measure
from kernel_tuner_peer import STRATEGIES, Config, Space, simulate
from programs import ROOT, default_programs

NEAR = 1.02
POLL_S = 0.4
SHARDS = 13
MOST_TRIALS = 400


class HoneRun:
    """A submit, from an empty database and a copy of the cache in `folder`."""

    def __init__(self, programs: Path, folder: Path, name: str, *flags: object) -> None:
        self._name = name
        self.home = Path(tempfile.mkdtemp(dir=folder))
        shutil.copytree(folder / "cache", self.home / "cache")
        self._program, self._store = programs / "tunectl", ["--db", self.home / "hone.db"]
        source = ROOT / "examples/kernels" / name / "kernel.toml"
        only = ["--template", description(name)["name"], "--no-vendor"]
        self._start_s = time.time()
        self.process = subprocess.Popen(
            list(map(str, [self._program, "submit", source, *self._store, *only, *flags])),
            env=os.environ | {"XDG_CACHE_HOME": str(self.home / "cache")},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self) -> "HoneRun":
        complaint = self.process.communicate()[1]
        if self.process.returncode != 0:
            raise RuntimeError(complaint)
        return self

    def trials(self) -> list[tuple[Config, float, float]]:
        """Each valid one's config, its time, and the seconds from the start to its being stored."""
        command = [
            self._program,
            "trials",
            *self._store,
            "--outcome",
            "ok",
            "--limit",
            99_999,
            "--json",
        ]
        listing = subprocess.run(list(map(str, command)), capture_output=True, text=True).stdout
        knobs = description(self._name)["knobs"]
        return [
            (
                tuple(each["config"][knob] for knob in knobs),
                each["latency_us"],
                each["created_unix_ms"] / 1000 - self._start_s,
            )
            for each in (json.loads(listing)["trials"] if listing else [])
        ]

    def seconds_to(self, targets: set[Config]) -> tuple[float, float]:
        """To any trial, and to one of these, which ends the search."""
        while True:
            time.sleep(POLL_S)
            has_ended = self.process.poll() is not None
            trials = self.trials()
            reached = [at_s for config, _, at_s in trials if config in targets]
            if reached or has_ended:
                self.process.send_signal(signal.SIGINT)
                self.process.communicate()
                first_s = min((at_s for _, _, at_s in trials), default=math.inf)
                return first_s, min(reached, default=math.inf)


def peer_costs(name: str, configs: list[Config], lock: Path, pool: ProcessPoolExecutor) -> Costs:
    shards = [[configs[first - 1], *configs[first::SHARDS]] for first in range(SHARDS)]
    parts = [pool.submit(measure, name, shard, lock) for shard in shards]
    return {
        config: part.result()[config]
        for shard, part in zip(shards, parts, strict=True)
        for config in shard[1:]
    }


def peer_first_result_s(name: str, config: Config, lock: Path) -> float:
    """From a new process, with nothing imported yet."""
    call = (
        "from kernel_tuner_examples import *\n"
        f"measure({name!r}, [{config}], Path({str(lock)!r}))\n"
        "print(time.time())"
    )
    start_s = time.time()
    return (
        float(subprocess.check_output([sys.executable, "-c", call], cwd=ROOT / "bench").split()[-1])
        - start_s
    )


def peer_search_s(
    space: Space, costs: Costs, targets: set[Config], strategy: str, seed: int
) -> float:
    spent_s: float = 0
    for config, choosing_s in simulate(space, strategy, seed, MOST_TRIALS):
        spent_s += choosing_s + costs[config][1]
        if config in targets:
            return spent_s
    return math.inf


def race(flags: argparse.Namespace, name: str, folder: Path, pool: ProcessPoolExecutor) -> str:
    everything = ("--tuner", "grid", "--trials", 99_999, "--early-stop", "off")
    whole = HoneRun(flags.bin, folder, name, *everything).finish().trials()
    best_us = min(us for _, us, _ in whole)
    configs = sorted({config for config, _, _ in whole})
    targets = {config for config, us, _ in whole if us <= NEAR * best_us}
    ends_s = [at_s for _, _, at_s in whole]
    rate = (len(ends_s) - 1) / max(max(ends_s) - min(ends_s), 1e-3)
    print(name, f"Hone: {len(whole)} trials in {max(ends_s):.2f} s, {rate:.0f} a second once begun")
    searches = [
        HoneRun(flags.bin, folder, name, "--seed", seed).seconds_to(targets)
        for seed in range(flags.seeds)
    ]
    ours = [target_s for _, target_s in searches]
    print(name, "Hone: the first trial at", [round(first_s, 2) for first_s, _ in searches], "s")
    print(name, "Hone: within 2% at", [round(each, 2) for each in ours], "s", flush=True)

    lock = folder / "lock"
    lock.touch()
    costs = peer_costs(name, configs, lock, pool)
    start_s = peer_first_result_s(name, configs[0], lock) - costs[configs[0]][1]
    rules = description(name)["rules"]
    space = Space(
        description(name)["knobs"],
        EXAMPLES[name].rules(rules),
        {config: None if costs[config][0] is None else us / 1000 for config, us, _ in whole},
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
    print({strategy: round(median_s, 2) for strategy, median_s in medians.items()})
    for strategy in runs.keys() - medians.keys():
        print(strategy, "failed:", next(filter(None, (run.exception() for run in runs[strategy]))))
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
    ctypes.CDLL("libcuda.so.1").cuInit(0)
    print("| Kernel | Configs | Within 2% | Best us | Hone s | Kernel Tuner s | Ratio |")
    with (
        tempfile.TemporaryDirectory() as home,
        ProcessPoolExecutor(SHARDS, multiprocessing.get_context("spawn")) as pool,
    ):
        folder = Path(home)
        (folder / "cache").mkdir()
        first = HoneRun(flags.bin, folder, "softmax", "--size", "rows=8", "--trials", 1).finish()
        shutil.copytree(first.home / "cache", folder / "cache", dirs_exist_ok=True)
        for name in flags.kernels:
            print(race(flags, name, folder, pool), flush=True)


if __name__ == "__main__":
    main()
