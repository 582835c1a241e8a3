"""Tunes, on a real GPU, the models and shapes on which users saw other tuners' kernels fail."""

from gpu_sandbox import GpuSandbox
from sandbox import ROOT

SHAPES = [
    "conv2d n=65536 h=4 w=4 c=16 k=32 r=3 s=3 pad=1 epilogue=bias+relu",
    "conv2d h=800 w=750 c=3 k=32 r=3 s=3 pad=1 epilogue=bias+relu",
    "conv2d h=73 w=73 c=80 k=192 r=3 s=3 epilogue=bias+relu",
    "dense m=16 n=768 k=50257",
    "dense m=17 n=17 k=17",
]
# The input, the weights and the output in turn have more than 2^31 elements.
HUGE = [
    "conv2d n=2100 h=128 w=128 c=64 k=8 r=3 s=3 stride=4 pad=1",
    "dense m=2 n=66000 k=32768",
    "conv2d n=2100 h=128 w=128 c=3 k=64 r=1 s=1 epilogue=bias",
]


class UserCases(GpuSandbox):
    def assert_all_valid(self, *source):
        """A task's first trial is its fallback."""
        job = self.ask("submit", *source, "--device", "cuda", "--trials", 4, "--no-vendor")
        self.assertTrue(job["tasks"])
        for task in job["tasks"]:
            with self.subTest(task["workload"]):
                self.assertIn("best_generated", task)
                self.assertEqual([name for name, count in task["trials"].items() if count], ["ok"])

    def test_every_layer_of_the_models_tunes(self):
        models = ROOT / "bench/models"
        self.assert_all_valid(models / "alexnet-cifar-nhwc.onnx", "--batch", 10_000)
        for name in (
            "tiny-yolo-nhwc",
            "deeplabv3plus-xception65",
            "ssd300-vgg16",
            "yolov3-tiny-qdq",
        ):
            self.assert_all_valid(models / f"{name}.onnx")

    def test_the_shapes_tune(self):
        precisions = ("fp32", "fp16", "int8")
        self.assert_all_valid(
            *(f"--workload={each} precision={p}" for each in SHAPES for p in precisions)
        )

    def test_operands_past_two_billion_elements_tune(self):
        if self.gpu_bytes < 70 << 30:
            self.skip("this GPU has too little memory")
        self.assert_all_valid(*(f"--workload={each} precision=fp16" for each in HUGE))
