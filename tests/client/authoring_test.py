"""Tunes a kernel from Python, and launches it by its arrays' names."""

import os
from unittest import mock

import hone
from kernel_files import DOUBLE, write_dense, write_kernel
from sandbox import BIN, ROOT
from support import ClientSandbox

try:
    import numpy as np
except ImportError:
    np = None

GATHER = """
void gather(const double* table, const long long* rows, double* sums, double weight) {
  for (int i = 0; i < count; ++i) sums[i] += weight * table[rows[i] + SLIP];
}
"""


C_PROGRAM = """
#include <hone/c_api.h>
#include <stdio.h>
int main(void) {
  static _Alignas(16) float x[1000] = {21}, y[1000];
  const int64_t shape[] = {1000};
  const hone_array arrays[] = {{"y", y, HONE_F32, 1, shape}, {"x", x, HONE_F32, 1, shape}};
  char* workload;
  hone_client* client;
  hone_answer* answer;
  hone_kernel* kernel;
  if (hone_kernel_file_workload("kernel.toml", NULL, &workload) || hone_client_open(NULL, &client)
      || hone_query(client, (const char**)&workload, 1, NULL, &answer)
      || hone_kernel_load(answer, NULL, &kernel) || hone_kernel_launch(kernel, arrays, 2, NULL)) {
    return puts(hone_last_error());
  }
  printf("%s=%g", hone_answer_array(answer, 1)->array.name, y[0]);
  return hone_answer_array(answer, 2) != NULL;
}
"""


class Authored(ClientSandbox):
    def setUp(self):
        if np is None:
            self.skip("tuning from Python needs NumPy")
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, self.environment, clear=True))
        random = np.random.default_rng(0)
        self.table, self.rows = random.random(50), random.integers(0, 49, (2, 1, 3, 1, 2))
        self.sums = np.asfortranarray(random.random(self.rows.shape))
        self.right = self.sums + 0.5 * self.table[self.rows]

    def tune_gather(self, source=GATHER, **changes):
        arguments = {
            "table": self.table,
            "rows": self.rows,
            "sums": self.sums,
            "weight": np.float64(0.5),
        }
        options = {"knobs": {"SLIP": range(2)}, "sizes": {"count": 12}, "inout": ["sums"]} | changes
        return hone.tune_kernel(source, "gather", arguments, {"sums": self.right}, **options)

    def test_one_call_tunes_a_kernel_which_then_launches_on_five_axes_of_int64(self):
        best = self.tune_gather()
        self.assertEqual(best.config, {"SLIP": 0})
        kernel, sums = best.load(), self.sums.copy("C")
        kernel.launch(table=self.table, rows=self.rows, sums=sums)
        np.testing.assert_allclose(sums, self.right)

        right = {"table": self.table, "rows": self.rows, "sums": sums}
        for change, message in (
            ({"rows": self.rows.astype("int32")}, "rows has type i32, and needs i64"),
            ({"table": self.table[:48]}, r"table has shape \[48\], and needs \[50\]"),
            ({"sums": self.sums}, "sums must have strides"),
            ({"sum": sums}, 'did you mean "sums"'),
        ):
            with self.assertRaisesRegex(hone.BadInputError, message):
                kernel.launch(right | change)
        with self.assertRaisesRegex(hone.BadInputError, "rows is missing"):
            kernel.launch(table=self.table, sums=sums)
        np.testing.assert_allclose(sums, self.right)

    def test_what_is_wrong_is_raised_with_its_place(self):
        with self.assertRaisesRegex(hone.HoneError, r"source.cpp:3:\d+: error"):
            self.tune_gather(GATHER.replace("SLIP", "slip"))
        with self.assertRaisesRegex(hone.HoneError, "wrong_result: .* the first, i=0"):
            self.tune_gather(knobs={"SLIP": [1]})
        with self.assertRaisesRegex(hone.BadInputError, 'unknown name "SLOP"'):
            self.tune_gather(rules=["SLOP > 0"])
        with self.assertRaisesRegex(hone.BadInputError, "total is a scalar"):
            hone.tune_kernel(GATHER, "gather", {"total": np.zeros(())}, {"total": 1}, {})

    def test_a_kernel_file_is_submitted_to_a_server_and_asked_for_by_its_workload(self):
        write_kernel(self.home, DOUBLE.format("mine"))
        self.start_server()
        self.start(
            "hone-worker", "--server", self.address, "--device", "cpu", "--allow-authored-kernels"
        )
        client = hone.Client(self.address)
        client.submit(self.home / "kernel.toml").wait()
        self.assertFalse(client.query(hone.kernel_workload(self.home / "kernel.toml", {"n": 8})))
        answer = client.query(hone.kernel_workload(self.home / "kernel.toml"))
        x, y = np.arange(1000, dtype="float32"), np.zeros(1000, "float32")
        answer.load().launch(x=x, y=y)
        np.testing.assert_array_equal(y, 2 * x)
        with self.assertRaisesRegex(hone.BadInputError, "only an author's job may run"):
            client.report_failure(answer.record)

    def test_a_c_program_launches_a_kernel_by_its_arrays_names(self):
        write_kernel(self.home, DOUBLE.format("mine"))
        self.ask("submit", "kernel.toml")
        (self.home / "main.c").write_text(C_PROGRAM)
        library = BIN.parent / "lib"
        flags = (f"-I{ROOT}/client/include", f"-L{library}", f"-Wl,-rpath,{library}", "-lhone")
        self.run_program("cc", "main.c", *flags)
        self.assertEqual(self.run_program("./a.out"), "y=42")

    def test_the_engine_runs_an_authored_kernel_where_it_is_best(self):
        mark, model = self.home / "it-ran", self.write_row_sums()
        write_dense(self.home, mark)
        self.ask("submit", model, "--batch", 3, "--kernel", "dense.toml", "--template", "my_dense")
        mark.unlink()
        outputs = hone.Engine(model, batch=3).run(
            {"input": np.arange(6, dtype="float32").reshape(3, 2)}
        )
        self.assertEqual(outputs["scores"].tolist(), [[1], [5], [9]])
        self.assertTrue(mark.exists())
