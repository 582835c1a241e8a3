#!/usr/bin/env python3
"""Sets Hone's generated kernels beside the vendor's best, over whole models.

Run it again with the same folder to go on: finished shards and the database are kept.
docs/benchmarks.md has the method.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import kernel_report
from kernel_report import TaskResult
from kernel_suites import QUICK, Shard, all_shards
from programs import LIBRARIES, config_text, default_programs, passed_finalists, write_listing

# A task that ends its trials below this speed-up searches on, to so many times as many.
WEAK_SPEEDUP, WEAK_TRIALS_FACTOR = 0.9, 3
Json = dict[str, Any]


def fallback_ratio(trials: list[Json], fallback: Json) -> float | None:
    """Both times come from the search, whose timing is shorter than a final's."""
    times = {
        (trial["template"], config_text(trial["config"])): float(trial["latency_us"])
        for trial in trials
        if trial["outcome"] == "ok"
    }
    untuned = times.get((fallback["template"], config_text(fallback["config"])))
    return untuned / min(times.values()) if untuned else None


def task_result(task: Json, trials: list[Json], fallback: Json) -> TaskResult:
    result = TaskResult(task["workload"], len(task["nodes"]), task["roofline_us"])
    if ours := task.get("best_generated"):
        result.template, result.config = ours["template"], config_text(ours["config"])
        result.generated_us = ours["latency_us"]
    if vendor := task.get("vendor"):
        result.vendor, result.vendor_config = vendor["template"], config_text(vendor["config"])
        result.vendor_us = vendor["latency_us"]
    whole = [t for t in trials if t["template"] in LIBRARIES and t["role"] == "candidate"]
    result.whole_vendor_us = min((t["latency_us"] for t in whole if t["latency_us"]), default=None)
    generated = [trial for trial in trials if trial["template"] not in LIBRARIES]
    result.trials = len(generated)
    result.valid_trials = sum(trial["outcome"] == "ok" for trial in generated)
    result.fallback_ratio = fallback_ratio(generated, fallback)
    return result


def is_weak(task: Json) -> bool:
    ours, vendor = task.get("best_generated"), task.get("vendor")
    return bool(ours and vendor and vendor["latency_us"] < WEAK_SPEEDUP * ours["latency_us"])


@dataclass
class Bench:
    programs: Path
    folder: Path
    scratch: Path
    device: str
    trials: int
    deadline: float

    @property
    def address(self) -> str:
        return f"unix:{self.scratch}/server"

    @property
    def database(self) -> str:
        return str(self.folder / "kernels.db")

    @contextmanager
    def running(self, program: str, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
        command = [str(self.programs / program), *arguments]
        with (
            (self.folder / f"{program}.log").open("a") as log,
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process,
        ):
            try:
                yield process
            finally:
                process.terminate()

    @contextmanager
    def service(self) -> Iterator[None]:
        with ExitStack() as stack:
            flags = ("--db", self.database, "--listen", self.address, "--private")
            server = stack.enter_context(self.running("hone-server", *flags))
            if not server.stdout or not server.stdout.readline():
                sys.exit(f"the server did not start; see {self.folder}/hone-server.log")
            target = ("--server", self.address, "--device", self.device)
            worker = stack.enter_context(self.running("hone-worker", *target))
            while not self.tunectl("workers", "--server", self.address)["workers"]:
                if worker.poll() is not None:
                    sys.exit(f"the worker did not start; see {self.folder}/hone-worker.log")
                time.sleep(0.1)
            yield

    def tunectl(self, *arguments: str) -> Json:
        """A job with a failed task still prints its results, and the report shows the gap."""
        command = [str(self.programs / "tunectl"), *arguments, "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if not done.stdout:
            sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
        return dict(json.loads(done.stdout))

    def tune(self, shard: Shard) -> None:
        start = time.monotonic()
        if start > self.deadline:
            return
        served = (*shard.source, "--server", self.address)
        job = self.tunectl("submit", *served, f"--trials={self.trials}", "--no-fusions")
        if job["state"] == "cancelled":
            sys.exit(f"the job of {shard.name} was cancelled")
        for task in job["tasks"]:
            # What the rest of the vendor's engines measured would be too weak a baseline.
            if task.get("vendor_message", "").startswith("no worker could"):
                sys.exit(f"{task['workload']}: {task['vendor_message']}")
        if weak := [f"--workload={task['workload']}" for task in job["tasks"] if is_weak(task)]:
            more = f"--trials={WEAK_TRIALS_FACTOR * self.trials}"
            self.tunectl("submit", *weak, "--server", self.address, more, "--retune")
        self.collect(shard)
        print(f"{shard.name}: {time.monotonic() - start:.0f} s", file=sys.stderr, flush=True)

    def collect(self, shard: Shard) -> None:
        best = self.tunectl("best", *shard.source, "--server", self.address)
        no_records = ("--db", "/dev/null", "--device", self.device)
        untuned = self.tunectl("best", *shard.source, *no_records, "--fallback")
        results = []
        for task, fallback in zip(best["tasks"], untuned["tasks"], strict=True):
            listed = self.tunectl("trials", "--db", self.database, "--workload", task["workload"])
            results.append(task_result(task, listed["trials"], fallback["best"]))
        kernel_report.save(self.folder, shard, best["device"], results)

    def time_plain_launches(self, shards: list[Shard]) -> None:
        """Times each winner and the vendor's best again, in one final with no dependent launch."""
        device, results = kernel_report.load(self.folder)
        wanted = {shard: results[shard] for shard in shards if shard in results}
        tasks = [task for each in wanted.values() for task in each]
        tasks = [task for task in tasks if task.speedup and not task.plain_speedup]
        if not tasks:
            return
        listing, measured = self.scratch / "winners.csv", self.scratch / "plain.csv"
        ours = [(task.workload, task.template, task.config) for task in tasks]
        theirs = [(task.workload, task.vendor, task.vendor_config) for task in tasks]
        write_listing(listing, ours + theirs)
        flags = ("--device", self.device, "--no-dependent-launch", "--csv", str(measured))
        with (self.folder / "hone-sweep.log").open("a") as log:
            command = [str(self.programs / "hone-sweep"), "--configs", str(listing), *flags]
            subprocess.run(command, stdout=log, check=True)
        times = {
            (row["workload"], row["template"] in LIBRARIES): float(row["latency_us"])
            for row in passed_finalists(measured)
        }
        for task in tasks:
            task.plain_us = times.get((task.workload, False))
            task.plain_vendor_us = times.get((task.workload, True))
        for shard, each in wanted.items():
            kernel_report.save(self.folder, shard, device, each)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="for the database and the results")
    add("shards", nargs="*", help="globs of SUITE.MODEL.PRECISION (default: all)")
    add("--quick", action="store_true", help=f"only {' '.join(QUICK)}")
    add("--trials", type=int, default=8, help="for each task (default: %(default)s)")
    add("--minutes", type=float, default=6, help="start no shard after this (default: %(default)s)")
    add("--device", default="cuda:0")
    add("--programs", type=Path, default=default_programs())
    add("--report", action="store_true", help="measure nothing, and print what is there")
    return parser.parse_intermixed_args()


def measure(options: argparse.Namespace, shards: list[Shard]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        deadline = time.monotonic() + 60 * options.minutes
        paths = (options.programs, options.folder, Path(scratch))
        bench = Bench(*paths, options.device, options.trials, deadline)
        if left := unfinished(options.folder, shards):
            # While one job ends with its finals, others keep the compilers busy.
            with bench.service(), ThreadPoolExecutor(3) as jobs:
                list(jobs.map(bench.tune, left))
        bench.time_plain_launches([shard for shard in shards if shard.suite == "latency"])


def unfinished(folder: Path, shards: list[Shard]) -> list[Shard]:
    return [shard for shard in shards if not kernel_report.result_path(folder, shard).exists()]


def main() -> None:
    options = parse_arguments()
    globs = QUICK if options.quick else options.shards or ["*"]
    for glob in globs:
        if not any(fnmatch(shard.name, glob) for shard in all_shards()):
            sys.exit(f'no shard matches "{glob}"; one is called {all_shards()[0].name}')
    shards = [shard for shard in all_shards() if any(fnmatch(shard.name, glob) for glob in globs)]
    options.folder.mkdir(parents=True, exist_ok=True)
    if not options.report:
        if not (options.programs / "hone-sweep").exists():
            sys.exit(f"{options.programs} lacks the programs; run scripts/test, or pass --programs")
        measure(options, shards)
    device, results = kernel_report.load(options.folder)
    kernel_report.write_csv(options.folder / "tasks.csv", results)
    print(kernel_report.summary(device, results), end="")
    if left := unfinished(options.folder, shards):
        print(f"{len(left)} shards are left; run the same command again to go on.")
    if any(task.generated_us is None for tasks in results.values() for task in tasks):
        sys.exit("some tasks have no valid generated kernel; `tunectl explain` says why")


if __name__ == "__main__":
    main()
