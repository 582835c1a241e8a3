"""The example model, from its file to stored kernels."""

from sandbox import MODEL, Sandbox


class Model(Sandbox):
    def test_every_task_of_yolov3_tiny_gets_a_validated_best(self):
        job = self.ask("submit", MODEL, "--trials", 2)
        tasks = job["tasks"]
        self.assertEqual((len(tasks), job["skipped"], job["new_trials"]), (12, [], 24))
        self.assertEqual(sum(len(task["nodes"]) for task in tasks), 13)
        self.assertEqual(sum(task["flops"] * len(task["nodes"]) for task in tasks), 5_564_961_792)
        self.assertEqual([task["trials"]["ok"] for task in tasks], [2] * 12)
        total_us = sum(task["best"]["latency_us"] * len(task["nodes"]) for task in tasks)
        self.assertAlmostEqual(job["total"]["latency_us"], total_us, places=3)
        self.assertGreater(job["predicted_pass_us"], total_us)  # It has pools and conversions too.
        stored = self.ask("best", MODEL)["tasks"]
        self.assertEqual([task["best"] for task in stored], [task["best"] for task in tasks])
        for task, found in zip(tasks, stored, strict=True):
            self.assertGreater(task["roofline_us"], 0)
            self.assertEqual(task["roofline_us"], found["roofline_us"])
        self.tunectl("best", MODEL, "--batch", 2, code=3)

    def test_only_tunes_the_task_of_one_node(self):
        smallest = min(self.ask("tasks", MODEL)["tasks"], key=lambda task: task["flops"])
        self.tunectl("submit", MODEL, "--only", smallest["nodes"][0], "--trials", 1)
        tuned = {trial["workload"] for trial in self.ask("trials")["trials"]}
        self.assertEqual(tuned, {smallest["workload"]})
