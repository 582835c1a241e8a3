"""A home folder in which Hone's programs see no GPU, and nothing of the user's."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("HONE_BIN", ROOT / "build/bin")).resolve()
MODEL = str(ROOT / "examples/yolov3-tiny.onnx")
CONV = "conv2d n=1 h=12 w=12 c=16 k=32 r=3 s=3 pad=1,1,1,1 epilogue=bias+relu"
DENSE = "dense m=24 n=48 k=40 epilogue=bias"
# A job with these flags is still running whenever a test gets round to ending it.
ENDLESS = ("--early-stop", "off", "--trials", "100000", "--min-repeat-ms", "100", "--time", "10m")
PATIENCE_S = 240


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(0.1)
    return result


class Sandbox(unittest.TestCase):
    def setUp(self):
        self.home = Path(tempfile.mkdtemp(prefix="hone-"))
        self.addCleanup(shutil.rmtree, self.home, ignore_errors=True)
        self.database = self.home / ".local/share/hone/hone.db"
        names = ("PATH", "CXX", "LD_PRELOAD", "ASAN_OPTIONS")
        kept = {name: os.environ[name] for name in names if name in os.environ}
        self.environment = kept | {
            "HOME": str(self.home),
            "TMPDIR": str(self.home),
            "CUDA_VISIBLE_DEVICES": "",
        }

    def skip(self, reason):
        print(f"\nSKIPPED: {reason}", file=sys.stderr)
        self.skipTest(reason)

    def start(self, program, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        process = subprocess.Popen(
            [BIN / program, *map(str, arguments)],
            env=self.environment,
            cwd=self.home,
            text=True,
            start_new_session=True,
            **options,
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, code=0):
        out, err = process.communicate(timeout=PATIENCE_S)
        self.assertEqual(process.returncode, code, f"{process.args}\n{out}\n{err}")
        return subprocess.CompletedProcess(process.args, code, out, err)

    def tunectl(self, *arguments, code=0):
        return self.finish(self.start("tunectl", *arguments), code)

    def ask(self, *arguments, code=0):
        return json.loads(self.tunectl(*arguments, "--json", code=code).stdout)

    def tune(self, workload=CONV, *flags):
        return self.ask("submit", "--workload", workload, "--trials", 3, *flags)

    def wait_for_a_record(self, workload=CONV):
        wait_until(
            lambda: "best" in self.ask("tasks", "--workload", workload)["tasks"][0], "a best"
        )

    def use_compiler(self, script):
        compiler = self.home / "scripted-compiler"
        compiler.write_text(script)
        compiler.chmod(0o755)
        self.environment["CXX"] = str(compiler)

    def break_the_compiler(self, message):
        """From now on it still says what it is, and compiles no kernel."""
        real = shutil.which(self.environment.get("CXX", "c++"))
        header = self.home / "broken.h"
        header.write_text(f'#ifdef __OPTIMIZE__\n#error "{message}"\n#endif\n')
        self.use_compiler(f'#!/bin/sh\nexec {real} -include {header} "$@"\n')

    def press_ctrl_c(self, process):
        os.killpg(process.pid, signal.SIGINT)

    def living_processes(self):
        """Those that this test started, however indirectly: they inherit its HOME."""
        mark = f"HOME={self.home}".encode()
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                if mark in (folder / "environ").read_bytes().split(b"\0"):
                    found[int(folder.name)] = (folder / "comm").read_text().strip()
            except OSError:
                continue
        return found
