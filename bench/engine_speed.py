"""Whole passes in fp16, in CUDA graphs, in one run: Hone's engine against PyTorch's Inductor.

engine_speed.py [MODEL[:BATCH]...] --tunectl bin/tunectl

Hone is measured as in whole_pass.py. Inductor has frozen weights and a channels-last fp16 input,
and Hone's time includes converting from and to the model's own layout and type. Inductor's compile
time is a user's only for one model by itself, with empty caches: several share the cores, and build
their candidates in threads.
"""

import argparse
import importlib.util
import sys
import time
from itertools import chain

import whole_pass
from engine_cases import has_gpu
from engine_inductor import MODES, PROCESSES, Inductor
from whole_pass import Case

# The least speed-up over the better of Inductor's modes.
TARGETS = {
    Case("yolov3-tiny"): 2.8,
    Case("resnet50"): 2.9,
    Case("resnet50", 32): 2.0,
    Case("deeplabv3plus-xception65"): 0,
    Case("bert-base"): 0,
}


def speed_up(case: Case, ours_us: float, peers: list[Inductor]) -> float | None:
    """Prints the times too. Empty unless every peer has one."""
    print(f"{case}\n  Hone: {ours_us:.1f} us")
    theirs: list[float] = []
    for peer in peers:
        if peer.compile_s is None:
            print(f"  Inductor, {peer.mode}: NOT COMPILED; a second run goes on from its cache")
            continue
        theirs.append(peer.pass_us())
        print(f"  Inductor, {peer.mode}: {theirs[-1]:.1f} us, compiled in {peer.compile_s:.0f} s")
    if not theirs or len(theirs) < len(peers):
        return None
    ratio = min(theirs) / ours_us
    print(f"  Speed-up: {ratio:.2f}, target {TARGETS.get(case) or 'none'}", flush=True)
    return ratio


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("cases", nargs="*", type=Case.parse, default=list(TARGETS))
    whole_pass.add_options(parser)
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES, help="Inductor's")
    parser.add_argument("--minutes", type=float, default=30, help="for Inductor to compile in")
    options = parser.parse_args()
    if not has_gpu(options.tunectl) or importlib.util.find_spec("torch") is None:
        print("SKIPPED: this needs a GPU and PyTorch")
        return 0
    ours, others_met = whole_pass.measure(options, options.cases)
    gpu, deadline = PROCESSES.RLock(), time.monotonic() + 60 * options.minutes
    hurry = len(ours) > 1
    theirs = {
        case: [Inductor(case.model, case.batch, mode, gpu, hurry) for mode in options.modes]
        for case in ours
    }
    try:
        for peer in chain.from_iterable(theirs.values()):
            peer.wait(deadline)
        ratios = {case: speed_up(case, ours[case], theirs[case]) for case in ours}
    finally:
        for process in PROCESSES.active_children():
            process.kill()
    met = [ratio is not None and ratio >= TARGETS.get(case, 0) for case, ratio in ratios.items()]
    return 0 if others_met and all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
