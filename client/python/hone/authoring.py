"""Tuning a kernel of your own. docs/kernels.md is the manual."""

import json
import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _native
from ._text import FilePath, encode, listed
from ._tunectl import submit
from .answer import Answer
from .client import Client
from .errors import BadInputError

Extent = int | str


def kernel_workload(path: FilePath, sizes: Mapping[str, int] | None = None) -> str:
    """What to ask a Client for, to get the best config of a kernel file."""
    pairs = ",".join(f"{name}={value}" for name, value in (sizes or {}).items())
    return _native.kernel_file_workload(encode(path), encode(pairs))


def _toml(value: Any) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, Iterable):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return repr(value)


def _argument(
    folder: Path, index: int, name: str, value: Any, expected: Any, is_read: bool
) -> dict[str, Any]:
    import numpy as np  # Only this call needs it.

    if not isinstance(value, np.ndarray | np.generic):
        raise BadInputError(
            f"{name} must be a NumPy array, or a NumPy scalar such as np.float32(2)"
        )
    described: dict[str, Any] = {"name": name, "type": value.dtype.name}
    if value.ndim == 0:
        if expected is not None:
            raise BadInputError(f"{name} is a scalar; to check it, pass an array of one element")
        return described | {"role": "scalar", "value": value.item()}
    described |= {
        "shape": value.shape,
        "role": "input" if expected is None else "inout" if is_read else "output",
    }
    for key, array in (("values", value if is_read else None), ("expected", expected)):
        if array is None:
            continue
        if np.shape(array) != value.shape:
            raise BadInputError(
                f"{name} has shape {value.shape}, and its expected value {np.shape(array)}"
            )
        described[key] = f"{key}_{index}.npy"
        np.save(folder / described[key], np.ascontiguousarray(array, value.dtype.newbyteorder("=")))
    return described


def tune_kernel(
    source: str | Path,
    entry: str,
    arguments: Mapping[str, Any],
    expected: Mapping[str, Any],
    knobs: Mapping[str, Iterable[int]],
    *,
    grid: Extent | Sequence[Extent] = (),
    block: Extent | Sequence[Extent] = (),
    shared_bytes: Extent | None = None,
    rules: Iterable[str] = (),
    sizes: Mapping[str, int] | None = None,
    inout: Iterable[str] = (),
    tolerance: float | Mapping[str, float] | None = None,
    include: FilePath | Iterable[FilePath] = (),
    flags: Iterable[str] = (),
    device: str = "",
    server: str | None = None,
    database: FilePath | None = None,
    options: Iterable[str] = (),
) -> Answer:
    """Tunes a kernel as `tunectl submit` does, and gives its best config, ready to load.

    `source` is the code, or the path of it: CUDA if there is a grid, and otherwise C++ for the CPU.
    `arguments` are NumPy arrays and scalars, in the kernel's order. Those named in `expected` are
    outputs, and those of them in `inout` are read too. `options` are further flags of `tunectl
    submit`, such as ["--trials", "50"]. The rest are the keys of kernel.toml.
    """
    inout = listed(inout)
    if isinstance(source, str) and source.endswith((".cu", ".cpp")):
        source = Path(source)
    if unknown := (expected.keys() - arguments.keys()) | (set(inout) - expected.keys()):
        raise BadInputError(
            f"{', '.join(sorted(unknown))} must be among both the arguments and the expected"
        )
    store = [f"--server={server}"] if server else [f"--db={database}"] if database else []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source_name = (
            source.name if isinstance(source, Path) else "source.cu" if grid else "source.cpp"
        )
        # Through a link, a header beside the source is found, and no hash depends on its folder.
        folders = [include] if isinstance(include, str | os.PathLike) else list(include)
        if isinstance(source, Path):
            folders.insert(0, source.parent)
        for index, each in enumerate(folders):
            (folder / f"include_{index}").symlink_to(Path(each).resolve())
        (folder / source_name).write_bytes(
            source.read_bytes() if isinstance(source, Path) else source.encode()
        )
        keys = {
            "name": entry,
            "source": source_name,
            "grid": grid,
            "block": block,
            "shared_bytes": shared_bytes,
            "rules": rules,
            "tolerance": tolerance,
            "include": [f"include_{index}" for index in range(len(folders))],
            "flags": flags,
            "sizes": sizes,
            "knobs": knobs,
            "arguments": [
                _argument(
                    folder,
                    index,
                    key,
                    value,
                    expected.get(key),
                    key in inout or key not in expected,
                )
                for index, (key, value) in enumerate(arguments.items())
            ],
        }
        lines = (f"{key} = {_toml(value)}\n" for key, value in keys.items() if value is not None)
        (folder / "tune_kernel.toml").write_text("".join(lines), encoding="utf-8")
        chosen = [*store, *listed(options), *(["--device", device] if device else [])]
        best = submit(folder / "tune_kernel.toml", chosen, progress=False)["tasks"][0]["best"]
    return Client(server, database=database).fetch(int(best["record"]))
