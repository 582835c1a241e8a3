"""Checks that each folder includes only what it may use. Arguments are paths from the root."""

import functools
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may also use common/, and whatever these may use.
MAY_USE: dict[str, set[str]] = {
    "common": set(),
    "rpc": {"messages"},
    "workload": {"messages"},
    "catalogue": {"workload"},
    "authored": {"catalogue"},
    "ops": {"workload"},
    "graph": {"ops"},
    "kernel_file": {"authored", "graph"},
    "templates": {"catalogue", "ops"},
    "runtime": {"workload"},
    "vendors": {"ops", "runtime"},
    "builtin": {"authored", "templates", "vendors"},
    "tuner": {"catalogue"},
    "schedule_db": {"authored"},
    "report": {"schedule_db"},
    "worker": {"authored", "runtime", "rpc"},
    "server": {"graph", "tuner", "report"},
    "client": {"kernel_file", "rpc", "runtime", "schedule_db"},
    "engine": {"templates", "vendors", "graph", "client"},
    "integrations": {"engine"},
    "export": {"client", "worker"},
    "pack": {"graph", "schedule_db"},
    "tunectl": {"export", "pack", "server", "engine"},
}

# No other folder may include these, even through another's header. It is handed a catalogue.
OF_OPERATORS = {"ops", "templates", "vendors", "builtin"}
KNOWS_OPERATORS = OF_OPERATORS | {"graph", "engine", "integrations"}
# These give a program, or the library, its catalogue.
COMPOSES = re.compile(r"(.*/)?main\.cpp|client/composition\.cpp")

# These libraries do not pass on to a folder's users.
ONLY_IN: dict[str, set[str]] = {
    r"grpc.*|.*\.grpc\.pb\.h": {"rpc", "worker", "server", "client"},
    r"httplib\.h": {"server"},
    r"sqlite3\.h": {"schedule_db"},
    r"cuda\.h|nvrtc\.h": {"runtime", "worker", "vendors"},
    r"cudnn.*|cublas.*": {"vendors"},
}

UNRESTRICTED = {"tests", "bench", "examples"}
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def reachable(folder: str) -> set[str]:
    """The folder, and all that it may use."""
    return {folder, "common"}.union(*(reachable(used) for used in MAY_USE.get(folder, ())))


def includes(path: Path) -> Iterator[tuple[int, str, bool]]:
    """Each line's number, its header, and whether that is in quotes."""
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        if include := INCLUDE.match(line):
            yield number, include[2], include[1] == '"'


@functools.cache
def operator_header_behind(header: str) -> str | None:
    """The header itself, or one that it brings in, that knows operators."""
    seen, unread = set(), [header]
    while unread:
        name = unread.pop()
        if name.partition("/")[0] in OF_OPERATORS:
            return name
        if name not in seen and Path(name).is_file():
            seen.add(name)
            unread += [inner for _, inner, _ in includes(Path(name))]
    return None


def is_allowed(folder: str, header: str, quoted: bool) -> bool:
    for pattern, folders in ONLY_IN.items():
        if re.fullmatch(pattern, header):
            return folder in folders
    owner = "messages" if header.startswith("hone/v1/") else header.partition("/")[0]
    is_ours = quoted or owner == "messages" or owner in MAY_USE
    return not is_ours or owner in reachable(folder)


def violations(path: Path) -> Iterator[str]:
    folder = path.parts[0]
    if folder in UNRESTRICTED:
        return
    if folder not in MAY_USE:
        yield f"{path}: add {folder}/ to MAY_USE in scripts/check_includes.py"
        return
    knows = folder in KNOWS_OPERATORS and not path.is_relative_to("engine/executor")
    for number, header, quoted in includes(path):
        behind = None if knows else operator_header_behind(header)
        if behind and COMPOSES.fullmatch(str(path)):
            continue
        if behind:
            through = "" if behind == header else f", which {header} brings in"
            yield f"{path}:{number}: this code is for any operator, so not {behind}{through}"
        elif not is_allowed(folder, header, quoted):
            yield f"{path}:{number}: {folder}/ may not include {header}"


def main() -> int:
    found = [message for name in sys.argv[1:] for message in violations(Path(name))]
    for message in found:
        print(message)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
