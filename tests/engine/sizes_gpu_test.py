"""Ranges and decoding on a GPU."""

import decoding_test
import sizes_test
from support import BIN


class OnGpu:
    device = "cuda"

    def setUp(self):
        from engine_cases import has_gpu

        super().setUp()
        if not has_gpu(BIN / "tunectl"):
            self.skip("there is no GPU")


class GpuDecodingTest(OnGpu, decoding_test.DecodingTest):
    pass


class GpuSizesTest(OnGpu, sizes_test.SizesTest):
    pass
