"""ONNX Runtime with Hone's provider, against ONNX Runtime alone. It uses a GPU if there is one.

provider_conformance.py nodes [--every 10] [--match REGEX]    ONNX's own node tests
provider_conformance.py models [NAME]...                      the benchmark's models, at full size

Each must give what it gives without the provider. If hone.Engine takes the model whole, the
profile must show no node that ONNX Runtime ran.
"""

import argparse
import os
import re
import sys
import tempfile
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import hone
import numpy as np
import onnx
import onnxruntime as ort
from engine_accuracy import INPUTS, with_seeded_weights
from engine_cases import BOUNDS, relative_error, write_weights
from onnx import numpy_helper
from provider_sessions import hone_session, offered_device, plain_session, who_ran

FAILURES = ("wrong", "failed", "not claimed")


def as_value(stored: Any) -> Any:
    if isinstance(stored, onnx.TensorProto):
        return numpy_helper.to_array(stored)
    return np.asarray(stored) if isinstance(stored, np.generic) else stored


def assert_same(got: Any, wanted: Any, case: Any) -> None:
    """As ONNX's own runner compares."""
    if isinstance(wanted, list):
        for pair in zip(got, wanted, strict=True):
            assert_same(pair[0], as_value(pair[1]), case)
    elif wanted is None or wanted.dtype.kind in "OUS":
        np.testing.assert_array_equal(got, wanted)
    else:
        np.testing.assert_equal((got.dtype, got.shape), (wanted.dtype, wanted.shape))
        np.testing.assert_allclose(got, wanted, rtol=case.rtol, atol=case.atol)


def check_node_case(session: Any, case: Any) -> None:
    for inputs, outputs in case.data_sets:
        names = [port.name for port in case.model.graph.input]
        feeds = dict(zip(names, map(as_value, inputs), strict=False))
        assert_same(session.run(None, feeds), list(outputs), case)


def claim(session: Any, model: bytes | Path, **shapes: Any) -> tuple[str, str]:
    parts, others = who_ran(session)
    left = ", ".join(f"{count} {op}" for op, count in others.most_common())
    if not others:
        return "all in Hone" if parts else "no node to run", ""
    on_cpu = offered_device().ep_metadata["device"] == "cpu"
    try:
        hone.Engine(model, precision="fp32" if on_cpu else None, **shapes)
    except hone.BadInputError:
        return "partly in Hone" if parts else "none in Hone", left
    return "not claimed", left


def try_node_case(case: Any) -> tuple[str, str]:
    ort.set_default_logger_severity(4)
    model = case.model.SerializeToString()
    try:
        check_node_case(plain_session(model), case)
    except Exception:
        return "fails without Hone", ""
    with tempfile.TemporaryDirectory() as folder:
        try:
            session = hone_session(model, Path(folder))
            check_node_case(session, case)
        except AssertionError as error:
            return "wrong", str(error)
        except Exception as error:
            return "failed", str(error)
        return claim(session, model)


def try_model(name: str) -> tuple[str, str]:
    model, weights = with_seeded_weights(name)
    stored = [each for each in model.graph.initializer if each.external_data]
    for place, (tensor, drawn) in enumerate(zip(stored, weights, strict=True)):
        # A detector's scores would otherwise tie at 1, and rounding would choose its boxes.
        if "classification_head" in tensor.name:
            weights[place] = replace(drawn, low=drawn.low / 64, high=drawn.high / 64)
    data = replace(INPUTS[name], shape=[min(INPUTS[name].shape[0], 2), *INPUTS[name].shape[1:]])
    feeds = {model.graph.input[0].name: data.draw(0)}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        path.write_bytes(model.SerializeToString())
        write_weights(Path(folder), weights)
        wanted = plain_session(path).run(None, feeds)
        try:
            session = hone_session(path, Path(folder))
            got = session.run(None, feeds)
        except Exception as error:
            return "failed", str(error)
        if [each.shape for each in got] != [each.shape for each in wanted]:
            return "wrong", "the shapes differ"
        worst = max(map(relative_error, got, wanted))
        if worst > BOUNDS["int8" if name.endswith("qdq") else "fp32"]:
            return "wrong", f"error {worst:.1e}"
        outcome, left = claim(session, path, inputs=dict.fromkeys(feeds, data.shape))
        return outcome, f"error {worst:.1e}  {left}"


def node_cases(every: int, match: str) -> dict[str, Any]:
    from onnx.backend.test.case.node import collect_testcases

    warnings.simplefilter("ignore")
    cases = sorted(collect_testcases(None), key=lambda case: case.name)
    return {case.name: case for case in cases[::every] if re.search(match, case.name)}


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("suite", choices=["nodes", "models"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--match", default="")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    given = parser.parse_args()
    of_nodes = given.suite == "nodes"
    cases = (
        node_cases(given.every, given.match) if of_nodes else {n: n for n in given.names or INPUTS}
    )
    counts: Counter[str] = Counter()
    with ProcessPoolExecutor(given.jobs, get_context("spawn")) as pool:
        results = pool.map(try_node_case if of_nodes else try_model, cases.values())
        for name, (outcome, detail) in zip(cases, results, strict=True):
            counts[outcome] += 1
            if outcome in FAILURES or not of_nodes:
                print(f"{name}: {outcome}: {' '.join(detail.split())[:400]}", flush=True)
    device = offered_device().ep_metadata["name"]
    print(f"ONNX Runtime {ort.__version__} on {device}:", dict(counts.most_common()))
    return int(any(counts[outcome] for outcome in FAILURES))


if __name__ == "__main__":
    sys.exit(main())
