"""Replays exhaustive Kernel Tuner caches under Hone's default search and each of its strategies.

    python bench/authored_replay.py FOLDER [--seeds 20] [--trials 200] [--keep results.json]

FOLDER has T1 problems, NAME.json, and their caches, NAME_DEVICE.json.gz. It needs kernel_tuner and
no GPU. A figure is the best speed found over the best there is, as a mean over seeds.
"""

import argparse
import gzip
import json
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from kernel_tuner_peer import STRATEGIES, Space, simulate
from programs import default_programs

IN_FLIGHT = (1, 16)


def read_space(problem: Path, cache_file: Path) -> Space:
    cache = json.loads(gzip.decompress(cache_file.read_bytes()))
    conditions = json.loads(problem.read_text())["ConfigurationSpace"]["Conditions"]
    knobs = {name: cache["tune_params"][name] for name in cache["tune_params_keys"]}
    times = {
        tuple(entry[name] for name in knobs): entry["time"]
        if isinstance(entry["time"], float)
        else None
        for entry in cache["cache"].values()
    }
    return Space(knobs, [each["Expression"] for each in conditions], times)


def hone_bests(
    flags: argparse.Namespace, problem: Path, space: Space, in_flight: int
) -> list[float]:
    """Hone reads the T1 file itself. Nothing is compiled, so empty sources will do."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = folder / json.loads(problem.read_text())["KernelSpecification"]["KernelFile"]
        source.parent.mkdir(parents=True, exist_ok=True)
        source.touch()
        lines = (
            f"{time} "
            + " ".join(f"{knob}={value}" for knob, value in zip(space.knobs, config, strict=True))
            for config, time in space.times.items()
            if time is not None
        )
        (folder / "times").write_text("\n".join(lines))
        files = [shutil.copy(problem, folder), source, folder / "times"]
        command = [flags.bin / "hone-replay-space", *files, flags.seeds, flags.trials, in_flight]
        output = subprocess.run(
            list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True
        )
    return list(map(float, output.stdout.split()))


def peer_best(space: Space, strategy: str, seed: int, trials: int) -> float:
    times = (space.times[config] for config, _ in simulate(space, strategy, seed, trials))
    return min((time for time in times if time is not None), default=float("inf"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bin", type=Path, default=default_programs())
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--strategies", nargs="*", default=STRATEGIES)
    parser.add_argument("--no-hone", action="store_true")
    parser.add_argument("--keep", type=Path, help="holds Kernel Tuner's results for the next run")
    flags = parser.parse_args()
    kept = json.loads(flags.keep.read_text()) if flags.keep and flags.keep.exists() else {}

    caches = sorted(flags.folder.glob("*.json.gz"))
    rows: dict[str, list[float]] = {}
    for cache in caches:
        problem = cache.with_name(cache.name.rpartition("_")[0] + ".json")
        space = read_space(problem, cache)
        bests = {}
        for in_flight in () if flags.no_hone else IN_FLIGHT:
            bests[f"Hone, {in_flight} in flight"] = hone_bests(flags, problem, space, in_flight)
        for strategy in flags.strategies:
            found = kept.setdefault(f"{cache.name} {strategy} {flags.trials}", [])
            found += [
                peer_best(space, strategy, seed, flags.trials)
                for seed in range(len(found), flags.seeds)
            ]
            bests[strategy] = found[: flags.seeds]
            if flags.keep:
                flags.keep.write_text(json.dumps(kept))
        for name, times in bests.items():
            rows.setdefault(name, []).append(statistics.mean(space.best() / time for time in times))

    print(
        "| Search |",
        " | ".join(cache.name.removesuffix(".json.gz") for cache in caches),
        "| Mean |",
    )
    print("|---" * (len(caches) + 2) + "|")
    for name, shares in sorted(rows.items(), key=lambda row: -sum(row[1])):
        print(
            f"| {name} |",
            " | ".join(f"{share:.4f}" for share in (*shares, statistics.mean(shares))),
            "|",
        )


if __name__ == "__main__":
    main()
