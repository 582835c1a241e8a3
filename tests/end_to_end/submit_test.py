"""tunectl submit with a server and a worker of its own."""

import os
import signal

from sandbox import CONV, DENSE, ENDLESS, Sandbox, wait_until


class Submit(Sandbox):
    def test_a_new_process_gets_the_record_that_submit_stored(self):
        job = self.tune()
        self.assertEqual((job["job"], job["state"], job["new_trials"]), ("1", "done", 3))
        self.assertEqual(self.living_processes(), {})
        best = self.ask("best", "--workload", CONV)["tasks"][0]["best"]
        self.assertEqual(best, job["tasks"][0]["best"])
        self.assertGreater(best["latency_us"], 0)
        self.assertEqual(self.ask("tasks", "--workload", CONV)["tasks"][0]["best"], best)

    def test_a_workload_that_differs_in_one_field_is_a_miss(self):
        self.tune()
        for other in (
            CONV.replace("k=32", "k=33"),
            CONV.replace("+relu", ""),
            CONV + " layout=nchw",
        ):
            with self.subTest(other):
                self.assertNotIn("best", self.ask("best", "--workload", other, code=3)["tasks"][0])
        self.tunectl("best", "--workload", CONV, "--cache", "cold", code=3)

    def test_a_miss_can_fall_back_to_an_unmeasured_kernel_and_reading_creates_nothing(self):
        best = self.ask("best", "--workload", CONV, "--fallback")["tasks"][0]["best"]
        self.assertEqual((best["fallback"], best["latency_us"]), (True, None))
        self.assertEqual(list(self.home.iterdir()), [])

    def test_stored_trials_count_towards_the_cap(self):
        self.tune()
        self.assertEqual(self.tune()["new_trials"], 0)
        self.assertEqual(self.ask("submit", "--workload", CONV, "--trials", 5)["new_trials"], 2)
        configs = [str(trial["config"]) for trial in self.ask("trials")["trials"]]
        self.assertEqual((len(configs), len(set(configs))), (5, 5))

    def test_one_given_config_is_measured_and_no_other(self):
        best = self.ask("best", "--workload", DENSE, "--fallback")["tasks"][0]["best"]
        config = " ".join(f"{knob}={value}" for knob, value in best["config"].items())
        given = ("submit", "--workload", DENSE, "--template", best["template"], "--config", config)
        self.tunectl(*given)
        self.assertEqual(
            [trial["config"] for trial in self.ask("trials")["trials"]], [best["config"]]
        )
        self.assertRegex(self.tunectl(*given).stdout, rf"Task 1: cpu {config} took [\d.]+ us")
        unfit = self.tunectl("submit", "--workload", DENSE, "--template", "hopper")
        self.assertIn("nothing legal to try", unfit.stdout)

    def test_with_no_gpu_it_says_so_once_and_cuda_is_an_error(self):
        result = self.tunectl("submit", "--workload", DENSE, "--trials", 1)
        self.assertEqual(result.stderr.count("Tuning for the CPU"), 1)
        self.assertIn("Conv and dense total", result.stdout)
        refusal = self.tunectl("submit", "--workload", DENSE, "--device", "cuda", code=1)
        self.assertIn("needs a GPU", refusal.stderr)

    def test_a_task_that_no_template_serves_fails_with_its_reason_and_spares_the_others(self):
        job = self.ask(
            "submit",
            "--workload",
            DENSE + " precision=fp16",
            "--workload",
            DENSE,
            "--trials",
            1,
            code=1,
        )
        self.assertEqual([task["state"] for task in job["tasks"]], ["failed", "done"])
        self.assertIn("fp32", job["tasks"][0]["message"])

    def test_a_missing_compiler_is_named_and_charged_to_no_config(self):
        self.environment["CXX"] = str(self.home / "no-such-compiler")
        self.assertIn("no-such-compiler", self.tunectl("submit", "--workload", CONV, code=1).stderr)
        self.assertEqual(self.ask("trials")["trials"], [])
        self.assertEqual(self.living_processes(), {})

    def test_ctrl_c_keeps_what_was_measured_and_leaves_no_process(self):
        submit = self.start("tunectl", "submit", "--workload", CONV, *ENDLESS)
        self.wait_for_a_record()
        self.press_ctrl_c(submit)
        self.assertIn("Conv and dense total", self.finish(submit, code=1).stdout)
        self.assertEqual(self.living_processes(), {})
        self.tunectl("best", "--workload", CONV)
        self.assertEqual([job["state"] for job in self.ask("jobs")["jobs"]], ["cancelled"])

    def test_a_killed_tunectl_leaves_no_process_and_its_job_is_not_resumed(self):
        submit = self.start("tunectl", "submit", "--workload", CONV, *ENDLESS)
        self.wait_for_a_record()
        submit.kill()
        wait_until(lambda: not self.living_processes(), "every process has ended")
        self.tune(DENSE)
        self.assertEqual([job["state"] for job in self.ask("jobs")["jobs"]], ["cancelled", "done"])

    def test_the_death_of_its_worker_ends_the_command(self):
        submit = self.start("tunectl", "submit", "--workload", CONV, *ENDLESS)
        self.wait_for_a_record()
        (worker,) = (id for id, name in self.living_processes().items() if name == "hone-worker")
        os.kill(worker, signal.SIGKILL)
        self.assertIn("hone-worker was killed", self.finish(submit, code=1).stderr)
        self.tunectl("best", "--workload", CONV)

    def test_a_second_submit_waits_for_the_first_and_says_so(self):
        first = self.start("tunectl", "submit", "--workload", CONV, *ENDLESS)
        self.wait_for_a_record()
        second = self.start(
            "tunectl", "submit", "--workload", DENSE, "--trials", 1, "--device", "cpu"
        )
        self.assertIn("waiting for another process", second.stderr.readline())
        self.press_ctrl_c(first)
        self.finish(first, code=1)
        self.finish(second)
        self.tunectl("best", "--workload", DENSE)

    def test_a_file_that_is_no_database_is_refused_and_left_alone(self):
        notes = self.home / "notes.txt"
        notes.write_text("Not a database.\n" * 100)
        for command in ("submit", "best"):
            process = self.start("tunectl", command, "--workload", CONV, "--db", notes)
            self.assertIn("notes.txt", process.communicate()[1])
            self.assertIn(process.returncode, (1, 2))
        self.assertEqual(notes.read_text(), "Not a database.\n" * 100)
