"""Whole models through `tunectl run`, against ONNX Runtime, at their full sizes.

engine_accuracy.py prepare CASES      needs onnx and onnxruntime, and no GPU
engine_accuracy.py check CASES --device cuda --precision fp32 fp16 -- --tune
"""

import argparse
import math
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from engine_cases import BOUNDS, Uniform, has_gpu, is_quantised, run_case, write_case, write_weights
from programs import ROOT

INPUTS = {
    "yolov3-tiny": Uniform([1, 3, 416, 416], low=0),
    "yolov3-tiny-qdq": Uniform([1, 3, 416, 416], low=0),
    "tiny-yolo-nhwc": Uniform([1, 416, 416, 3]),
    "alexnet-cifar-nhwc": Uniform([10_000, 32, 32, 3]),
    "mobilenet-v2": Uniform([1, 3, 224, 224]),
    "resnet50": Uniform([1, 3, 224, 224]),
    "ssd300-vgg16": Uniform([1, 3, 300, 300], low=0),
    "deeplabv3plus-xception65": Uniform([1, 513, 513, 3]),
    "bert-base": Uniform([2, 128], "int64", 0, 30_000),
}
RECTIFIERS = {"Relu", "LeakyRelu", "Clip", "BatchNormalization"}


def model_path(name: str) -> Path:
    return Path(ROOT, "examples" if name == "yolov3-tiny" else "bench/models", f"{name}.onnx")


def distribution(tensor: Any, graph: Any) -> Uniform:
    """One that keeps the signal's size from layer to layer, so that every layer matters."""
    import onnx

    def reader(name: str) -> tuple[Any, int]:
        for node in graph.node:
            if name in node.input:
                passes = node.op_type in ("Identity", "Transpose")
                return reader(node.output[0]) if passes else (node, list(node.input).index(name))
        return onnx.NodeProto(), 0

    shape = list(tensor.dims)
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).name
    node, slot = reader(tensor.name)
    if "int" in dtype:
        return Uniform(shape, dtype, 0, 2)
    if len(shape) < 2:
        multiplies = node.op_type == "Mul" or ("Normalization" in node.op_type and slot in (1, 4))
        return Uniform(shape, dtype, *((0.75, 1.25) if multiplies else (-0.1, 0.1)))
    terms = shape[0] if node.op_type == "MatMul" else math.prod(shape[1:])
    rectified = bool(node.output) and reader(node.output[0])[0].op_type in RECTIFIERS
    bound = math.sqrt((6 if rectified else 3) / terms)
    return Uniform(shape, dtype, -bound, bound)


def with_seeded_weights(name: str) -> tuple[Any, list[Uniform]]:
    import onnx

    model = onnx.load(model_path(name), load_external_data=False)
    weights: list[Uniform] = []
    offset = 0
    for tensor in model.graph.initializer:
        if tensor.data_location != onnx.TensorProto.EXTERNAL:
            continue
        weights.append(distribution(tensor, model.graph))
        size = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize
        length = size * math.prod(tensor.dims)
        del tensor.external_data[:]
        for key, value in {"location": "weights.bin", "offset": offset, "length": length}.items():
            tensor.external_data.add(key=key, value=str(value))
        offset += length
    return model, weights


def quantised(model: Any, weights: list[Uniform], data: Uniform) -> Any:
    """Calibrated anew, since scales that were meant for other weights saturate every output."""
    import onnx
    from onnxruntime import quantization

    samples = ({model.graph.input[0].name: data.draw(seed)} for seed in range(2))
    reader = SimpleNamespace(get_next=lambda: next(samples, None))
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        source.write_bytes(model.SerializeToString())
        write_weights(Path(folder), weights)
        quantization.quantize_static(
            source,
            result,
            reader,
            per_channel=True,
            op_types_to_quantize=["Conv", "LeakyRelu", "MaxPool"],
        )
        return onnx.load(result)


def prepare(cases: Path, names: list[str]) -> None:
    for name in names or INPUTS:
        model, weights = with_seeded_weights(name.removesuffix("-qdq"))
        if name.endswith("-qdq"):
            model, weights = quantised(model, weights, INPUTS[name]), []
        heads = [
            node.output[0]
            for node in model.graph.node
            if name.startswith("ssd") and node.name.endswith("_head/Concat_12")
        ]
        write_case(cases / name, model, {model.graph.input[0].name: INPUTS[name]}, weights, heads)
        if any(each.std() == 0 for each in np.load(cases / name / "expected.npz").values()):
            sys.exit(f"an output of {name} is constant, so it would check nothing")
        print(f"prepared {name}", flush=True)


def check(options: argparse.Namespace, flags: list[str]) -> bool:
    if options.device != "cpu" and not has_gpu(options.tunectl):
        print("SKIPPED: there is no GPU")
        return True
    cases = [path.parent for path in sorted(options.cases.glob("*/case.json"))]
    cases = [case for case in cases if not options.only or case.name in options.only]
    runs = [(case, each) for case in cases for each in options.precision]
    runs = [(case, each) for case, each in runs if each != "int8" or is_quantised(case)]
    passed = bool(runs)
    for case, precision in runs:
        command = [options.tunectl, "run", "--device", options.device, *flags]
        command += [] if precision == "int8" else ["--precision", precision]
        # In any precision, a value near the edge of a level may round to the next.
        bound = max(BOUNDS[precision], BOUNDS["int8"] if is_quantised(case) else 0)
        try:
            errors = run_case(case, command)[0]
            worst = max(errors, key=errors.__getitem__)
            within = errors[worst] <= bound
            outcome = f"{errors[worst]:.1e} in {worst}, bound {bound:.0e}"
        except RuntimeError as error:
            within, outcome = False, str(error)
        print(f"{case.name:26}{precision:6}{'ok' if within else 'FAILED':8}{outcome}", flush=True)
        passed = passed and within
    return passed


def main() -> int:
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("action", choices=["prepare", "check"])
    parser.add_argument("cases", type=Path)
    parser.add_argument("--only", nargs="+", default=[], metavar="MODEL")
    parser.add_argument("--tunectl", default="tunectl")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--precision", nargs="+", choices=BOUNDS, default=list(BOUNDS))
    options = parser.parse_args(words[:end])
    if options.action == "check":
        return 0 if check(options, words[end + 1 :]) else 1
    prepare(options.cases, options.only)
    return 0


if __name__ == "__main__":
    sys.exit(main())
