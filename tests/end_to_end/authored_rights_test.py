"""Who can make a shared server's workers run an author's code, and who is handed it."""

from daemons import Daemons
from kernel_files import DOUBLE, write_dense, write_kernel
from sandbox import wait_until

LAYER = ("--workload", "dense m=2 n=2 k=2")
OWN_ONLY = ("dense.toml", *LAYER, "--template", "my_dense")


class Rights(Daemons):
    def setUp(self):
        super().setUp()
        self.mark = self.home / "it-ran"
        write_dense(self.home, self.mark)
        write_kernel(self.home, DOUBLE.format("mine"))
        self.tunectl("access", "init", "access", "--host", "localhost", "-o", "handout")
        self.environment["HONE_CA_FILE"] = str(self.home / "handout/ca.pem")

    def act_as(self, role):
        self.environment["HONE_TOKEN_FILE"] = str(self.home / f"handout/{role}.token")

    def serve(self):
        return self.start_server("--access", "access", "--worker-checks", "0.1")

    def add_worker(self, *flags):
        self.act_as("worker")
        count = len(self.ask("workers")["workers"])
        self.start_worker(*flags)
        wait_until(lambda: len(self.ask("workers")["workers"]) > count, "a worker joins")

    def best_template(self):
        return self.ask("tasks", *LAYER)["tasks"][0].get("best", {}).get("template")

    def test_only_an_author_sends_code_and_only_a_worker_that_opted_in_runs_it(self):
        server = self.serve()
        self.add_worker()
        self.act_as("submitter")
        for source in (["kernel.toml"], OWN_ONLY, [*LAYER, "--kernel", "dense.toml"]):
            self.assertIn("needs the role author", self.tunectl("submit", *source, code=2).stderr)
        self.act_as("author")
        job = self.ask("submit", *OWN_ONLY, "--detach")["job"]
        self.ask("submit", "--workload", "dense m=3 n=2 k=2", "--trials", 1)
        self.assertIn("--allow-authored-kernels", self.ask("jobs")["jobs"][0]["message"])
        self.assertFalse(self.mark.exists())

        server.terminate()
        server.wait()
        self.serve()
        self.add_worker("--allow-authored-kernels")
        self.tunectl("watch", job)
        self.assertTrue(self.mark.exists())

    def test_stored_code_is_served_only_once_allowed_and_no_submitter_can_have_it_run(self):
        self.serve()
        self.add_worker("--allow-authored-kernels")
        self.act_as("author")
        workload = self.ask("submit", "kernel.toml")["tasks"][0]["workload"]
        self.assertIn("tunectl allow", self.tunectl("submit", *OWN_ONLY).stderr)
        record = self.ask("trials", "--template", "my_dense")["trials"][0]["record"]
        self.assertIsNone(self.best_template())
        self.tunectl("allow", record, code=2)
        self.mark.unlink()

        self.act_as("admin")
        self.assertIn("tunectl allow", self.tunectl("pin", record, code=2).stderr)
        self.tunectl("allow", record)
        self.assertEqual(self.best_template(), "my_dense")
        self.tunectl("best", *LAYER, "--lock", "lock.json")

        self.act_as("submitter")
        self.assertIn(
            "an author submits", self.tunectl("submit", "--workload", workload, code=2).stderr
        )
        self.tunectl("submit", *LAYER, "--template", "my_dense", code=2)
        self.assertEqual(self.ask("submit", *LAYER, "--retune")["new_trials"], 0)
        self.tunectl("explain", "--trial", record, "--rerun", code=2)

        self.act_as("admin")
        self.tunectl("disallow", record)
        self.act_as("submitter")
        self.tunectl("export", *LAYER, "--lock", "lock.json", "-o", "out", code=3)
        self.ask("submit", *LAYER, "--trials", 2)
        self.assertEqual(self.best_template(), "cpu")
        self.assertFalse(self.mark.exists())

    def test_an_allowance_is_for_one_source(self):
        self.serve()
        self.add_worker("--allow-authored-kernels")
        self.act_as("admin")
        self.ask("submit", *OWN_ONLY)
        record = self.ask("trials")["trials"][0]["record"]
        self.tunectl("allow", record)
        write_dense(self.home, self.home / "edited")
        self.ask("submit", *OWN_ONLY)
        edited = self.ask("trials")["trials"][-1]["record"]
        self.assertNotEqual(edited, record)
        self.assertIn("tunectl allow", self.tunectl("pin", edited, code=2).stderr)
        self.assertEqual(self.ask("best", *LAYER)["tasks"][0]["best"]["record"], record)

    def test_no_worker_confirms_an_imported_kernel_by_itself(self):
        del self.environment["HONE_CA_FILE"]
        self.ask("submit", *OWN_ONLY, "--db", "elsewhere.db")
        self.tunectl("db", "export", "pack.jsonl", "--db", "elsewhere.db")
        self.tunectl("db", "import", "pack.jsonl", "--kernel", "dense.toml")
        self.mark.unlink()
        self.environment["HONE_CA_FILE"] = str(self.home / "handout/ca.pem")
        self.serve()
        self.add_worker("--allow-authored-kernels")
        self.act_as("submitter")
        self.assertEqual(self.best_template(), "my_dense")
        self.ask("submit", *LAYER, "--trials", 2)
        self.assertFalse(self.mark.exists())
