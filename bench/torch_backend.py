"""torch.compile in fp16 at batch 1, in one run: backend="hone" against mode="reduce-overhead".

  torch_backend.py --programs bin --db speed.db [--only bert vit] [--trials 8]

A time is that of a call and then a synchronize, by the caller's clock. Hone's error against
PyTorch's fp32 may be twice that of PyTorch's own fp16. Each model, kind of weights and backend
has a process. Hone's tune at once on one server. Inductor's compile on the cores that this leaves
idle, and time their candidates one by one when the server has gone. Then all are timed, in rounds
that take turns.
"""

import argparse
import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import product
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from engine_cases import has_gpu
from engine_inductor import PROCESSES, in_turn
from programs import default_programs

MEAN_TARGETS = {"frozen": 1.5, "live": 1.2}
NAMES = ["resnet50", "mobilenetv3", "regnety", "deeplabv3", "unet"]
NAMES += ["vit", "bert", "minilm", "whisper", "llama"]
Run = tuple[str, str]
"""A model, and its kind of weights."""
Inputs = dict[str, Any]
Started = dict[Run, tuple[Any, Connection]]


class Times(NamedTuple):
    whole_us: float
    host_us: float
    """Until the call returns."""


def in_fp16(inputs: Inputs) -> Inputs:
    return {key: x.half() if x.is_floating_point() else x for key, x in inputs.items()}


def with_hone(run: Run, module: Any, inputs: Inputs, options: Any) -> tuple[Any, bool]:
    import torch
    from torch_models import error_of, layers_in_pytorch

    expected, inputs = module(**inputs), in_fp16(inputs)
    own_error = error_of(module.half()(**inputs), expected)
    compiled = torch.compile(module, backend="hone", options=options, fullgraph=True)
    error = error_of(compiled(**inputs), expected)
    left = layers_in_pytorch(lambda: compiled(**inputs))
    for _ in range(4):
        compiled(**inputs)
    errors = f"error {error:.2e}, PyTorch's fp16 {own_error:.2e}"
    print(*run, f"{errors}; left to PyTorch:", *left or ["none"], flush=True)
    return compiled, error <= 2 * own_error and not left


def with_inductor(module: Any, inputs: Inputs, gpu: Any) -> Any:
    import torch
    from torch._inductor.output_code import CompiledFxGraph
    from torch._inductor.runtime.benchmarking import benchmarker

    def run_in_turn(graph: Any, arguments: Any, run: Any = CompiledFxGraph.__call__) -> Any:
        with gpu:  # cuDNN times its engines in a first call.
            results = run(graph, arguments)
            torch.cuda.synchronize()
        return results

    torch.backends.cudnn.benchmark = True
    benchmarker.benchmark_gpu = in_turn(benchmarker.benchmark_gpu, gpu)
    compiled = torch.compile(module.half(), mode="reduce-overhead", fullgraph=True)
    with patch.object(CompiledFxGraph, "__call__", run_in_turn):
        for _ in range(4):
            compiled(**in_fp16(inputs))
    return compiled


def serve(run: Run, backend: str, options: dict[str, Any], pipe: Connection) -> None:
    """Sends whether its results can be trusted, and then a round of times for each message."""
    if backend == "inductor":
        os.nice(19)
    import torch
    from torch._inductor import config
    from torch_models import MODELS

    config.freezing, config.compile_threads = run[1] == "frozen", 1
    torch.backends.cudnn.allow_tf32 = False
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    with torch.device("cuda"):
        module, inputs = MODELS[run[0]]()
    if backend == "hone":
        compiled, is_trusted = with_hone(run, module.eval(), inputs, options)
    else:
        compiled, is_trusted = with_inductor(module.eval(), inputs, options["gpu"]), True
    inputs = in_fp16(inputs)
    os.nice(19)  # Both are timed at one priority.
    pipe.send(is_trusted)

    def call_us() -> Times:
        start = time.perf_counter()
        compiled(**inputs)
        queued = time.perf_counter()
        torch.cuda.synchronize()
        return Times(1e6 * (time.perf_counter() - start), 1e6 * (queued - start))

    while pipe.recv():
        pipe.send([call_us() for _ in range(60)])


@contextmanager
def tuning_service(programs: Path, database: str) -> Iterator[str]:
    with ExitStack() as stack:

        def start(name: str, *flags: str) -> Any:
            command = [str(programs / name), *flags, "--log-level", "error"]
            process = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            )
            stack.callback(process.kill)
            return process

        server = start("hone-server", "--db", database, "--listen", "127.0.0.1:0")
        address = server.stdout.readline().removeprefix("listening on ").strip()
        start("hone-worker", "--server", address, "--device", "cuda:0")
        yield address


def is_ready(pipe: Connection, deadline: float) -> bool:
    """A process that has failed has printed why."""
    with suppress(EOFError):
        return pipe.poll(max(0, deadline - time.monotonic())) and bool(pipe.recv())
    return False


def median_times(pipes: dict[str, Connection]) -> dict[str, Times]:
    samples: dict[str, list[Times]] = {backend: [] for backend in pipes}
    for backend, pipe in 4 * list(pipes.items()):
        pipe.send(True)
        samples[backend] += pipe.recv()
    return {
        backend: Times(*map(statistics.median, zip(*each, strict=True)))
        for backend, each in samples.items()
    }


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--programs", type=Path, default=default_programs())
    parser.add_argument("--db", default="speed.db")
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES, metavar="MODEL")
    parser.add_argument(
        "--weights", nargs="+", choices=list(MEAN_TARGETS), default=list(MEAN_TARGETS)
    )
    parser.add_argument("--trials", type=int, default=0, help="for each task")
    parser.add_argument("--skip", nargs="+", choices=["tuning", "inductor"], default=[])
    parser.add_argument("--seconds", type=float, default=1800, help="for a backend to be ready in")
    return parser.parse_args()


def start_runs(flags: argparse.Namespace, backend: str, **options: Any) -> Started:
    started = {}
    for run in product(flags.only, flags.weights):
        pipe, theirs = PROCESSES.Pipe()
        process = PROCESSES.Process(target=serve, args=(run, backend, options, theirs))
        process.start()
        theirs.close()
        started[run] = process, pipe
    return started


def trusted_runs(
    flags: argparse.Namespace, backend: str, started: Started
) -> dict[Run, Connection]:
    ready, start = {}, time.monotonic()
    for run, (process, pipe) in started.items():
        if is_ready(pipe, start + flags.seconds):
            ready[run] = pipe
        else:
            process.kill()
            print(*run, backend, "FAILED, or was not ready in time")
    print(f"{backend} was ready after {time.monotonic() - start:.0f} s", flush=True)
    return ready


def measure(flags: argparse.Namespace, ready: dict[str, dict[Run, Connection]]) -> dict[Run, float]:
    """The speed-up of each run, which is 0 if there is none to trust."""
    ratios = {}
    for weights, name in product(flags.weights, flags.only):
        run = name, weights
        times = median_times({key: each[run] for key, each in ready.items() if run in each})
        has_both = len(times) == 2
        ratios[run] = times["inductor"].whole_us / times["hone"].whole_us if has_both else 0
        shown = (f"{key} {x.whole_us:.0f} us (host {x.host_us:.0f})," for key, x in times.items())
        print(*run, *shown, f"{ratios[run]:.2f}x", flush=True)
    return ratios


def main() -> int:
    flags = parse_options()
    if not has_gpu(str(flags.programs / "tunectl")):
        print("SKIPPED: this needs a GPU")
        return 0
    gpu, tune = PROCESSES.RLock(), "tuning" not in flags.skip
    try:
        with gpu, tuning_service(flags.programs, flags.db) as server:
            ours = start_runs(flags, "hone", server=server, tune=tune, trials=flags.trials)
            theirs = {} if "inductor" in flags.skip else start_runs(flags, "inductor", gpu=gpu)
            ready = {"hone": trusted_runs(flags, "hone", ours)}
        ready["inductor"] = trusted_runs(flags, "inductor", theirs)
        ratios = measure(flags, ready)
    finally:
        for process in multiprocessing.active_children():
            process.kill()
    misses = 0
    for weights in flags.weights:
        found = [ratio for run, ratio in ratios.items() if run[1] == weights]
        mean = statistics.geometric_mean(found) if all(found) else 0
        print(f"{weights}: mean {mean:.2f}, target {MEAN_TARGETS[weights]}; least {min(found):.2f}")
        misses += mean < MEAN_TARGETS[weights] or (weights == "frozen" and min(found) < 1)
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
