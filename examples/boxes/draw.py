"""Draws a saved detector's boxes on frames, and prints them as a line of JSON for each.

  python draw.py detector.hone frames/*.jpg -o drawn [--names coco.names]

The engine is one that was built from convert.py's model. On a GPU, PyTorch holds the tensors.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import hone
import numpy as np
from PIL import Image, ImageDraw


def detect(engine: hone.Engine, frame: Image.Image) -> list[dict[str, Any]]:
    """Each box is its left, top, right and bottom, in the frame's pixels."""
    _, _, height, width = engine.inputs["image"].shape
    pixels = np.asarray(frame.resize((width, height)), "float32").transpose(2, 0, 1)[None] / 255
    image: Any = np.ascontiguousarray(pixels)
    if engine.gpu is not None:
        import torch

        image = torch.from_numpy(image).cuda(engine.gpu)
    found = {name: each.tolist() for name, each in engine.run({"image": image}).items()}
    centres, sizes = np.reshape(found["boxes"], (-1, 2, 2)).transpose(1, 0, 2) * frame.size
    boxes = np.hstack([centres - sizes / 2, centres + sizes / 2]).tolist()
    return [
        {"class": kind, "score": score, "box": box}
        for kind, score, box in zip(found["classes"], found["scores"], boxes, strict=True)
    ]


def draw(frame: Image.Image, detections: list[dict[str, Any]], names: list[str]) -> None:
    pen = ImageDraw.Draw(frame)
    for each in detections:
        kind, box = each["class"], np.clip(each["box"], 0, np.tile(frame.size, 2) - 1).tolist()
        colour = f"hsl({kind * 137 % 360}, 100%, 50%)"
        pen.rectangle(box, outline=colour, width=2)
        label = f"{names[kind] if kind < len(names) else kind} {each['score']:.0%}"
        pen.text((box[0] + 4, box[1] + 3), label, colour)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("engine", type=Path)
    parser.add_argument("frames", type=Path, nargs="+")
    parser.add_argument("-o", dest="folder", type=Path, required=True)
    parser.add_argument("--names", type=Path, help="a file with a line for each class")
    options = parser.parse_args()
    results = [(options.folder / each.name).resolve() for each in options.frames]
    if len({*results} - {each.resolve() for each in options.frames}) != len(results):
        parser.error("the frames need different names, and -o a folder other than theirs")
    names = options.names.read_text().splitlines() if options.names else []
    engine = hone.Engine(options.engine)
    options.folder.mkdir(parents=True, exist_ok=True)
    for file, result in zip(options.frames, results, strict=True):
        frame = Image.open(file).convert("RGB")
        detections = detect(engine, frame)
        draw(frame, detections, names)
        frame.save(result)
        print(json.dumps({"frame": str(file), "detections": detections}))


if __name__ == "__main__":
    main()
