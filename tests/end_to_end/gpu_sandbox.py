"""A sandbox in which Hone's programs see the first GPU. Its tests skip where there is none."""

import ctypes
import os
import uuid

from sandbox import Sandbox


def first_gpu():
    """Its name for CUDA_VISIBLE_DEVICES and its bytes of memory, or None."""
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    raw, size = ctypes.create_string_buffer(16), ctypes.c_size_t()
    failed = (
        cuda.cuInit(0)
        or cuda.cuDeviceGetUuid(raw, 0)
        or cuda.cuDeviceTotalMem_v2(ctypes.byref(size), 0)
    )
    return None if failed else (f"GPU-{uuid.UUID(bytes=raw.raw)}", size.value)


class GpuSandbox(Sandbox):
    def setUp(self):
        name, self.gpu_bytes = first_gpu() or self.skip("there is no GPU")
        super().setUp()
        own = {key: text for key, text in os.environ.items() if not key.startswith("HONE_")}
        self.environment = own | self.environment | {"CUDA_VISIBLE_DEVICES": name}
