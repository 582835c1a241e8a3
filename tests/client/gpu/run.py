"""run.py FOLDER [launches|export]: checks the clients, recipes and exports on a GPU.

FOLDER is a build or a bundle, with bin/, lib/ and python/. The checks need nvcc, PyTorch, CuPy and
grpcio, and `export` needs the GPU to itself. A failure stops no other check. If OUT names a folder,
`export` leaves a pack of its results there.
"""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
FOLDER = Path(sys.argv[1]).resolve()
PATHS = [str(path) for path in (HERE.parent, ROOT / "tests/end_to_end", FOLDER / "python")]
sys.path += PATHS
os.environ["PYTHONPATH"] = ":".join(PATHS)

import hone  # noqa: E402
from checks import run_checks  # noqa: E402
from support import break_record  # noqa: E402

YOLO = (ROOT / "examples/yolov3-tiny.onnx", "--precision", "fp16")
FAMILIES = (
    ("hopper", "conv2d h=28 w=28 c=128 k=128 r=3 s=3 pad=1 precision=fp16 epilogue=residual+relu"),
    ("hopper", "dense m=256 n=512 k=768 precision=bf16 epilogue=bias+gelu"),
    ("hopper", "conv2d h=14 w=14 c=256 k=64 r=1 s=1 precision=int8 epilogue=bias+relu"),
    ("mma", "conv2d n=2 h=14 w=14 c=72 k=40 r=3 s=3 stride=2 pad=1 layout=nchw precision=tf32"),
    ("mma", "dense m=16 n=32 k=8192 precision=fp16 weights=variable"),
    ("simt", "conv2d_transpose h=9 w=7 c=24 k=20 r=4 s=4 stride=2 pad=1 epilogue=scale+bias"),
    ("patch", "conv2d h=64 w=64 c=3 k=32 r=7 s=7 stride=2 pad=3 precision=fp16 epilogue=silu"),
    ("depthwise", "conv2d h=28 w=28 c=96 k=96 r=3 s=3 pad=2 dilation=2 groups=96 precision=fp16"),
    ("winograd", "conv2d h=28 w=28 c=64 k=64 r=3 s=3 pad=1 epilogue=bias+leaky_relu:0.1"),
    ("gemv", "dense m=1 n=1000 k=512 precision=fp16 epilogue=bias"),
)
VENDORS = (
    ("cudnn", "conv2d h=14 w=14 c=32 k=48 r=3 s=3 precision=fp16 epilogue=bias+relu"),
    ("cublaslt", "dense m=64 n=96 k=128 epilogue=bias"),
)
DOOMED = "dense m=48 n=80 k=64 precision=fp16"
START = time.monotonic()


def run(*command, limit_s=30, **options):
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    ended = subprocess.run(list(map(str, command)), timeout=limit_s, **options)
    assert ended.returncode == 0, f"{ended.returncode} {ended.stdout[-2500:]}{ended.stderr[-1200:]}"
    return ended.stdout


def wait_until(condition, what, limit_s=12):
    deadline = time.monotonic() + limit_s
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.05)


def stage(*checks):
    passed = run_checks(checks)
    print(f"      at {time.monotonic() - START:.1f} s", flush=True)
    return passed


class Service:
    def __init__(self, scratch):
        self.scratch = scratch
        self.database = scratch / "hone.db"
        self.address = f"unix:{scratch}/socket"
        self.server = self.worker = None

    def start(self):
        logs = ("--log-level", "warn")
        command = (FOLDER / "bin/hone-server", "--db", self.database, "--listen", self.address)
        # The worker shares its GPU with the checks, and must not be benched as slow for that.
        command += ("--worker-checks", "0")
        self.server = subprocess.Popen((*command, *logs), stdout=subprocess.PIPE)
        assert self.server.stdout.readline(), "the server did not start"
        command = (FOLDER / "bin/hone-worker", "--server", self.address, "--device", "cuda:0")
        self.worker = subprocess.Popen((*command, "--cache-dir", self.scratch / "cache", *logs))

    def stop(self):
        for process in filter(None, (self.worker, self.server)):
            process.terminate()
            try:
                process.wait(2)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def ask(self, *arguments, from_file=False):
        where = ("--db", self.database) if from_file else ("--server", self.address)
        return json.loads(run(FOLDER / "bin/tunectl", *arguments, *where, "--json"))


def tune_model(service):
    job = service.ask("submit", *YOLO, "--time", "12s")
    if "OUT" in os.environ:
        service.ask("db", "export", f"{os.environ['OUT']}/yolov3-tiny.jsonl", from_file=True)
    return f"{job['new_trials']} trials on {job['device']}"


def build_export(service, pool):
    """By the nvcc command that the export states, with a process for each file."""
    folder = service.scratch / "export"
    tasks = service.ask("export", *YOLO, "--device", "cuda", "-o", folder, from_file=True)["tasks"]
    nvcc = re.search(r"(nvcc .*) kernels/", (folder / "CMakeLists.txt").read_text())[1].split()
    sources = [folder / "check/self_check.cu", *folder.glob("kernels/*.cu")]
    list(pool.map(lambda source: run(*nvcc, "-c", source, cwd=folder), sources))
    run(*nvcc, *folder.glob("*.o"), "-o", "self_check", cwd=folder)
    costs = [round(task["replaces"]["cost_us"] or 0, 2) for task in tasks if "replaces" in task]
    return f"{len(sources)} files; replacing vendor winners costs {costs} us"


def build_graph_check(service):
    library, program = FOLDER / "lib", service.scratch / "graph_check"
    sources = (HERE / "graph_check.cu", "-I", ROOT / "client/include")
    linking = f"{library}/libhone.so.1,-rpath,{library},--allow-shlib-undefined"
    run("nvcc", "-std=c++17", *sources, "-Xlinker", linking, "-o", program)
    return program


def tune_family(service, family, workload):
    flags = ("--template", family, "--trials", 3, "--no-vendor")
    return service.ask("submit", "--workload", workload, *flags)["tasks"][0]["best"]["template"]


def pin_vendor(service, library, workload):
    service.ask("submit", "--workload", workload, "--trials", 1)
    flags = ("--workload", workload, "--template", library, "--outcome", "ok")
    trials = service.ask("trials", *flags, from_file=True)["trials"]
    finalists = [each for each in trials if each["artifact"] and each["role"] == "candidate"]
    assert finalists, f"none of {len(trials)} trials of {library} is a finalist"
    return service.ask("pin", finalists[0]["record"])["template"]


def check_coverage(service, tunings):
    templates = service.ask("explain", "--workload", DOOMED, "--device", "cuda", from_file=True)
    names = {each["template"] for each in templates["tasks"][0]["templates"]} - {"cpu"}
    # tests/engine/gpu_test.py launches the families of attention and of the norms.
    families = {name for name in names if not name.startswith(("attention_", "norm_"))}
    winners = {tuning.result() for tuning in tunings if not tuning.exception()}
    errors = [str(tuning.exception())[-300:] for tuning in tunings if tuning.exception()]
    assert not errors and families <= winners, f"no winner of {families - winners}: {errors}"
    return ", ".join(sorted(winners))


def script(*command):
    """Its lines are checks of their own."""
    lines = "\n" + run(*command, limit_s=25)
    return lines.rstrip().replace("\n", "\n  ")


def break_doomed(service):
    service.stop()
    try:
        answer = hone.Client(database=service.database).query(DOOMED, generated_only=True)
        break_record(service.database, answer)
        return f"record {answer.record}"
    finally:
        service.start()


def check_report(service):
    client = hone.Client(service.address)
    broken = client.query(DOOMED, generated_only=True)
    try:
        broken.load()
    except hone.HoneError as error:
        assert "absent" in str(error), error
        client.report_failure(broken.record, str(error))
    else:
        raise AssertionError("the broken record loaded")
    wait_until(lambda: not client.fetch(broken.record), "the record is invalid")
    following = client.query(DOOMED, generated_only=True)
    assert following.record != broken.record
    following.load()
    return f"{client.fetch(broken.record).message}; record {following.record} is served"


def check_export(service):
    table = run(service.scratch / "export/self_check", "--within", 5)
    ratio = float(re.search(r"^Total .* (\S+)$", table, re.M)[1])
    assert abs(ratio - 1) <= 0.05, table
    return "\n" + table.rstrip()


def run_launches(service, pool):
    # The first import of PyTorch may read a cold disk, which need not wait for the tuning.
    pool.submit(run, sys.executable, "-c", "import torch, cupy, grpc")
    program = pool.submit(build_graph_check, service)
    tunings = [pool.submit(pin_vendor, service, *each) for each in VENDORS]
    tunings += [pool.submit(tune_family, service, *each) for each in (*FAMILIES, ("mma", DOOMED))]
    passed = stage(("tuning each family", lambda: check_coverage(service, tunings)))

    python, address = (sys.executable, "-B"), service.address
    workloads = [workload for _, workload in FAMILIES]
    with_vendors = workloads + [workload for _, workload in VENDORS]
    checks = {
        "a reported record": lambda: check_report(service),
        "recipes": lambda: script(*python, HERE / "recipe_check.py", address, *workloads),
        "PyTorch": lambda: script(*python, HERE / "torch_check.py", address, "cuda", *with_vendors),
        "CuPy": lambda: script(*python, HERE / "cupy_check.py", address),
        "C++": lambda: script(program.result(), address),
    }
    passed &= stage(("breaking a record", lambda: break_doomed(service)))
    return stage(*[(name, pool.submit(each).result) for name, each in checks.items()]) and passed


def run_export(service, pool):
    passed = stage(("tuning yolov3-tiny", lambda: tune_model(service)))
    service.stop()
    passed &= stage(("building the export", lambda: build_export(service, pool)))
    return stage(("the export's self-check", lambda: check_export(service))) and passed


def why_skipped():
    devices = json.loads(run(FOLDER / "bin/tunectl", "devices", "--db", os.devnull, "--json"))
    if not any(each["compute_capability"] == 90 for each in devices["devices"]):
        return "a GPU that runs every family (sm_90)"
    missing = [name for name in ("torch", "cupy", "grpc") if not importlib.util.find_spec(name)]
    return ", ".join(missing if shutil.which("nvcc") else [*missing, "nvcc"])


def main():
    if needed := why_skipped():
        print(f"SKIPPED: launching through clients, recipes and exports needs {needed}")
        return 0
    passed = True
    for part in sys.argv[2:] or ("launches", "export"):
        with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(48) as pool:
            service = Service(Path(scratch))
            try:
                service.start()
                passed &= {"launches": run_launches, "export": run_export}[part](service, pool)
            finally:
                service.stop()
    print("Every check passed" if passed else "SOME CHECKS FAILED")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
