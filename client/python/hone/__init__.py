"""Ask Hone for tuned kernels, and launch them on PyTorch, CuPy or NumPy tensors.

layer = hone.Client().query("dense m=8 n=64 k=32").load().pack(weights=w)
layer.launch(input=x, output=y)
"""

from . import onnxruntime
from .answer import Answer, Parameter
from .authoring import kernel_workload, tune_kernel
from .client import Client, Device, canonical, version
from .engine import Engine, Port
from .errors import BadInputError, HoneError, NotFoundError, UnavailableError
from .jobs import Job, JobStatus, TaskStatus
from .kernel import Kernel, Layer
from .tuning import tune

__all__ = [
    "Answer",
    "BadInputError",
    "Client",
    "Device",
    "Engine",
    "HoneError",
    "Job",
    "JobStatus",
    "Kernel",
    "Layer",
    "NotFoundError",
    "Parameter",
    "Port",
    "TaskStatus",
    "UnavailableError",
    "canonical",
    "kernel_workload",
    "onnxruntime",
    "tune",
    "tune_kernel",
    "version",
]
