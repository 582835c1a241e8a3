"""Prints how many configs a second triton.autotune gets through, on an fp16 1024-cubed product.

tuning.py runs it with an empty Triton cache. The clock starts after the imports.
"""

import time
from itertools import product

import torch
import triton
import triton.language as tl

SIZE = 1024
CONFIGS = [
    triton.Config({"tile_m": m, "tile_n": n, "tile_k": k}, num_stages=stages)
    for m, n, k, stages in product((32, 64, 128), (32, 64, 128), (32, 64), (3, 4))
]


def multiply(
    left: tl.tensor,
    right: tl.tensor,
    result: tl.tensor,
    size: tl.constexpr,
    tile_m: tl.constexpr,
    tile_n: tl.constexpr,
    tile_k: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * tile_m + tl.arange(0, tile_m)[:, None]
    columns = tl.program_id(1) * tile_n + tl.arange(0, tile_n)[None, :]
    sums = tl.zeros((tile_m, tile_n), tl.float32)
    for first in range(0, size, tile_k):
        terms = first + tl.arange(0, tile_k)
        lines = tl.load(left + rows * size + terms[None, :])
        sums = tl.dot(lines, tl.load(right + terms[:, None] * size + columns), sums)
    tl.store(result + rows * size + columns, sums.to(tl.float16))


def main() -> None:
    left, right, result = (torch.randn(SIZE, SIZE, device="cuda").half() for _ in range(3))
    tuned = triton.autotune(CONFIGS, key=[])(triton.jit(multiply))
    start = time.monotonic()
    tuned[lambda knobs: (SIZE // knobs["tile_m"], SIZE // knobs["tile_n"])](
        left, right, result, SIZE
    )
    torch.cuda.synchronize()
    seconds = time.monotonic() - start
    torch.testing.assert_close(result, left @ right, atol=0.1, rtol=0.01)
    print(f"triton.autotune: {len(CONFIGS) / seconds:.1f} a second")


if __name__ == "__main__":
    main()
