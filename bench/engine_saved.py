"""How long a saved ResNet-50 takes to load, and whether it gives the bits that the model gave.

  engine_saved.py --db speed.db [--tune]

It needs onnx, for the seeded weights. Each load is in a new process that has a CUDA context, links
only libhone_runtime, and has no compiler on its path; the file is in the page cache. The peer
is `tunectl run` on the model, whose time to the same outputs is printed.
"""

import argparse
import ctypes
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from engine_accuracy import INPUTS, with_seeded_weights
from engine_cases import write_weights
from programs import default_programs

LOADS = 5
MOST_LOAD_S = 0.3


def make_context() -> None:
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    if (
        driver.cuInit(0)
        or driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        or driver.cuCtxSetCurrent(context)
    ):
        sys.exit("there is no GPU")


def load_once(folder: Path, programs: Path, device: str) -> None:
    """Prints what it has found, as JSON."""
    x, before = np.load(folder / "x.npy"), np.load(next((folder / "before").iterdir()))
    after, engine = np.zeros_like(before), ctypes.c_void_p()
    inputs, outputs = (ctypes.byref(ctypes.c_void_p(each.ctypes.data)) for each in (x, after))
    if device != "cpu":
        make_context()
    start = time.perf_counter()
    hone = ctypes.CDLL(str(programs.parent / "lib/libhone_runtime.so.1"))
    hone.hone_last_error.restype = ctypes.c_char_p
    failed = hone.hone_engine_load(bytes(folder / "model.hone"), None, ctypes.byref(engine))
    load_s = time.perf_counter() - start
    failed = failed or hone.hone_engine_launch(engine, inputs, outputs, None)
    if failed or hone.hone_engine_finish(engine, None):
        sys.exit(hone.hone_last_error().decode())
    mapped = Path("/proc/self/maps").read_text()
    found = {
        "load_s": load_s,
        "first_pass_s": time.perf_counter() - start - load_s,
        "same_bits": bool(after.tobytes() == before.tobytes() and np.isfinite(after).all()),
        "libraries": sorted(set(re.findall(r"lib(?:nvrtc|cudnn|cublas)\w*", mapped))),
    }
    print(json.dumps(found))


def measure(options: argparse.Namespace, folder: Path) -> bool:
    model, weights = with_seeded_weights("resnet50")
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    write_weights(folder, weights)
    np.save(folder / "x.npy", INPUTS["resnet50"].draw(0))
    tunectl = options.programs / "tunectl"
    flags: list[Any] = [
        folder / "model.onnx",
        "--db",
        options.db,
        "--device",
        options.device,
        "--no-vendor",
    ]
    flags += ["--precision", options.precision, "--data", f"input={folder}/x.npy"]
    records = "--tune" if options.tune else "--fallback"
    subprocess.run([tunectl, "build", *flags, records, "-o", folder / "model.hone"], check=True)
    start = time.perf_counter()
    words = [tunectl, "run", *flags, "-o", folder / "before"]
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
    print(f"tunectl run on the model: {time.perf_counter() - start:.2f} s, with its CUDA context")
    (folder / "model.onnx").unlink()

    words = [sys.executable, __file__, "--load", folder, "--programs", options.programs]
    words += ["--device", options.device]
    loads = [
        json.loads(subprocess.check_output(words, env={**os.environ, "PATH": ""}))
        for _ in range(LOADS)
    ]
    for key in ("load_s", "first_pass_s"):
        print(f"{key}:", *(f"{each[key]:.3f}" for each in loads))
    same = all(each["same_bits"] for each in loads)
    opened = sorted({name for each in loads for name in each["libraries"]})
    median_s = statistics.median(each["load_s"] for each in loads)
    megabytes = (folder / "model.hone").stat().st_size / 1e6
    print(f"{megabytes:.0f} MB load in {median_s:.3f} s (the target is {MOST_LOAD_S})")
    print(f"the same bits: {same}; NVRTC or vendors' libraries opened: {opened or 'none'}")
    return same and not opened and median_s <= MOST_LOAD_S


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--programs", type=Path, default=default_programs())
    parser.add_argument("--db", default="/dev/null")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--precision", default="fp16")
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--load", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.load:
        return load_once(options.load, options.programs, options.device)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if measure(options, Path(folder)) else 1)


if __name__ == "__main__":
    main()
