"""Runs seeded random graphs through `tunectl run`, and lists those that it gets wrong.

cd tests/engine && python -m differential ../../build/bin/tunectl --graphs 20000
"""

import argparse
import os
import sys

from .trials import GRAPHS_IN_MODEL, attention_graph, describe, norm_graph, random_graph, run_graphs

MAKERS = {"operators": random_graph, "attention": attention_graph, "norms": norm_graph}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("tunectl")
parser.add_argument("--graphs", type=int, default=GRAPHS_IN_MODEL)
parser.add_argument("--first", type=int, default=0, help="the first graph's seed")
parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
parser.add_argument("--of", choices=MAKERS, default="operators")
parser.add_argument("--jobs", type=int, default=os.cpu_count())
parser.add_argument("--show", type=int, default=10, help="how many wrong graphs to print")
given = parser.parse_args()

seeds = range(given.first, given.first + given.graphs)
make = MAKERS[given.of]
tally = run_graphs(given.tunectl, seeds, given.device, given.jobs, make)
for number, (seed, fault) in enumerate(tally.wrong.items()):
    print(f"wrong: {seed}: {fault}")
    if number < given.show:
        print(describe(make(seed, given.device)))
for cause, count in tally.refusals.most_common():
    print(f"refused {count} times: {cause}")
print("the rarest operators:", tally.operators.most_common()[:-6:-1])
print("layers:", dict(tally.layers))
refused = tally.refusals.total()
print(f"{tally.right} right, {len(tally.wrong)} wrong and {refused} refused, of {len(seeds)}")
sys.exit(bool(tally.wrong))
