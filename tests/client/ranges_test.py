"""A range is tuned once, and then serves, shares and exports each of its sizes."""

import json

import hone
from support import ClientSandbox

try:
    import numpy as np
except ImportError:
    np = None

CALLER = """#include "out/workload.h"
#include <stdio.h>
int main(void) {
  const hone_buffers none = {0};
  return puts(workload_task_1_launch_at(&none, 41, NULL)) < 0;
}
"""


def dense(m):
    return f"dense batch=1 m={m} n=24 k=40 precision=fp32 epilogue=bias"


class Ranges(ClientSandbox):
    def check_product(self, answer, m):
        if np is None:
            self.skip("launching from Python needs NumPy")
        random = np.random.default_rng(m)
        x, w, b = (random.random(shape, np.float32) for shape in ((m, 40), (24, 40), (24,)))
        output = np.zeros((m, 24), np.float32)
        answer.load().pack(weights=w, bias=b).launch(input=x, output=output)
        np.testing.assert_allclose(output, x @ w.T + b, rtol=1e-5)

    def test_a_server_answers_each_size_from_a_range_until_that_size_is_tuned(self):
        self.start_server()
        self.start_worker()
        client = hone.Client(server=self.address)
        self.assertFalse(client.query(dense(100), device="cpu"))
        tuned = self.tune(dense("65..128"), "--server", self.address)["tasks"][0]["best"]
        for m in (65, 100, 128):
            answer = client.query(dense(m), device="cpu")
            self.assertEqual(
                (answer.record, answer.workload, answer.range),
                (tuned["record"], dense(m), dense("65..128")),
            )
            self.check_product(answer, m)
        self.assertFalse(client.query(dense(64), device="cpu"))
        self.tune(dense(100), "--server", self.address)
        self.assertEqual(client.query(dense(100), device="cpu").range, "")

    def test_a_range_travels_in_a_pack(self):
        self.tune(dense("1..9"))
        self.tunectl("db", "export", "pack.jsonl")
        self.tunectl("db", "import", "pack.jsonl", "--db", "other.db")
        answer = hone.Client(database=self.home / "other.db").query(dense(5), device="cpu")
        self.assertEqual((answer.imported, answer.range), (True, dense("1..9")))
        self.check_product(answer, 5)

    def test_a_lock_exports_a_range_and_one_of_its_sizes(self):
        self.tune(dense("3..40"))
        source = ("--workload", dense("3..40"), "--workload", dense(7))
        best = self.ask("best", *source, "--lock", "lock.json")["tasks"]
        self.assertEqual([task["best"]["range"] for task in best], [None, dense("3..40")])
        self.tune(dense(7))
        self.tunectl("export", *source, "--lock", "lock.json", "-o", "out")
        tasks = json.loads((self.home / "out/nodes.json").read_text())["tasks"]
        self.assertEqual(
            [task["best"]["record"] for task in tasks], 2 * [best[0]["best"]["record"]]
        )
        self.run_program("cmake", "-S", "out", "-B", "built", "-G", "Ninja")
        self.run_program("ninja", "-C", "built")
        self.assertIn("2 of 2 tasks are right", self.run_program("built/self_check"))

        (self.home / "caller.c").write_text(CALLER)
        self.run_program("cc", "-std=c99", "-Wall", "-Werror", "-c", "caller.c")
        self.run_program("c++", "caller.o", "built/libworkload_kernels.a", "-o", "caller")
        self.assertEqual(self.run_program("./caller"), "m must be from 3 to 40\n")

        kernel = self.home / "out/kernels/task_1.cpp"
        kernel.write_text(kernel.read_text().replace("{1, m}", "{1, m < 40 ? m - 1 : m}"))
        self.run_program("ninja", "-C", "built")
        self.assertIn("at batch=1 m=3", self.run_program("built/self_check", code=1))
