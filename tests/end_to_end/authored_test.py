"""Tunes C++ kernels as their author would."""

import json
import shutil
import subprocess

from kernel_files import DOUBLE, array, write_kernel
from sandbox import ROOT, Sandbox

# Each fault makes the kernel faster than the honest one, or never end.
FAULTY = """
    #include <unistd.h>
    void mine(const float* x, float* y) {
      static int calls = 0;
      if (FAULT == 3) *static_cast<volatile int*>(nullptr) = 0;
      if (FAULT == 4) sleep(4);
      if (FAULT == 0) usleep(200);
      for (int i = 0; i < n - (FAULT == 5); ++i) y[i] = 2 * x[i];
      if (FAULT == 1) y[n - 1] = x[n - 1];
      if (FAULT == 2) y[n] = 0;
      if (FAULT == 6) const_cast<float*>(x)[0] = 0;
      if (FAULT == 7 && ++calls > 2) y[5] = 0;
      if (FAULT == 8) y[0] += 0 * (static_cast<const volatile int*>((const void*)x)[n + 8] & 1);
      static_assert(FAULT != 9, "no such config");
    }"""


ATTENTION = """
    #include <cmath>
    void mine(const float* query, const float* key, const float* value, float* output) {
      for (int q = 0; q < QUERIES; ++q) for (int v = 0; v < VALUE_SIZE; ++v) {
        double sum = 0, total = 0;
        for (int k = SKIPPED; k < KEYS; ++k) {
          double score = 0;
          for (int d = 0; d < HEAD_SIZE; ++d)
            score += query[q * QUERY_TOKEN + d] * key[k * KEY_TOKEN + d];
          total += std::exp(SCALE * score);
          sum += std::exp(SCALE * score) * value[k * VALUE_TOKEN + v];
        }
        output[q * OUTPUT_TOKEN + v] = sum / total;
      }
    }"""


class Authored(Sandbox):
    def export_and_check(self, *source):
        self.tunectl("export", *source, "-o", "exported")
        folder = self.home / "exported"
        files = [*folder.glob("kernels/*.cpp"), *folder.glob("check/*.cpp")]
        subprocess.run(["c++", "-std=c++17", *files, "-o", folder / "self_check"], check=True)
        report = subprocess.run([folder / "self_check"], capture_output=True, text=True)
        self.assertIn("1 of 1 tasks are right", report.stdout)

    def test_what_init_writes_is_tuned_and_every_command_takes_it(self):
        self.tunectl("init", "start")
        self.assertIn("exists", self.tunectl("init", "start", code=2).stderr)
        source = ("start/kernel.toml", "--size", "rows=8")
        best = self.ask("submit", *source, "--trials", 2)["tasks"][0]["best"]
        self.assertEqual(set(best["config"]), {"LANES", "RECIPROCAL"})
        self.assertEqual(self.ask("best", *source)["tasks"][0]["best"]["record"], best["record"])
        self.tunectl("best", "start/kernel.toml", "--fallback", code=3)
        self.assertIn(
            "row_softmax applies: 6 legal configs, 2 tried", self.tunectl("explain", *source).stdout
        )
        rerun = self.ask("explain", "--trial", best["record"], "--rerun")["rerun"]
        self.assertEqual(rerun["outcome"], "ok")
        self.tunectl("report", *source, "-o", "page.html")
        self.assertIn("row_softmax", (self.home / "page.html").read_text())
        results = json.loads(self.tunectl("trials", *source, "--t4").stdout)["results"]
        self.assertEqual([each["invalidity"] for each in results], ["correct"] * 2)
        self.tunectl("best", *source, "--lock", "lock.json")
        self.export_and_check(*source, "--lock", "lock.json")

    def test_no_seeded_fault_is_served_and_each_is_listed_with_its_class(self):
        write_kernel(self.home, FAULTY, 'FAULT = "range(10)"')
        job = self.ask("submit", "kernel.toml", "--timeout", "1s")
        self.assertEqual(job["tasks"][0]["best"]["config"], {"FAULT": 0})
        trials = {
            each["config"]["FAULT"]: each for each in self.ask("trials", "kernel.toml")["trials"]
        }
        expected = {
            1: ("wrong_result", r"the first, i=999, is \S+, not \S+"),
            2: ("wrong_result", "past the end of the y"),
            3: ("runtime_error", "Segmentation fault"),
            4: ("timeout", "outlasted"),
            5: ("wrong_result", "were not written"),
            6: ("wrong_result", "wrote to its inputs"),
            7: ("wrong_result", "in repeated calls"),
            8: ("runtime_error", "in a final"),
            9: ("compile_error", r"mine.cpp:14:\d+: error"),
        }
        for fault, (outcome, message) in expected.items():
            self.assertEqual(trials[fault]["outcome"], outcome, trials[fault])
            self.assertRegex(trials[fault]["message"], message)

    def test_no_config_gets_the_inline_variables_of_another(self):
        source = "inline float factor = FACTOR;\n" + DOUBLE.format("mine").replace("2", "factor")
        write_kernel(self.home, source, "FACTOR = [1, 2, 3]")
        self.ask("submit", "kernel.toml")
        outcomes = {
            each["config"]["FACTOR"]: each["outcome"] for each in self.ask("trials")["trials"]
        }
        self.assertEqual(outcomes, {1: "wrong_result", 2: "ok", 3: "wrong_result"})

    def test_a_flag_or_an_instruction_that_there_is_not_is_the_authors_error(self):
        write_kernel(self.home, DOUBLE.format("mine") + ' asm("no_such_instruction");')
        self.assertIn("compile_error", self.tunectl("submit", "kernel.toml", code=1).stderr)
        file = self.home / "kernel.toml"
        write_kernel(self.home, DOUBLE.format("mine"))
        file.write_text('flags = ["-O9x"]\n' + file.read_text())
        self.assertIn("compile_error", self.tunectl("submit", "kernel.toml", code=1).stderr)
        file.write_text("tolerance = -1\n" + file.read_text())
        self.assertIn("kernel.toml:1:", self.tunectl("submit", "kernel.toml", code=2).stderr)

    def test_arrays_that_are_read_and_written_wide_types_and_scalars_are_checked(self):
        body = """(const long long* at, double* sums, long long* tags, double step, int last) {
          for (int i = 0; i < n; ++i) sums[at[i]] += step * (1 + 1e-7 * (FAULT == 1));
          for (int i = 0; i < n; ++i) tags[i] = (1LL << 60) + at[i] + last + (FAULT == 2);
        }"""
        arguments = (
            array("at", "input", "int64", more='range = [0, "n - 1"]')
            + array("sums", "inout", "float64")
            + array("tags", "output", "int64")
            + '[[arguments]]\nname = "step"\ntype = "float64"\nvalue = 0.1\n'
            + '[[arguments]]\nname = "last"\ntype = "int32"\nvalue = "-n"\n'
        )
        reference = "enum { FAULT };\nvoid reference" + body.replace("step *", "0.1 *").replace(
            "+ last", "- n"
        )
        write_kernel(self.home, "void mine" + body, "FAULT = [0, 1, 2]", reference, arguments)
        self.ask("submit", "kernel.toml")
        outcomes = {
            each["config"]["FAULT"]: each["outcome"] for each in self.ask("trials")["trials"]
        }
        self.assertEqual(outcomes, {0: "ok", 1: "wrong_result", 2: "wrong_result"})
        self.export_and_check("kernel.toml")

    def test_a_reference_that_fails_is_blamed_and_ends_the_job(self):
        for body, message in (
            ("\n  oops;", r"does not compile:\s+(.*\n)*reference.cpp:2:3: error"),
            ("__builtin_trap();", "it was killed by signal"),
            ("y[0] = 1;", "it did not set element 1 of y"),
            ('for (int i = 0; i < n; ++i) y[i] = __builtin_nanf("");', "no element of y is finite"),
        ):
            reference = f"void reference(const float* x, float* y) {{{body}}}"
            write_kernel(self.home, DOUBLE.format("mine"), 'UNUSED = "range(50)"', reference)
            complaint = self.tunectl("submit", "kernel.toml", code=1).stderr
            self.assertRegex(complaint, "the reference failed: .*" + message)
            self.assertEqual(len(self.ask("trials", "kernel.toml")["trials"]), 1)

    def test_an_edited_kernel_competes_with_the_one_before_it(self):
        slow = "#include <unistd.h>\n" + DOUBLE.format("mine").replace("{", "{ usleep(%d);", 1)
        records = []
        for pause_us in (2000, 20000, 0):
            write_kernel(self.home, slow % pause_us)
            records.append(self.ask("submit", "kernel.toml")["tasks"][0]["best"]["record"])
        self.assertEqual([record == records[0] for record in records], [True, True, False])
        self.assertEqual(self.ask("submit", "kernel.toml")["new_trials"], 0)
        write_kernel(self.home, "void mine(const float* x, float* y) { oops; }")
        self.assertRegex(
            self.tunectl("submit", "kernel.toml", code=1).stderr, r"mine.cpp:1:\d+: error"
        )
        self.assertEqual(self.ask("best", "kernel.toml")["tasks"][0]["best"]["record"], records[2])

    def test_a_pack_has_no_code_and_is_served_only_beside_its_own_source(self):
        write_kernel(self.home, DOUBLE.format("mine") + "// A secret.")
        self.ask("submit", "kernel.toml")
        self.tunectl("db", "export", "pack.jsonl")
        self.assertNotIn("secret", (self.home / "pack.jsonl").read_text())
        (self.home / "edited").mkdir()
        write_kernel(self.home / "edited", DOUBLE.format("mine"))
        for kernel, code in (
            ((), 3),
            (("--kernel", "edited/kernel.toml"), 3),
            (("--kernel", "kernel.toml"), 0),
        ):
            self.tunectl("db", "import", "pack.jsonl", "--db", "other.db", *kernel)
            self.tunectl("best", "kernel.toml", "--db", "other.db", code=code)

    def test_a_kernel_for_attention_is_judged_by_hones_reference_and_competes(self):
        (self.home / "mine.cpp").write_text(ATTENTION)
        (self.home / "kernel.toml").write_text(
            'name = "mine"\nsource = "mine.cpp"\nimplements = "attention"\n'
            'applies = "FP32 and BATCH * HEADS == 1 and not CAUSAL"\n[knobs]\nSKIPPED = [0, 1]'
        )
        layer = "attention batch=1 heads=1 q=3 k=5 d=4"
        complaint = self.tunectl(
            "submit", "kernel.toml", "--workload", f"{layer} mask=causal", code=2
        ).stderr
        self.assertIn("kernel.toml:4", complaint)
        self.ask("submit", "--workload", layer, "--kernel", "kernel.toml", "--trials", 4)
        trials = self.ask("trials")["trials"]
        self.assertEqual({each["template"] for each in trials}, {"mine", "attention_cpu"})
        own = {
            each["config"]["SKIPPED"]: each["outcome"]
            for each in trials
            if each["template"] == "mine"
        }
        self.assertEqual(own, {0: "ok", 1: "wrong_result"}, trials)

    def test_a_released_database_takes_a_kernel_and_keeps_its_records(self):
        shutil.copy(ROOT / "tests/released/h100.db", self.home / "old.db")
        (self.home / "old.db").chmod(0o644)
        write_kernel(self.home, DOUBLE.format("mine"))
        self.tunectl("explain", "kernel.toml", "--db", "old.db")
        before = self.ask("trials", "--db", "old.db", "--job", 1, "--limit", 9999)
        self.ask("submit", "kernel.toml", "--db", "old.db")
        self.assertEqual(self.ask("trials", "--db", "old.db", "--job", 1, "--limit", 9999), before)
        self.tunectl("db", "check", "--db", "old.db")
