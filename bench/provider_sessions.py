"""Sessions of ONNX Runtime with and without Hone's provider, and who ran what in them."""

import functools
import json
from collections import Counter
from pathlib import Path
from typing import Any

import hone
import onnxruntime as ort

PROVIDER = "HoneExecutionProvider"


@functools.cache
def offered_device() -> Any:
    ort.register_execution_provider_library("hone", hone.onnxruntime.library_path())
    return next(each for each in ort.get_ep_devices() if each.ep_name == PROVIDER)


def _options() -> Any:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    return options


def plain_session(model: bytes | Path) -> Any:
    return ort.InferenceSession(model, _options(), providers=["CPUExecutionProvider"])


def hone_session(model: bytes | Path, profiles: Path, **settings: str) -> Any:
    options = _options()
    options.enable_profiling = True
    options.profile_file_prefix = str(profiles / "profile")
    options.add_provider_for_devices([offered_device()], settings)
    # Otherwise Python meets a provider's error by quietly trying again without the provider.
    return ort.InferenceSession(model, options, enable_fallback=0)


def who_ran(session: Any) -> tuple[int, Counter[str]]:
    """The parts that Hone ran, and the operators of the nodes that it did not. Ends the profile."""
    profile = Path(session.end_profiling())
    events = json.loads(profile.read_text())
    profile.unlink()
    nodes = {each["name"]: each["args"] for each in events if "provider" in each.get("args", {})}
    others = [node["op_name"] for node in nodes.values() if node["provider"] != PROVIDER]
    computing = Counter(op for op in others if not op.startswith("Memcpy"))
    parts = [node for node in nodes.values() if node["provider"] == PROVIDER]
    return sum(not node["op_name"].startswith("Memcpy") for node in parts), computing
