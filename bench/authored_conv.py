"""Sets the example's direct convolution beside cuDNN, on a GPU.

    python bench/authored_conv.py conv_inference_server.csv [--every 9] [--time 40s]

The file is one of DeepBench's lists of convolutions, with a header.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from programs import ROOT, config_text, default_programs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", type=Path)
    parser.add_argument("--bin", type=Path, default=default_programs())
    parser.add_argument("--every", type=int, default=9, help="takes one shape in so many")
    parser.add_argument("--time", default="40s")
    flags = parser.parse_args()
    header, *rows = flags.shapes.read_text().splitlines()
    with tempfile.TemporaryDirectory() as folder:
        chosen = Path(folder, "shapes.csv")
        chosen.write_text("\n".join([header, *rows[:: flags.every]]))
        kernel = [
            "--kernel",
            ROOT / "examples/kernels/conv2d/kernel.toml",
            "--template",
            "direct_conv",
        ]
        options = [
            "--precision",
            "fp32",
            "--time",
            flags.time,
            "--db",
            Path(folder, "hone.db"),
            "--json",
        ]
        command = [flags.bin / "tunectl", "submit", chosen, *kernel, *options]
        job = json.loads(subprocess.run(command, check=False, stdout=subprocess.PIPE).stdout)

    print("| Layer | Config | Direct us | cuDNN us | Speed-up |\n|---|---|---|---|---|")
    speedups = []
    for task in job["tasks"]:
        if "best_generated" not in task or "vendor" not in task:
            print(f"| {task['workload']} | {task.get('message')} | | | |")
            continue
        ours, theirs = task["best_generated"], task["vendor"]
        speedups.append(theirs["latency_us"] / ours["latency_us"])
        times = f"{ours['latency_us']:.1f} | {theirs['latency_us']:.1f} | {speedups[-1]:.2f}"
        print(f"| {task['workload']} | {config_text(ours['config'])} | {times} |")
    print(f"Geometric mean of {len(speedups)}: {statistics.geometric_mean(speedups):.2f}")


if __name__ == "__main__":
    main()
