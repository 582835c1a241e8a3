"""An installed wheel, in a virtual environment that is not activated. `run` sets that up."""

import json
import os
import re
import signal
import subprocess
import sys
import unittest
import urllib.request
from pathlib import Path

import hone
import numpy as np

VENV = Path(sys.prefix)
MODEL = "yolov3-tiny.onnx"
OF_ANY_LINUX = re.compile(r"ld-linux.*|lib(c|m|dl|rt|pthread|util|gcc_s|z)[.-].*")


def run(*command, code=0, **variables):
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    if done.returncode != code:
        raise AssertionError(f"{command} gave {done.returncode}:\n{done.stdout}\n{done.stderr}")
    return done.stdout + (done.stderr if code else "")


def tunectl(*arguments, **options):
    return run(VENV / "bin/tunectl", *arguments, **options)


HAS_GPU = any(each["kind"] != "cpu" for each in json.loads(tunectl("devices", "--json"))["devices"])


class WheelTest(unittest.TestCase):
    def test_it_needs_no_library_that_a_linux_may_lack(self):
        package = Path(hone.__file__).parent
        for file in [*package.glob("bin/*"), *package.glob("*.so*")]:
            found = re.findall(r"=> (\S+)", run("ldd", file))
            foreign = [Path(each).name for each in found if not Path(each).is_relative_to(VENV)]
            self.assertTrue(found)
            self.assertEqual([name for name in foreign if not OF_ANY_LINUX.fullmatch(name)], [])

    def tune_and_run(self, device, *flags, **variables):
        job = json.loads(
            tunectl("submit", MODEL, "--device", device, *flags, "--json", **variables)
        )
        self.assertEqual(len(job["tasks"]), 12)
        tunectl("best", MODEL, "--device", device)
        report = tunectl("run", MODEL, "--device", device, "-o", device, **variables)
        self.assertNotIn("fallback", report)
        outputs = [np.load(file) for file in sorted(Path(device).glob("*.npy"))]
        self.assertEqual([each.shape[1] for each in outputs], [255, 255])
        self.assertTrue(all(np.isfinite(each).all() and each.std() > 0 for each in outputs))

    def test_it_tunes_and_runs_a_model_on_the_cpu(self):
        self.tune_and_run("cpu", "--trials", "1")

    @unittest.skipUnless(HAS_GPU, "there is no GPU")
    def test_it_tunes_and_runs_a_model_on_a_gpu_with_no_compiler(self):
        print(tunectl("doctor"))
        self.tune_and_run("cuda", "--trials", "16", CXX="absent")

    def test_the_cpu_says_that_it_needs_a_compiler(self):
        for command in ("submit", "run"):
            said = tunectl(
                command, MODEL, "--device", "cpu", "--db", "new.db", CXX="absent", code=1
            )
            self.assertIn("the CPU device needs a C++ compiler", said)

    def test_a_tensorflow_model_names_the_extra_that_it_needs(self):
        Path("model.h5").write_bytes(b"\x89HDF\r\n\x1a\n\0\0")
        said = tunectl("submit", "model.h5", code=2)
        self.assertIn(f'{sys.executable} -m pip install "hone-autotuner[tensorflow]"', said)

    def test_python_asks_a_server_and_launches(self):
        command = [VENV / "bin/hone-server", "--db", "served.db"]
        command += ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address, page = (server.stdout.readline().split()[-1] for _ in range(2))
                answer = hone.Client(address).query(
                    "dense m=2 n=3 k=4", device="cpu", allow_fallback=True
                )
                self.assertIn(b"<title>Hone", urllib.request.urlopen(page).read())
            finally:
                server.send_signal(signal.SIGTERM)
        x, w, y = (np.ones(shape, np.float32) for shape in ((2, 4), (3, 4), (2, 3)))
        answer.load().pack(weights=w).launch(input=x, output=y)
        self.assertTrue((y == 4).all())

    @unittest.skipIf(sys.version_info < (3, 11), "ONNX Runtime needs Python 3.11")
    def test_onnx_runtime_loads_it_whichever_cpp_runtime_came_first(self):
        # A model of one Neg, on a float tensor of two elements.
        port = b"\x12\n\n\x08\x08\1\x12\4\n\2\x08\2"
        graph = b'\n\x0b\n\1x\x12\1y"\3Neg\x12\1gZ\x0f\n\1x' + port + b"b\x0f\n\1y" + port
        Path("neg.onnx").write_bytes(b"\x08\x08B\2\x10\x11:" + bytes([len(graph)]) + graph)
        script = """
import numpy as np, onnxruntime as ort, hone
ort.register_execution_provider_library("hone", hone.onnxruntime.library_path())
session = ort.InferenceSession("neg.onnx", providers=["HoneExecutionProvider"], enable_fallback=0)
print(session.get_providers()[0], session.run(None, {"x": np.ones(2, "float32")})[0])
"""
        everywhere = "import ctypes; ctypes.CDLL('libstdc++.so.6', ctypes.RTLD_GLOBAL)"
        for start in ("", "import hone", everywhere, f"import hone; {everywhere}"):
            with self.subTest(start):
                printed = run(sys.executable, "-c", start + script)
                self.assertEqual(printed, "HoneExecutionProvider [-1. -1.]\n")
