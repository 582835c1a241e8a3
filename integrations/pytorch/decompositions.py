"""The operators that PyTorch spells out in those that have rules."""

from typing import Any

import torch
from torch._decomp import get_decompositions

_NAMES = (
    *("addcdiv", "addcmul", "baddbmm", "dot", "mv", "lerp", "floor_divide", "rsub"),
    *("glu", "softplus", "threshold", "_prelu_kernel", "log_sigmoid_forward", "nan_to_num"),
    *("all", "logsumexp", "std", "var_mean", "_weight_norm_interface"),
    *("masked_fill", "fill", "zeros", "ones", "zeros_like", "ones_like", "eye"),
    *("new_full", "new_ones", "new_zeros", "stack", "roll", "select_scatter"),
    *("pixel_shuffle", "pixel_unshuffle", "channel_shuffle"),
    *("reflection_pad1d", "reflection_pad2d", "replication_pad1d", "replication_pad2d"),
)


def decompositions() -> Any:
    return get_decompositions([getattr(torch.ops.aten, name) for name in _NAMES])
