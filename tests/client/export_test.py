"""Exports build with nothing but a compiler, check themselves, and can be repeated."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from sandbox import CONV, DENSE, MODEL
from support import PACK, ClientSandbox

CALLER = """#include "out/workload.h"
#include <stdio.h>
int main(void) {
  const hone_buffers none = {0};
  return puts(workload_task_of("line 2")->launch(&none, NULL)) < 0 || workload_task_of("other");
}
"""


def files_in(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


class Export(ClientSandbox):
    def test_a_cpu_export_passes_its_self_check_until_a_kernel_is_wrong(self):
        sliced = "dense m=5 n=7 k=9 output_pitch=11 weights=variable epilogue=residual+clip:0:inf"
        self.tune(CONV)
        source = ("--workload", CONV, "--workload", sliced, "-o", "out")
        self.assertIn("1 of 2 tasks", self.tunectl("export", *source, code=3).stderr)
        self.assertFalse((self.home / "out").exists())
        self.assertIn("unmeasured", self.tunectl("export", *source, "--fallback").stdout)
        self.run_program("cmake", "-S", "out", "-B", "built", "-G", "Ninja")
        self.run_program("ninja", "-C", "built")
        self.assertIn("2 of 2 tasks are right", self.run_program("built/self_check"))

        (self.home / "caller.c").write_text(CALLER)
        self.run_program("cc", "-std=c99", "-Wall", "-Werror", "-c", "caller.c")
        self.run_program("c++", "caller.o", "built/libworkload_kernels.a", "-o", "caller")
        self.assertEqual(self.run_program("./caller"), "input is missing\n")

        kernel = self.home / "out/kernels/task_1.cpp"
        kernel.write_text(kernel.read_text().replace("PAD_X = 1", "PAD_X = 0"))
        self.run_program("ninja", "-C", "built")
        self.assertIn("1 of 2 tasks are right", self.run_program("built/self_check", code=1))

    def test_a_lock_repeats_an_export_byte_for_byte_after_more_tuning(self):
        source = ("--workload", DENSE)
        self.tunectl("best", *source, "--lock", "lock.json", code=3)
        self.assertFalse((self.home / "lock.json").exists())
        locked = self.tune(DENSE)["tasks"][0]["best"]
        self.tunectl("best", *source, "--lock", "lock.json")
        self.tunectl("export", *source, "-o", "first")
        self.tunectl("submit", *source, "--trials", 6, "--retune")
        with closing(sqlite3.connect(self.database)) as db, db:  # As if timed again, in any case.
            db.execute("UPDATE final_entries SET latency_us = 2 * latency_us")
        again = ("export", *source, "--lock", "lock.json", "-o", "second")
        self.tunectl(*again)
        self.assertEqual(files_in(self.home / "second"), files_in(self.home / "first"))
        self.tunectl("export", "--workload", CONV, "--lock", "lock.json", "-o", "third", code=3)
        self.tunectl(*again, "--workload", CONV, code=3)
        # A lock from before norms were tuned still repeats its build.
        self.tunectl(*again, "--workload", "softmax rows=2 columns=8")
        self.assertEqual(files_in(self.home / "second"), files_in(self.home / "first"))
        self.tunectl("revoke", locked["record"])
        self.assertIn("invalid", self.tunectl(*again, code=3).stderr)
        (self.home / "lock.json").write_text("[]")
        self.assertIn("not a lock", self.tunectl(*again, code=2).stderr)

    def test_it_says_what_replacing_a_vendor_winner_costs(self):
        self.tunectl("db", "import", PACK)
        with closing(sqlite3.connect(self.database)) as db, db:
            task, trial = db.execute(
                "SELECT task, id FROM trials WHERE template = 'cudnn' ORDER BY id"
            ).fetchone()
            db.execute("UPDATE tasks SET imported = 0 WHERE id = ?", (task,))
            db.execute("UPDATE trials SET role = 'candidate' WHERE id = ?", (trial,))
            db.execute("UPDATE final_entries SET latency_us = 0.25 WHERE trial = ?", (trial,))
        source = (MODEL, "--precision", "fp16")
        self.tunectl("best", *source, "--device", "cuda", "--lock", "lock.json")
        tasks = self.ask("export", *source, "--arch", "sm_90", "-o", "out")["tasks"]
        (replaced,) = (task for task in tasks if "replaces" in task)
        cost_us = replaced["best"]["latency_us"] - 0.25
        self.assertEqual(
            replaced["replaces"], {"template": "cudnn", "latency_us": 0.25, "cost_us": cost_us}
        )
        printed = self.tunectl("export", *source, "--lock", "lock.json", "-o", "locked").stdout
        self.assertIn(f"replaces cudnn (0.25 us), at a cost of {cost_us:.2f} us", printed)
        self.assertEqual(files_in(self.home / "locked"), files_in(self.home / "out"))

    def test_it_replaces_an_earlier_export_and_nothing_else(self):
        flags = ("--fallback", "--arch", "sm_86", "-o", "out")
        self.tunectl("export", "--workload", CONV, "--workload", DENSE, *flags)
        (self.home / "out/notes.txt").write_text("mine")
        self.tunectl("export", "--workload", CONV, "--name", "net", *flags)
        kept = files_in(self.home / "out")
        listed = json.loads(kept["nodes.json"])["files"]
        self.assertEqual(set(kept), {*listed, "nodes.json", "notes.txt"})
        (self.home / "out/nodes.json").unlink()
        self.tunectl("export", "--workload", DENSE, *flags, code=2)
        self.assertEqual(files_in(self.home / "out")["CMakeLists.txt"], kept["CMakeLists.txt"])
        for wrong in (("--arch", "ampere"), ("--arch", "sm_12"), ("--name", "a b")):
            self.tunectl("export", "--workload", CONV, "--fallback", "-o", "new", *wrong, code=2)
        self.assertFalse(self.database.exists())

    def test_a_node_name_stays_text(self):
        model = Path(MODEL).read_bytes()
        name = self.ask("tasks", MODEL)["tasks"][0]["nodes"][0].encode()
        hostile = b'" #error */\\'.ljust(len(name), b"?")
        self.assertEqual(len(hostile), len(name))
        (self.home / "2 odd.onnx").write_bytes(model.replace(name, hostile))
        exported = self.ask("export", "2 odd.onnx", "--fallback", "--device", "cpu", "-o", "out")
        self.assertEqual(exported["nodes"][0]["node"], hostile.decode())
        self.assertEqual(exported["nodes"][0]["launch"], "model_2_odd_task_1_launch")
        self.run_program("c++", "-fsyntax-only", "-Wall", "-Werror", "out/kernels/tables.cpp")

    def test_cuda_exports_build_with_the_toolkit_alone(self):
        if not shutil.which("nvcc"):
            self.skip("building an export for a GPU needs nvcc on the PATH")
        self.tunectl("db", "import", PACK)
        tasks = self.ask("best", MODEL, "--precision", "fp16", "--device", "cuda")["tasks"]
        hopper = next(task["workload"] for task in tasks if task["best"]["template"] == "hopper")
        self.tunectl("export", "--workload", hopper, "--device", "cuda", "-o", "sm90")
        command = re.search(r"nvcc .*", (self.home / "sm90/CMakeLists.txt").read_text())[0]
        self.run_program("bash", "-c", command, cwd=self.home / "sm90")
        self.assertIn("sm_90a", command)

        source = ("--workload", f"{DENSE} precision=int8", "--db", "/dev/null")
        self.tunectl("export", *source, "--fallback", "--arch", "sm_86", "-o", "sm86")
        self.run_program("cmake", "-S", "sm86", "-B", "built", "-G", "Ninja")
        self.run_program("ninja", "-C", "built", "workload_kernels")
