"""What a user waits for, from an empty database and empty caches: the tuning, and then a pass.

whole_pass.py yolov3-tiny resnet50 resnet50:32 yolov3-tiny:1:int8 [--runs 3] [--tenfold CASE...]

A case is MODEL[:BATCH[:PRECISION]], and weights are random. engine_speed.py adds PyTorch's pass.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine_accuracy import INPUTS, model_path
from engine_cases import has_gpu

MOST_MISPREDICTION, MOST_TENFOLD_GAIN = 0.1, 0.03


@dataclass(frozen=True)
class Case:
    model: str
    batch: int = 1
    precision: str = "fp16"

    @staticmethod
    def parse(text: str) -> "Case":
        model, *rest = text.split(":")
        return Case(model, int(rest[0]) if rest else 1, *rest[1:])

    def __str__(self) -> str:
        return f"{self.model} at batch {self.batch} in {self.precision}"


MOST_TUNING_S = {Case("yolov3-tiny"): 7, Case("yolov3-tiny", 1, "int8"): 15, Case("resnet50"): 12}


@dataclass
class ColdRun:
    tuning_s: float
    job: Any
    result: Any | None  # Of `tunectl run`. A float model is tuned in int8, but not run.

    @property
    def pass_us(self) -> float:
        return float(self.result["latency_us"]) if self.result else math.nan

    @property
    def misprediction(self) -> float:
        return float(self.job["predicted_pass_us"] or math.nan) / self.pass_us - 1

    @property
    def tasks_amiss(self) -> list[str]:
        return [task["workload"] for task in self.job["tasks"] if is_amiss(task)]


def is_amiss(task: Any) -> bool:
    """It lacks the time of a vendor that has a call, or is slower than one with the epilogue."""
    if "vendor" not in task:
        return "has no call" not in task.get("vendor_message", "")
    is_quicker: bool = task["vendor"]["latency_us"] < task["best"]["latency_us"]
    return is_quicker and task["vendor"]["role"] == "candidate"


def input_flag(case: Case) -> str:
    import onnx

    name = onnx.load(model_path(case.model), load_external_data=False).graph.input[0].name
    return f"--input={name}=" + "x".join(map(str, [case.batch, *INPUTS[case.model].shape[1:]]))


def cold_run(tunectl: str, case: Case, *flags: str) -> ColdRun:
    with tempfile.TemporaryDirectory() as home:
        caches = {name: f"{home}/{name}" for name in ("XDG_CACHE_HOME", "CUDA_CACHE_PATH")}
        common = [str(model_path(case.model)), "--db", f"{home}/hone.db", "--device", "cuda"]
        common += [input_flag(case), "--precision", case.precision, "--json"]

        def ask(*words: str) -> Any:
            command = [tunectl, words[0], *common, *words[1:]]
            done = subprocess.run(command, env=os.environ | caches, capture_output=True, text=True)
            if done.returncode != 0:
                raise RuntimeError(done.stderr[-3000:])
            return json.loads(done.stdout)

        began = time.monotonic()
        job = ask("submit", *flags)
        tuning_s = time.monotonic() - began
        result = None if case.precision == "int8" else ask("run", "--random-weights", "--profile")
    run = ColdRun(tuning_s, job, result)
    print(
        f"  {case}: {job['new_trials']} trials in {tuning_s:.1f} s, a pass in {run.pass_us:.1f} us",
        flush=True,
    )
    return run


def summarise(case: Case, runs: list[ColdRun]) -> bool:
    """Prints the medians. Gives whether they meet their targets."""
    tuning_s = statistics.median(run.tuning_s for run in runs)
    misprediction = statistics.median(run.misprediction for run in runs)
    amiss = sorted({task for run in runs for task in run.tasks_amiss})
    print(f"{case}, as medians of {len(runs)}")
    print(f"  Tuning: {tuning_s:.1f} s, target {MOST_TUNING_S.get(case, 'none')}")
    if all(run.result for run in runs):
        steps = statistics.median_low(len(run.result["steps"]) for run in runs if run.result)
        pass_us = statistics.median(run.pass_us for run in runs)
        print(f"  A pass: {pass_us:.1f} us in {steps} steps; predicted {misprediction:+.1%}")
    print(f"  Tasks with no vendor's time, or slower than its whole call: {amiss}", flush=True)
    return not (
        amiss
        or tuning_s > MOST_TUNING_S.get(case, math.inf)
        or abs(misprediction) > MOST_MISPREDICTION
    )


def tenfold_gains_little(tunectl: str, case: Case, runs: list[ColdRun]) -> bool:
    job = runs[0].job
    trials = math.ceil(10 * job["new_trials"] / (len(job["tasks"]) + len(job["fusions"])))
    longer = cold_run(tunectl, case, f"--trials={trials}", "--early-stop=off", "--seed=1")
    gain = 1 - longer.pass_us / statistics.median(run.pass_us for run in runs)
    print(f"  Ten times the trials gain {gain:+.1%}, at most {MOST_TENFOLD_GAIN:.0%}", flush=True)
    return gain < MOST_TENFOLD_GAIN


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tunectl", default="tunectl")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--tenfold",
        nargs="*",
        type=Case.parse,
        default=[],
        metavar="CASE",
        help="tune these once more, for ten times as long",
    )
    parser.add_argument("-o", "--output", type=Path, help="a file for the JSON of each run")


def measure(options: argparse.Namespace, cases: list[Case]) -> tuple[dict[Case, float], bool]:
    """Each case's pass, and whether all targets are met."""
    passes_us, met, kept = {}, [], []
    for case in cases:
        runs = [cold_run(options.tunectl, case) for _ in range(options.runs)]
        passes_us[case] = statistics.median(run.pass_us for run in runs)
        met.append(summarise(case, runs))
        if case in options.tenfold:
            met.append(tenfold_gains_little(options.tunectl, case, runs))
        kept += [vars(run) for run in runs]
        if options.output:
            options.output.write_text(json.dumps(kept))
    return passes_us, all(met)


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("cases", nargs="+", type=Case.parse)
    add_options(parser)
    options = parser.parse_args()
    if not has_gpu(options.tunectl):
        print("SKIPPED: this needs a GPU")
        return 0
    return 0 if measure(options, options.cases)[1] else 1


if __name__ == "__main__":
    sys.exit(main())
