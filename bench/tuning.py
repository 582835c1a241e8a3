#!/usr/bin/env python3
"""Measures how quickly Hone tunes. Tunings start from an empty database and empty caches.

rate      newly compiled, valid trials a second, beside triton.autotune
budget    the default budget's wall time, and its model total against ten times the trials
repeat    the model totals of two tunings with different seeds
transfer  the trials for batch 2 after batch 1, against those for batch 2 alone

One default tuning serves budget, repeat and, as its batch 1, transfer.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from programs import (
    LISTING_COLUMNS,
    ROOT,
    config_text,
    default_programs,
    passed_finalists,
    write_listing,
)

Json = dict[str, Any]


@dataclass
class Tuner:
    programs: Path
    scratch: Path
    output: Path
    device: str
    source: list[str]

    def run(self, name: str, *command: str | Path) -> str:
        """Every cache that the command might use is in a folder of that name."""
        caches = ("XDG_CACHE_HOME", "CUDA_CACHE_PATH", "TRITON_CACHE_DIR")
        environment = os.environ | {cache: str(self.scratch / name / cache) for cache in caches}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{command[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.stdout

    def submit(self, name: str, *flags: str, after: Json | None = None) -> Json:
        """The job's JSON, with its `name`, its `wall_s` and the `binaries` that it compiled."""
        tunectl, database = self.programs / "tunectl", self.scratch / f"{name}.db"
        if after is not None:
            shutil.copy(database.with_stem(after["name"]), database)
        where = ("--db", database, "--device", self.device)
        start = time.monotonic()
        text = self.run(name, tunectl, "submit", *self.source, *where, "--json", *flags)
        job: Json = {**json.loads(text), "name": name, "wall_s": time.monotonic() - start}
        job["binaries"] = len(list((self.scratch / name).rglob("*.kernel")))
        (self.output / f"{name}.json").write_text(json.dumps(job))
        trials = self.run(name, tunectl, "trials", *where, "--csv", "--limit=1000000")
        (self.output / f"{name}-trials.csv").write_text(trials)
        print(f"  {name}: {job['new_trials']} trials in {job['wall_s']:.1f} s", flush=True)
        return job

    @cached_property
    def default(self) -> Json:
        return self.submit("default")

    def totals_side_by_side(self, name: str, *jobs: Json) -> list[float]:
        """Each job's model total, with all the generated winners of a task in one final."""

        def winner(task: Json) -> tuple[str, str, str]:
            best = task["best_generated"]
            return task["workload"], best["template"], config_text(best["config"])

        listing, measured = self.scratch / f"{name}.csv", self.output / f"{name}.csv"
        write_listing(listing, (winner(task) for job in jobs for task in job["tasks"]))
        flags = ("--configs", listing, "--csv", measured, "--device", self.device)
        self.run(jobs[-1]["name"], self.programs / "hone-sweep", *flags)
        times = {
            tuple(row[column] for column in LISTING_COLUMNS): float(row["latency_us"])
            for row in passed_finalists(measured)
        }
        return [sum(task["calls"] * times[winner(task)] for task in job["tasks"]) for job in jobs]


def describe_rate(job: Json) -> str:
    """For a job with no vendor, whose glue kernels would count among the binaries."""
    valid = min(sum(task["trials"]["ok"] for task in job["tasks"]), job["binaries"])
    return (
        f"{valid} new, valid trials in {job['wall_s']:.1f} s, {valid / job['wall_s']:.1f} a second"
    )


def rate(tuner: Tuner) -> str:
    line = describe_rate(tuner.submit("no-vendor", "--no-vendor"))
    if tuner.device == "cpu":
        return f"{line}; SKIPPED: triton.autotune needs a GPU"
    peer = tuner.run("triton", sys.executable, ROOT / "bench/triton_rate.py")
    return f"{line}; {peer.strip()}"


def budget(tuner: Tuner) -> str:
    quick = tuner.default
    trials = math.ceil(10 * quick["new_trials"] / len(quick["tasks"]))
    flags = (f"--trials={trials}", "--early-stop=off", "--seed=1", "--no-vendor")
    long = tuner.submit("tenfold", *flags)
    quick_us, long_us = tuner.totals_side_by_side("budget", quick, long)
    return (
        f"{quick['new_trials']} trials in {quick['wall_s']:.1f} s give {quick_us:.2f} us, and "
        f"{long['new_trials']} give {long_us:.2f} us: {quick_us / long_us - 1:+.1%}; "
        f"the latter had {describe_rate(long)}"
    )


def repeat(tuner: Tuner) -> str:
    jobs = tuner.default, tuner.submit("second-seed", "--seed=2")
    first, second = (job["total"]["latency_us"] for job in jobs)
    return f"{first:.2f} us and {second:.2f} us: {second / first - 1:+.1%}"


def transfer(tuner: Tuner) -> str:
    after = tuner.submit("batch-2-after", "--batch=2", "--no-vendor", after=tuner.default)
    alone = tuner.submit("batch-2-alone", "--batch=2", "--no-vendor")
    alone_us, after_us = tuner.totals_side_by_side("transfer", alone, after)
    return (
        f"{alone['new_trials']} trials alone give {alone_us:.2f} us, and {after['new_trials']} "
        f"after batch 1 give {after_us:.2f} us: {after['new_trials'] / alone['new_trials']:.2f} "
        "of the trials"
    )


PARTS: dict[str, Callable[[Tuner], str]] = {
    part.__name__: part for part in (rate, budget, repeat, transfer)
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model")
    parser.add_argument("parts", nargs="+", choices=list(PARTS))
    parser.add_argument("--precision", default="fp16")
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--programs", type=Path, default=default_programs())
    parser.add_argument("-o", "--output", type=Path, help="a folder for each job's JSON and trials")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        source = [options.model, "--precision", options.precision]
        output = options.output or Path(scratch) / "output"
        output.mkdir(parents=True, exist_ok=True)
        tuner = Tuner(options.programs, Path(scratch), output, options.device, source)
        for name in options.parts:
            print(f"{name}: {PARTS[name](tuner)}", flush=True)


if __name__ == "__main__":
    main()
