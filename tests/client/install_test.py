"""What is installed works on its own. tests/client/from_git does the same from a fresh clone."""

import json
import shutil
import sys

from sandbox import BIN, DENSE, ROOT
from support import ClientSandbox

BUILD = BIN.parent
RELEASED = ROOT / "tests/released/client"


class Install(ClientSandbox):
    def test_a_moved_installation_tunes_and_serves_c_cpp_and_python(self):
        self.run_program("cmake", "--install", BUILD, "--prefix", self.home / "first")
        prefix = (self.home / "first").rename(self.home / "moved")
        for path in prefix.rglob("*.cmake"):
            self.assertNotIn(str(ROOT), path.read_text())
        self.run_program(prefix / "bin/tunectl", "submit", "--workload", DENSE, "--trials", 1)

        for built, example in (("new", prefix / "share/hone/examples/client"), ("old", RELEASED)):
            self.run_program("cmake", "-S", example, "-B", built, f"-DCMAKE_PREFIX_PATH={prefix}")
            self.run_program("cmake", "--build", built)
            self.assertIn("(tuned): 0 wrong", self.run_program(f"{built}/dense"))
            self.assertRegex(self.run_program(f"{built}/lookup", DENSE), r"^record \d+: cpu ")
            self.run_program(f"{built}/lookup", "dense m=1 n=1 k=1", code=3)

        example = prefix / "share/hone/examples/runtime"
        self.run_program("cmake", "-S", example, "-B", "runtime", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.run_program("cmake", "--build", "runtime")

        (library,) = prefix.glob("lib*/**/libhone.so.1")
        symbols = self.run_program("nm", "-D", "--defined-only", "-j", library).split()
        ours = ("hone_", "HONE_", "CreateEpFactories", "ReleaseEpFactory")
        self.assertEqual([name for name in symbols if not name.startswith(ours)], [])
        self.environment["PYTHONPATH"] = str(prefix / "lib/python3/dist-packages")
        script = (
            f"import hone; print(hone.Client().query({DENSE!r}).template, *open('/proc/self/maps'))"
        )
        printed = self.run_program(sys.executable, "-c", script)
        self.assertEqual(printed.split()[0], "cpu")
        self.assertIn(str(library.resolve()), printed)

        self.start_server()
        self.start_worker()
        self.write_row_sums()
        self.run_program(sys.executable, RELEASED / "calls.py", self.address)

    def test_the_debian_package_names_its_libraries_and_runs(self):
        if not shutil.which("dpkg-shlibdeps") or not shutil.which("file"):
            self.skip("making a .deb needs dpkg-dev and file")
        self.environment.pop("LD_PRELOAD", None)  # cpack hangs under AddressSanitizer.
        self.run_program("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.home)
        (package,) = self.home.glob("hone_*.deb")
        depends = self.run_program("dpkg-deb", "--field", package, "Depends")
        for needed in ("libgrpc++", "libsqlite3", "xgboost", "g++"):
            self.assertIn(needed, depends)
        self.run_program("dpkg-deb", "--extract", package, "unpacked")
        model = "unpacked/usr/share/hone/examples/yolov3-tiny.onnx"
        listed = self.run_program("unpacked/usr/bin/tunectl", "tasks", model, "--json")
        self.assertEqual(len(json.loads(listed)["tasks"]), 12)
