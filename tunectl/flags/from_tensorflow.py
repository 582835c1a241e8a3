"""Converts a TensorFlow or Keras model: from_tensorflow.py SOURCE RESULT [INPUT=1x224x224x3]...

tunectl holds this file, and shows its last line of output when it fails.
"""

import os
import re
import sys
from pathlib import Path
from typing import Any

try:
    import tensorflow as tf
    import tf2onnx
except ImportError as missing:
    sys.exit(f'{missing}; run: {sys.executable} -m pip install "hone-autotuner[tensorflow]"')

OPSET = 18
NO_OUTPUTS = {"Assert", "Const", "NoOp", "Placeholder"}

Shapes = dict[str, list[int]]


def node_name(tensor: str) -> str:
    return tensor.removeprefix("^").partition(":")[0]


def from_graph(graph: Any, inputs: list[str], outputs: list[str], **options: Any) -> Any:
    convert = tf2onnx.convert.from_graph_def
    return convert(graph, input_names=inputs, output_names=outputs, opset=OPSET, **options)[0]


def from_frozen(path: Path, shapes: Shapes) -> Any:
    """Such a file does not say what goes in and out, so that is told from the graph's ends."""
    graph = tf.compat.v1.GraphDef.FromString(path.read_bytes())
    read = {node_name(tensor) for node in graph.node for tensor in node.input}
    inputs = [node for node in graph.node if node.op == "Placeholder" and node.name in read]
    for node in inputs:
        if node.name in shapes:
            node.attr["shape"].shape.CopyFrom(tf.TensorShape(shapes[node.name]).as_proto())
    ends = [node for node in graph.node if node.name not in read and node.op not in NO_OUTPUTS]
    if not inputs or not ends:
        raise ValueError("the graph has no placeholder, or nothing that follows from one")
    input_names, output_names = ([f"{node.name}:0" for node in some] for some in (inputs, ends))
    return from_graph(graph, input_names, output_names)


def from_saved_model(folder: Path) -> Any:
    graph, inputs, outputs, names = tf2onnx.tf_loader.from_saved_model(
        str(folder), None, None, return_tensors_to_rename=True
    )
    return from_graph(graph, inputs, outputs, tensors_to_rename=names)


def from_keras(path: Path, shapes: Shapes) -> Any:
    model = tf.keras.models.load_model(path, compile=False)
    ports = [
        tf.TensorSpec(shapes.get(port.name, port.shape), port.dtype, port.name)
        for port in model.inputs
    ]

    def infer(*given: Any) -> Any:
        return model(given[0] if len(given) == 1 else list(given), training=False)

    return tf2onnx.convert.from_function(tf.function(infer), ports, opset=OPSET)[0]


def convert(path: Path, shapes: Shapes) -> Any:
    if path.is_dir():
        return from_saved_model(path)
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(b"\n"):
        return from_frozen(path, shapes)
    return from_saved_model(path.parent) if start[0] == 8 else from_keras(path, shapes)


def name_inputs(graph: Any, as_given: set[str]) -> None:
    """Drops the ":0" of each, unless the user wrote it."""
    names = {port.name: node_name(port.name) for port in graph.input if port.name not in as_given}
    for port in graph.input:
        port.name = names.get(port.name, port.name)
    rename_reads(graph, names)


def rename_reads(graph: Any, names: dict[str, str]) -> None:
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        for attribute in node.attribute:
            rename_reads(attribute.g, names)


def main() -> None:
    source, result, *inputs = sys.argv[1:]
    given = dict(text.rpartition("=")[::2] for text in inputs)
    shapes = {
        node_name(name): [int(extent) for extent in shape.split("x")]
        for name, shape in given.items()
        if re.fullmatch(r"\d+(x\d+)*", shape)
    }
    model = convert(Path(source), shapes)
    name_inputs(model.graph, set(given))
    Path(result).write_bytes(model.SerializeToString())


if __name__ == "__main__":
    try:
        main()
    except Exception as error:
        print("\n" + " ".join(f"{type(error).__name__}: {error}".split()), flush=True)
        os._exit(1)  # TensorFlow may print more as it shuts down.
