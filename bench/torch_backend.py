"""torch.compile in fp16 at batch 1, in one run: backend="hone" against mode="reduce-overhead".

  torch_backend.py --programs bin --db speed.db [--only bert vit] [--trials 8]

A time is that of a call and then a synchronize, by the caller's clock. Hone's error against
PyTorch's fp32 may be twice that of PyTorch's own fp16. Each model has a process with frozen weights
and one without. All of them tune at once on one server, then all compile for Inductor, and then
each is timed alone.
"""

import argparse
import multiprocessing
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from engine_cases import has_gpu
from programs import default_programs

MEAN_TARGETS = {"frozen": 1.5, "live": 1.2}


def call_us(functions: dict[str, Callable[[], Any]]) -> dict[str, float]:
    """Medians, of calls in rounds that take turns."""
    import torch

    samples: dict[str, list[float]] = {name: [] for name in functions}
    for name, function in 5 * list(functions.items()):
        for _ in range(60):
            start = time.perf_counter()
            function()
            torch.cuda.synchronize()
            samples[name].append(1e6 * (time.perf_counter() - start))
    return {name: statistics.median(each) for name, each in samples.items()}


def serve(name: str, weights: str, options: dict[str, Any], peer: bool, pipe: Connection) -> None:
    """Three phases, each of which waits for a message and ends with one."""
    import torch
    from torch._inductor import config
    from torch_models import MODELS, error_of, layers_in_pytorch

    pipe.recv()
    config.freezing, config.compile_threads = weights == "frozen", 1
    torch.backends.cudnn.allow_tf32 = False
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    with torch.device("cuda"):
        module, inputs = MODELS[name]()
    expected = module.eval()(**inputs)
    inputs = {key: x.half() if x.is_floating_point() else x for key, x in inputs.items()}
    own_error = error_of(module.half()(**inputs), expected)
    ours = torch.compile(module, backend="hone", options=options, fullgraph=True)
    error = error_of(ours(**inputs), expected)
    pipe.send((error, own_error, layers_in_pytorch(lambda: ours(**inputs))))

    pipe.recv()
    functions = {"hone": lambda: ours(**inputs)}
    if peer:
        torch.backends.cudnn.benchmark = True
        theirs = torch.compile(module, mode="reduce-overhead", fullgraph=True)
        functions["inductor"] = lambda: theirs(**inputs)
        for _ in range(4):
            theirs(**inputs)
    pipe.send(None)

    pipe.recv()
    pipe.send(call_us(functions))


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


def ask_all(pipes: dict[Any, Connection]) -> dict[Any, Any]:
    """A process that has failed has printed why, and gives no answer."""
    answers = {}
    for pipe in pipes.values():
        with suppress(OSError):
            pipe.send(None)
    for run, pipe in pipes.items():
        with suppress(EOFError, OSError):
            answers[run] = pipe.recv()
    return answers


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--programs", type=Path, default=default_programs())
    parser.add_argument("--db", default="speed.db")
    parser.add_argument("--only", nargs="+", metavar="MODEL")
    parser.add_argument(
        "--weights", nargs="+", choices=list(MEAN_TARGETS), default=list(MEAN_TARGETS)
    )
    parser.add_argument("--trials", type=int, default=0, help="for each task")
    parser.add_argument("--skip", nargs="+", choices=["tuning", "inductor"], default=[])
    return parser.parse_args()


def measure(flags: argparse.Namespace, server: str) -> dict[tuple[str, str], float]:
    """The speed-up of each run, which is 0 if there is none to trust."""
    from torch_models import MODELS

    options = {"server": server, "tune": "tuning" not in flags.skip, "trials": flags.trials}
    processes, pipes, start = multiprocessing.get_context("spawn"), {}, time.monotonic()
    for run in [(name, weights) for weights in flags.weights for name in flags.only or MODELS]:
        pipes[run], theirs = processes.Pipe()
        processes.Process(
            target=serve, args=(*run, options, "inductor" not in flags.skip, theirs)
        ).start()
        theirs.close()
    checks = ask_all(pipes)
    for run, (error, own_error, left) in checks.items():
        print(
            *run,
            f"error {error:.2e}, PyTorch's fp16 {own_error:.2e}; left to PyTorch:",
            *left or ["none"],
        )
    print(f"Hone is ready after {time.monotonic() - start:.0f} s", flush=True)
    ask_all(pipes)
    ratios = dict.fromkeys(pipes, 0.0)
    for run, pipe in pipes.items():
        for times in ask_all({run: pipe}).values():
            error, own_error, left = checks[run]
            if error <= 2 * own_error and not left:
                ratios[run] = times.get("inductor", 0) / times["hone"]
            print(
                *run,
                *(f"{name} {us:.0f} us" for name, us in times.items()),
                f"{ratios[run]:.2f}x",
                flush=True,
            )
    return ratios


def main() -> int:
    flags = parse_options()
    if not has_gpu(str(flags.programs / "tunectl")):
        print("SKIPPED: this needs a GPU")
        return 0
    with tuning_service(flags.programs, flags.db) as server:
        ratios = measure(flags, server)
    misses = 0
    for weights in flags.weights:
        ours = [ratio for run, ratio in ratios.items() if run[1] == weights]
        mean = statistics.geometric_mean(ours) if all(ours) else 0
        print(
            f"{weights}: mean {mean:.2f}, target {MEAN_TARGETS[weights]}; least {min(ours):.2f}"
        )
        misses += mean < MEAN_TARGETS[weights] or (weights == "frozen" and min(ours) < 1)
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
