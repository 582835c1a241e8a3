"""One engine for a range of sizes, in fp16, against engines tuned for each size, and ONNX Runtime.

  engine_ranges.py bert-base --tunectl bin/tunectl [--exact-flags="--trials 20"]

It tunes the range and the middle one of the seeded sizes, each from an empty database, and then the
other sizes. Weights are seeded. ONNX Runtime's results are computed on the CPU between those jobs
and the timing, so that they slow neither.
"""

import argparse
import json
import math
import shlex
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from engine_accuracy import INPUTS, with_seeded_weights
from engine_cases import BOUNDS, has_gpu, relative_error, write_weights

MOST_SLOWDOWN, MOST_TUNING_RATIO = 1.15, 4
# The least and the greatest extent of each axis.
RANGES = {
    "bert-base": [(1, 32), (1, 512)],
    "resnet50": [(1, 32), (3, 3), (224, 224), (224, 224)],
}
Shape = tuple[int, ...]


def seeded_shapes(model: str, count: int, seed: int) -> list[Shape]:
    """Uniform over the range, and distinct as far as it allows."""
    random = np.random.RandomState(seed)
    total = math.prod(most - least + 1 for least, most in RANGES[model])
    shapes: list[Shape] = []
    while len(shapes) < count:
        shape = tuple(int(random.randint(least, most + 1)) for least, most in RANGES[model])
        if shape not in shapes or len(shapes) >= total:
            shapes.append(shape)
    return sorted(shapes, key=math.prod)


def text_of(*shapes: Shape) -> str:
    return ",".join("x".join(map(str, shape)) for shape in shapes)


@dataclass
class Subject:
    name: str
    path: Path
    tunectl: str

    def tune(self, shapes: str, database: str, flags: str) -> float:
        words = [self.tunectl, "submit", str(self.path), "--db", str(self.path.parent / database)]
        words += ["--input", f"input={shapes}", "--device", "cuda", "--precision", "fp16", "--json"]
        began = time.monotonic()
        done = subprocess.run([*words, *shlex.split(flags)], capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr[-3000:])
        seconds, tasks = time.monotonic() - began, len(json.loads(done.stdout)["tasks"])
        print(f"Tuned {tasks} tasks in {seconds:.0f} s for {shapes}", flush=True)
        return seconds

    def engine(self, shapes: str, database: str) -> Any:
        import hone

        began = time.monotonic()
        engine = hone.Engine(
            self.path,
            inputs={"input": shapes},
            device="cuda",
            precision="fp16",
            database=self.path.parent / database,
        )
        print(f"Built {engine.buckets} buckets in {time.monotonic() - began:.0f} s, ", end="")
        print(f"with {engine.fallback_layers} layers on a fallback", flush=True)
        return engine

    def data(self, shape: Shape, seed: int = 0) -> Any:
        return replace(INPUTS[self.name], shape=shape).draw(seed)


def run(engine: Any, data: Any) -> Any:
    import torch

    [result] = engine.run({"input": torch.from_numpy(data).cuda()}).values()
    return result.cpu().numpy()


def latency_us(engine: Any, data: Any) -> float:
    run(engine, data)
    return float(engine.latency_us())


def expected_results(subject: Subject, shapes: list[Shape]) -> list[Any]:
    """Of each batch's last sample, which lies beside the padding, and its first."""
    import onnxruntime

    session = onnxruntime.InferenceSession(subject.path)
    feeds = (subject.data(shape, seed)[[0, -1]] for seed, shape in enumerate(shapes))
    return [session.run(None, {"input": each})[0] for each in feeds]


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("model", choices=RANGES)
    parser.add_argument("--tunectl", default="tunectl")
    parser.add_argument("--folder", type=Path, default=Path("ranges"))
    parser.add_argument("--timed", type=int, default=12, help="how many sizes")
    parser.add_argument("--checked", type=int, default=50, help="how many sizes")
    parser.add_argument("--range-flags", default="", help="for the range's `tunectl submit`")
    parser.add_argument("--exact-flags", default="", help="for all sizes but the middle one")
    options = parser.parse_args()
    if not has_gpu(options.tunectl):
        print("SKIPPED: this needs a GPU")
        return 0
    folder = options.folder / options.model
    folder.mkdir(parents=True)
    model, weights = with_seeded_weights(options.model)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    write_weights(folder, weights)
    subject = Subject(options.model, folder / "model.onnx", options.tunectl)

    timed = seeded_shapes(options.model, options.timed, 1)
    checked = seeded_shapes(options.model, options.checked, 2)
    whole = "x".join(f"{least}..{most}" for least, most in RANGES[options.model])
    tuning = subject.tune(whole, "range.db", options.range_flags)
    tuning /= subject.tune(text_of(timed[len(timed) // 2]), "exact.db", "")
    subject.tune(text_of(*timed), "exact.db", options.exact_flags)
    with ThreadPoolExecutor() as pool:
        expected = pool.submit(expected_results, subject, checked)
        # A list of shapes gives the plans that an engine for each would have.
        exact = pool.submit(subject.engine, text_of(*timed), "exact.db")
        ranged = subject.engine(whole, "range.db")

    ratios = []
    for shape in timed:
        ours, theirs = (latency_us(each, subject.data(shape)) for each in (ranged, exact.result()))
        ratios.append(ours / theirs)
        print(f"{text_of(shape):>14} {ours:9.1f} us against {theirs:9.1f}: {ratios[-1]:.3f}")
    error = max(
        relative_error(run(ranged, subject.data(shape, seed))[[0, -1]], wanted)
        for seed, (shape, wanted) in enumerate(zip(checked, expected.result(), strict=True))
    )
    slowdown = statistics.geometric_mean(ratios)
    print(f"Geometric mean {slowdown:.3f}, at most {MOST_SLOWDOWN}")
    print(f"The range tunes in {tuning:.1f} times one size's time, at most {MOST_TUNING_RATIO}")
    print(f"Worst error of {len(checked)} sizes {error:.1e}, at most {BOUNDS['fp16']}")
    return int(slowdown > MOST_SLOWDOWN or tuning > MOST_TUNING_RATIO or error > BOUNDS["fp16"])


if __name__ == "__main__":
    sys.exit(main())
