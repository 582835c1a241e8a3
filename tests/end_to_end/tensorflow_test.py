"""Models of TensorFlow and Keras. Most need HONE_PYTHON to name a Python that has the extra."""

import os
import subprocess
import sys
from pathlib import Path

from sandbox import Sandbox

MAKER = Path(__file__).with_name("tensorflow_models.py")


class WithoutTheExtra(Sandbox):
    def test_each_kind_of_model_gives_the_install_command(self):
        (self.home / "tensorflow.py").write_text("raise ImportError('No module named tensorflow')")
        self.environment |= {"HONE_PYTHON": sys.executable, "PYTHONPATH": str(self.home)}
        (self.home / "saved").mkdir()
        (self.home / "saved/saved_model.pb").write_bytes(b"\x08\1\x12\x20")
        (self.home / "frozen.pb").write_bytes(b"\n\x14\n\5input\x12\vPlaceholder")
        (self.home / "model.h5").write_bytes(b"\x89HDF\r\n\x1a\n\0\0")
        for source in ("saved", "saved/saved_model.pb", "frozen.pb", "model.h5"):
            said = self.tunectl("submit", source, code=2).stderr
            self.assertIn(f'{sys.executable} -m pip install "hone-autotuner[tensorflow]"', said)


class WithTheExtra(Sandbox):
    def setUp(self):
        super().setUp()
        if "HONE_PYTHON" not in os.environ:
            self.skip("converting needs HONE_PYTHON, with tensorflow and tf2onnx installed")
        self.environment["HONE_PYTHON"] = os.environ["HONE_PYTHON"]

    def make(self, name):
        command = [os.environ["HONE_PYTHON"], MAKER, self.home / name]
        subprocess.run(command, check=True, capture_output=True)
        return name

    def workloads(self, command, *arguments):
        listed = self.ask(command, *arguments, *(["--trials", 1] if command == "submit" else []))
        return [task["workload"] for task in listed["tasks"]]

    def test_a_frozen_deeplab_tunes_with_its_atrous_convolutions_whole(self):
        shape = ("--input", "ImageTensor=1x65x65x3")
        tuned = self.workloads("submit", self.make("deeplab.pb"), *shape)
        self.assertEqual(len(tuned), 8, tuned)
        self.assertEqual(sum("dilation=1" not in workload for workload in tuned), 2, tuned)

    def test_a_keras_alexnet_tunes(self):
        tuned = self.workloads("submit", self.make("alexnet.keras"))
        kinds = [workload.split()[0] for workload in tuned]
        self.assertEqual((kinds.count("conv2d"), kinds.count("dense")), (5, 3), tuned)

    def test_the_other_files_of_keras_give_the_same_layers(self):
        old, saved = (
            self.workloads("tasks", self.make(each)) for each in ("alexnet.h5", "alexnet")
        )
        self.assertEqual(old, saved)
        self.assertEqual(sum(workload.startswith("conv2d") for workload in old), 5)

    def test_a_damaged_file_is_named_with_the_cause(self):
        (self.home / "cut.pb").write_bytes(b"\n\x7f\n\5input\x12")
        self.assertRegex(self.tunectl("tasks", "cut.pb", code=2).stderr, "cut.pb.*DecodeError")
