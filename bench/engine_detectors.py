"""Detectors that are exported with their post-processing, against ONNX Runtime on the CPU.

  engine_detectors.py ssdlite yolo11 [--device cuda] [--tune, or other flags of `tunectl run`]

It needs torchvision, and for YOLO11 the ultralytics package. The weights are seeded, so many scores
are nearly equal, and rounding may swap two boxes: a box counts as found wherever it is in the list.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from programs import default_programs

IMAGE = (1, 3, 320, 320)
LEAST_FOUND = 0.98


def settle_statistics(model: Any) -> None:
    """Without real statistics, a deep random network gives every box the same score."""
    for norm in model.eval().modules():
        if isinstance(norm, torch.nn.BatchNorm2d):
            norm.train().momentum = 1.0
    with torch.no_grad():
        model(torch.rand(4, *IMAGE[1:]))
    model.eval()


def export_ssdlite(folder: Path) -> Path:
    from torchvision.models import detection

    model = detection.ssdlite320_mobilenet_v3_large(weights=None, weights_backbone=None)
    settle_statistics(model)
    file = folder / "ssdlite.onnx"
    torch.onnx.export(
        model, (torch.rand(IMAGE),), file, dynamo=False, opset_version=17, input_names=["images"]
    )
    return file


def export_yolo11(folder: Path) -> Path:
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(folder))
    os.environ.update(YOLO_VERBOSE="false")
    from ultralytics import YOLO

    with contextlib.chdir(folder):
        detector = YOLO("yolo11n.yaml")
        settle_statistics(detector.model)
        for branch in detector.model.model[-1].cv3:
            branch[-1].bias.data.fill_(-2.2)  # So that some boxes pass the threshold.
        return folder / str(
            detector.export(format="onnx", nms=True, imgsz=IMAGE[-1], simplify=False)
        )


EXPORTS = {"ssdlite": export_ssdlite, "yolo11": export_yolo11}


def as_rows(outputs: list[Any]) -> Any:
    """One for each box, with all that is said of it."""
    rows = np.column_stack([each[0] if each.ndim == 3 else each for each in outputs])
    return rows[rows.any(1)]


def check(name: str, command: list[Any], folder: Path) -> bool:
    torch.manual_seed(0)
    model, image = EXPORTS[name](folder), np.random.RandomState(1).rand(*IMAGE).astype("float32")
    np.save(folder / "image.npy", image)
    theirs = as_rows(onnxruntime.InferenceSession(model).run(None, {"images": image}))
    start = time.perf_counter()
    words = [*command, model, "--data", f"images={folder}/image.npy", "-o", folder, "--json"]
    report = json.loads(subprocess.check_output(words))
    ours = as_rows([np.load(each["file"]) for each in report["outputs"]])
    found = int(np.isclose(ours[:, None], theirs, rtol=1e-3, atol=2e-2).all(2).any(0).sum())
    print(
        f"{name}: {len(ours)} boxes, with {found} of ONNX Runtime's {len(theirs)}; a pass of "
        f"{len(report['steps'])} steps takes {report['latency_us']:.0f} us, "
        f"{report['shares']['layers']:.0%} in layers; {time.perf_counter() - start:.0f} s in all"
    )
    return found > 0 and found >= LEAST_FOUND * max(len(ours), len(theirs))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("models", nargs="+", choices=list(EXPORTS))
    parser.add_argument("--programs", type=Path, default=default_programs())
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--db", default="/dev/null")
    options, others = parser.parse_known_args()
    command = [options.programs / "tunectl", "run", "--device", options.device, "--db", options.db]
    with tempfile.TemporaryDirectory() as folder:
        right = [check(name, [*command, *others], Path(folder)) for name in options.models]
    sys.exit(0 if all(right) else 1)


if __name__ == "__main__":
    main()
