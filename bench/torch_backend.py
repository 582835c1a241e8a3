"""torch.compile in fp16 at batch 1, in one run: backend="hone" against mode="reduce-overhead".

  torch_backend.py --programs bin --db speed.db [--only bert vit] [--trials 8]

A time is that of a call and then a synchronize, by the caller's clock. Hone's error against
PyTorch's fp32 may be twice that of PyTorch's own fp16. Each model, kind of weights and backend
has a process. Hone's tune at once on one server, and then Inductor's compile at once, which would
starve the tuning. They are timed one by one, in rounds that take turns, when the server has gone.
"""

import argparse
import math
import multiprocessing
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import product
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from engine_cases import has_gpu
from programs import default_programs

MEAN_TARGETS = {"frozen": 1.5, "live": 1.2}
NAMES = ["resnet50", "mobilenetv3", "regnety", "deeplabv3", "unet"]
NAMES += ["vit", "bert", "minilm", "whisper", "llama"]
Run = tuple[str, str]
"""A model, and its kind of weights."""


def serve(name: str, weights: str, backend: str, options: dict[str, Any], pipe: Connection) -> None:
    """Sends whether its results can be trusted, and then a round of times for each message."""
    import torch
    from torch._inductor import config
    from torch_models import MODELS, error_of, layers_in_pytorch

    config.freezing, config.compile_threads = weights == "frozen", 1
    torch.backends.cudnn.allow_tf32 = False
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    with torch.device("cuda"):
        module, inputs = MODELS[name]()
    expected = module.eval()(**inputs)
    inputs = {key: x.half() if x.is_floating_point() else x for key, x in inputs.items()}
    if backend == "hone":
        own_error = error_of(module.half()(**inputs), expected)
        compiled = torch.compile(module, backend="hone", options=options, fullgraph=True)
        error = error_of(compiled(**inputs), expected)
        left = layers_in_pytorch(lambda: compiled(**inputs))
        errors = f"error {error:.2e}, PyTorch's fp16 {own_error:.2e}"
        print(name, weights, f"{errors}; left to PyTorch:", *left or ["none"], flush=True)
        pipe.send(error <= 2 * own_error and not left)
    else:
        torch.backends.cudnn.benchmark = True
        compiled = torch.compile(module.half(), mode="reduce-overhead", fullgraph=True)
        for _ in range(4):
            compiled(**inputs)
        pipe.send(True)

    def call_us() -> float:
        start = time.perf_counter()
        compiled(**inputs)
        torch.cuda.synchronize()
        return 1e6 * (time.perf_counter() - start)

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


def median_times_us(pipes: dict[str, Connection]) -> dict[str, float]:
    samples: dict[str, list[float]] = {backend: [] for backend in pipes}
    for backend, pipe in 4 * list(pipes.items()):
        pipe.send(True)
        samples[backend] += pipe.recv()
    return {backend: statistics.median(each) for backend, each in samples.items()}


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


def prepare(flags: argparse.Namespace, backend: str, **options: Any) -> dict[Run, Connection]:
    """The runs whose results can be trusted."""
    context, start = multiprocessing.get_context("spawn"), time.monotonic()
    started = []
    for weights, name in product(flags.weights, flags.only):
        pipe, theirs = context.Pipe()
        process = context.Process(target=serve, args=(name, weights, backend, options, theirs))
        process.start()
        theirs.close()
        started.append(((name, weights), process, pipe))
    ready = {}
    for run, process, pipe in started:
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
        times = median_times_us({key: each[run] for key, each in ready.items() if run in each})
        ratios[run] = times.get("inductor", 0) / times.get("hone", math.inf)
        shown = (f"{backend} {us:.0f} us," for backend, us in times.items())
        print(*run, *shown, f"{ratios[run]:.2f}x", flush=True)
    return ratios


def main() -> int:
    flags = parse_options()
    if not has_gpu(str(flags.programs / "tunectl")):
        print("SKIPPED: this needs a GPU")
        return 0
    ready = {}
    try:
        with tuning_service(flags.programs, flags.db) as server:
            tune = "tuning" not in flags.skip
            ready["hone"] = prepare(flags, "hone", server=server, tune=tune, trials=flags.trials)
        if "inductor" not in flags.skip:
            ready["inductor"] = prepare(flags, "inductor")
        ratios = measure(flags, ready)
    finally:
        for process in multiprocessing.active_children():
            process.kill()
    misses = 0
    for weights in flags.weights:
        ours = [ratio for run, ratio in ratios.items() if run[1] == weights]
        mean = statistics.geometric_mean(ours) if all(ours) else 0
        print(f"{weights}: mean {mean:.2f}, target {MEAN_TARGETS[weights]}; least {min(ours):.2f}")
        misses += mean < MEAN_TARGETS[weights] or (weights == "frozen" and min(ours) < 1)
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
