"""Which GPU a worker takes, on a real one that nothing else is using."""

import subprocess
import sys
import uuid

from daemons import Daemons
from gpu_sandbox import GpuSandbox
from sandbox import DENSE, wait_until

# To the driver, a process with a context is at work on the GPU. It ends when its input does.
NEIGHBOUR = """
import ctypes, sys
cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
print(cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0), flush=True)
sys.stdin.read()
"""


class GpuSharing(GpuSandbox, Daemons):
    def setUp(self):
        super().setUp()
        self.start_server()

    def workers(self):
        return self.ask("workers")["workers"]

    def start_gpu_worker(self, *flags, until):
        before = self.logs("hone-worker").count(until)
        worker = self.start_logged("hone-worker", "--compilers", 2, *flags)
        wait_until(
            lambda: self.logs("hone-worker").count(until) > before or worker.poll() is not None,
            until,
        )
        self.assertIsNone(worker.poll(), self.logs("hone-worker"))
        return worker

    def assert_tunes(self, workload):
        job = self.ask("submit", "--workload", workload, "--trials", 1, "--no-vendor")
        self.assertEqual((job["state"], job["new_trials"]), ("done", 1))
        self.assertIn("best", job["tasks"][0])

    def test_a_second_worker_gets_no_work_until_the_first_is_gone(self):
        first = self.start_gpu_worker(until="is worker")
        second = self.start_gpu_worker(until="waiting for another Hone worker")
        named = self.start_gpu_worker("--device", "cuda:0", until="waiting for another Hone worker")
        self.assert_tunes(DENSE)
        self.assertEqual(len(self.workers()), 1)
        named.terminate()
        self.finish(named)

        first.kill()
        wait_until(lambda: len(self.workers()) == 2 or second.poll() is not None, "it takes over")
        self.assertIsNone(second.poll(), self.logs("hone-worker"))

    def test_a_gpu_that_is_busy_is_skipped_unless_it_is_named(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        command = [sys.executable, "-c", NEIGHBOUR]
        with subprocess.Popen(command, env=self.environment, **pipes) as neighbour:
            self.assertEqual(neighbour.stdout.readline(), b"0\n")
            unnamed = self.start_logged("hone-worker")
            wait_until(lambda: unnamed.poll() is not None or self.workers(), "it has chosen")
            self.assertEqual(unnamed.poll(), 1, self.logs("hone-worker"))
            self.assertIn("busy with other work", self.logs("hone-worker"))
            self.start_gpu_worker("--device", "cuda:0", until="is worker")

    def test_a_uuid_that_no_gpu_has_is_an_error(self):
        self.environment["CUDA_VISIBLE_DEVICES"] = f"GPU-{uuid.UUID(int=0)}"
        self.finish(self.start_logged("hone-worker", "--device", "cuda"), code=1)
        self.assertEqual(self.workers(), [])
