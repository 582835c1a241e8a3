"""Each rule against eager PyTorch. A test has many, since each graph is compiled."""

import math
import unittest

import torch
from support import DEVICE, BackendCase, integers, random
from torch import nn
from torch.nn import functional as F

aten = torch.ops.aten


def special(*shape):
    x = 3 * random(*shape)
    x.view(-1)[:5] = torch.tensor([math.nan, math.inf, -math.inf, 0, 2.5])
    return x


class Operators(BackendCase):
    def test_functions_of_one_tensor_keep_nan_and_infinities(self):
        names = "sqrt rsqrt reciprocal exp log log1p expm1 erf sigmoid tanh sin cos tan asin acos"
        names += " atan sinh cosh abs neg relu floor ceil round isnan isinf nan_to_num"
        functions = [getattr(torch, name) for name in names.split()]
        functions += [F.hardsigmoid, F.relu6, F.elu, F.selu, F.softplus, F.logsigmoid, F.leaky_relu]
        finite = [F.silu, F.mish, F.hardswish, F.gelu, F.glu, nn.GELU("tanh")]

        def apply(x, y):
            bounded = x.clamp(-1, 2), x.clamp(max=1), x.clamp_min(0.5)
            return [f(x) for f in functions], [f(y) for f in finite], bounded, x**0.5, x**-0.5

        self.check(apply, special(3, 8), random(3, 8))

    def test_arithmetic_promotes_types_as_pytorch_does(self):
        def apply(x, y, n, half, flags):
            return (
                (x + y, torch.sub(x, y, alpha=2), 1 - x, x / y, x**2, 2**y, torch.maximum(x, y)),
                (n + 0.5, n / 2, n * n, n // 3, n % 3, torch.div(n, -3, rounding_mode="trunc")),
                (half * 1e5 * 1e-6, half + x, half.abs().rsqrt(), n.exp(), (x > 0).to(torch.int32)),
                (x > y, x != x, n <= 1.5, n == 0, flags & (n > 0), ~flags, n & 6, flags == flags),
                (torch.where(flags, n, y), x.masked_fill(flags, -1), torch.logical_or(y, n)),
                (torch.addcmul(x, y, y, value=2), torch.lerp(y, 2 * y, 0.3)),
            )

        half = (random(8) / 10).half()
        inputs = special(3, 8), random(3, 1), integers(14, 8) - 7, half, random(3, 8) > 0
        self.check(apply, *inputs, tolerance=2e-3)

    def test_integers_are_divided_exactly_at_the_ends_of_their_types(self):
        def apply(tensors):
            return [(n // 3, n // -3, n % 3, n.fmod(-3)) for n in tensors]

        def ends(dtype):
            limits = torch.iinfo(dtype)
            return torch.tensor([limits.min, limits.max, -6, -1, 0, 1], dtype=dtype, device=DEVICE)

        self.check(apply, list(map(ends, (torch.int8, torch.int32, torch.int64))), tolerance=0)

    def test_elements_are_picked_and_arranged(self):
        def apply(x):
            changed = x.clone()
            changed[:, 1:3] = x[:1, :2]
            changed[1] *= 2
            results = (
                *(
                    x.permute(2, 0, -2).reshape(6, -1),
                    x[1, ::2, -4:-1],
                    x[..., -1],
                    x[None].squeeze(),
                ),
                *(*x.split([1, 3], 1), *x.chunk(4, -1), *x.unbind(), x.flip(0, 2), x.roll(2, 2)),
                *(x[:, :1].expand(3, 2, 4, 6), x.repeat(2, 1, 1, 2), torch.stack([x, -x], 1)),
                *(torch.cat([x, x.new_ones(2, 1, 6)], 1), x.tril(-1), x.triu(2), changed),
                *(F.pad(x, (1, -2, 0, 3), value=7), F.pad(x, (2, 1), "reflect")),
                F.pixel_shuffle(x[None].transpose(1, 2), 2)
                * torch.arange(1, 7, 0.5, device=x.device),
                x[0, 0, :2] * torch.tensor([2, 3], device=x.device),
            )
            return [each + 1 for each in results]

        self.check(apply, random(2, 4, 6))

    def test_indices_pick_as_in_pytorch(self):
        def apply(x, rows, columns):
            return (
                *(F.embedding(rows, x[0]), x.index_select(2, columns), x[:, rows - 2]),
                *(x[:, rows, columns], x[rows, :, columns], x[rows, columns]),
                x[0].gather(1, rows + columns),
            )

        self.check(apply, random(3, 4, 6), integers(3, 2, 1), integers(4, 5))

    def test_reductions_take_their_axes_and_types(self):
        def apply(x):
            return (
                *(x.sum(), x.sum((0, 2), True), x.mean(-1), (x > 0).sum(1), x.amax(0), x.min()),
                *(*x.max(1), x.argmin(2, True), (x > 1).any(1), (x > -1).all(), x.cumsum(1)),
                *(x.var(1), x.std((1, 2), correction=0), F.normalize(x), x.logsumexp(2)),
                *(x.softmax(1), x.log_softmax(-1)),
            )

        self.check(apply, random(3, 4, 6))

    def test_images_are_pooled_and_resized(self):
        def apply(x):
            return (
                *(F.max_pool2d(x, 3, 2, 1, ceil_mode=True), F.max_pool2d(x, 2, dilation=2)),
                *(
                    F.avg_pool2d(x, 3, 2, 1, True),
                    F.avg_pool2d(x, 3, 1, 1, count_include_pad=False),
                ),
                *(F.adaptive_avg_pool2d(x, (2, 3)), F.adaptive_avg_pool2d(x, 1)),
                *(F.interpolate(x, scale_factor=3), F.interpolate(x, (7, 4))),
                F.interpolate(x, (13, 1), mode="bilinear"),
                F.interpolate(x, (5, 20), mode="bicubic"),
                F.interpolate(x, scale_factor=1.7, mode="bilinear"),
                F.interpolate(x, scale_factor=1.7, mode="bilinear", align_corners=True),
            )

        self.check(apply, random(2, 3, 10, 9).contiguous(memory_format=torch.channels_last))

    def test_interpolations_that_pytorchs_kernels_round_in_their_own_way_are_left_to_them(self):
        def apply(x, pixels):
            return (
                *(F.interpolate(x, scale_factor=factor) + 1 for factor in (1.1, 2.1)),
                F.interpolate(x, scale_factor=(3, 1.1), mode="bilinear"),
                F.interpolate(x, (41, 5), mode="nearest-exact"),
                F.interpolate(pixels, (9, 9), mode="bilinear"),
            )

        inputs = random(1, 2, 2, 5), torch.randint(256, (1, 3, 7, 6), dtype=torch.uint8)
        self.assert_same(self.compile(apply)(*inputs), apply(*inputs))

    def test_an_interpolation_has_its_derivatives_under_torch_func(self):
        def resize(x):
            return F.interpolate(x, scale_factor=2, mode="linear").sin()

        def apply(x):
            return torch.func.jvp(resize, (x,), (x,)), torch.func.grad(lambda x: resize(x).sum())(x)

        x = random(1, 2, 3)
        self.assert_same(self.compile(apply)(x), apply(x))

    def test_products_and_norms_take_operands_that_are_no_weights(self):
        def apply(x, matrix, row):
            return (
                *(
                    x @ matrix,
                    x @ x.mT,
                    x[..., :1] @ x[:, :1],
                    torch.addmm(row, x[0], matrix, beta=2, alpha=0.5),
                ),
                *(F.layer_norm(x, [8], row), F.layer_norm(x, [4, 8]), F.rms_norm(x, [8], row)),
                *(F.group_norm(x, 2, row[:4], row[4:]), F.instance_norm(x)),
            )

        self.check(apply, random(2, 4, 8), random(8, 8), random(8))

    def test_attention_takes_masks_scales_and_shared_heads(self):
        def apply(q, k, visible):
            attend = F.scaled_dot_product_attention
            return (
                attend(q, q, q, visible, scale=0.2),
                attend(q[:, :, :3], k, k, is_causal=True, enable_gqa=True),
                attend(q[0], q[1], q[1], visible),
            )

        visible = random(5, 5) > 0
        visible[2] = False
        self.check(apply, random(2, 4, 5, 8), random(2, 2, 5, 8), visible)

    @unittest.skipIf(DEVICE == "cuda", "a mask must have the queries' type there")
    def test_a_mask_that_is_wider_than_its_queries_is_not_rounded(self):
        q, mask = random(1, 2, 4, 8).bfloat16(), 1000 + random(4, 4)
        mask[2] = torch.finfo(mask.dtype).min
        self.check(F.scaled_dot_product_attention, q, q, q, mask, tolerance=2e-2)

    def test_the_operators_of_gpus_are_the_same_attention(self):
        def apply(q, bias):
            return (
                aten._scaled_dot_product_flash_attention(q, q, q, 0.0, True, scale=0.2)[0],
                aten._scaled_dot_product_efficient_attention(q, q, q, bias, False, 0.0, False)[0],
                aten._scaled_dot_product_cudnn_attention(q, q, q, bias, False, scale=0.2)[0],
            )

        q, bias = random(1, 2, 8, 8).half(), random(1, 2, 8, 8).half()
        options = (
            {"is_causal": True, "scale": 0.2},
            {"attn_mask": bias},
            {"attn_mask": bias, "scale": 0.2},
        )
        expected = [F.scaled_dot_product_attention(q, q, q, **each) for each in options]
        self.assert_same(self.compile(apply)(q, bias), expected, 5e-3)
        self.assertEqual(self.said, [])

    def test_pytorchs_own_transformer_layers_are_taken_apart(self):
        options = {"batch_first": True, "device": DEVICE}
        attention = nn.MultiheadAttention(16, 2, **options).eval()
        layers = [
            nn.TransformerEncoderLayer(
                16, 2, 16, norm_first=first, activation=name, **options
            ).eval()
            for first, name in ((False, "relu"), (True, "gelu"))
        ]

        def apply(x, padding, hidden):
            x = attention(x, x, x, padding, need_weights=False)[0]
            return layers[1](layers[0](x, hidden), src_key_padding_mask=padding)

        padding = torch.arange(5, device=DEVICE) >= torch.tensor([[5], [3], [0]], device=DEVICE)
        self.check(apply, random(3, 5, 16), padding, torch.ones(5, 5, device=DEVICE).triu(1).bool())
