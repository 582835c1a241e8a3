"""The models that torch_backend.py times, with random weights, and checks of their results."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
from torch import nn
from torch.utils._pytree import tree_leaves

# A module, and its arguments by name.
Model = tuple[Any, dict[str, Any]]


class UNet(nn.Module):  # type: ignore[misc]
    def __init__(self, widths: tuple[int, ...]) -> None:
        def layer(c: int, k: int) -> Any:
            return nn.Sequential(nn.Conv2d(c, k, 3, 1, 1, bias=False), nn.BatchNorm2d(k), nn.ReLU())

        super().__init__()
        rising = list(pairwise(widths[::-1]))
        self.down = nn.ModuleList(layer(c, k) + layer(k, k) for c, k in pairwise((3, *widths)))
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(c, k, 2, 2) for c, k in rising)
        self.up = nn.ModuleList(layer(c, k) + layer(k, k) for c, k in rising)
        self.head = nn.Conv2d(widths[0], 2, 1)

    def forward(self, x: Any) -> Any:
        levels = [self.down[0](x)]
        for block in self.down[1:]:
            levels.append(block(nn.functional.max_pool2d(levels[-1], 2)))
        x = levels.pop()
        for enlarge, block in zip(self.enlarge, self.up, strict=True):
            x = block(torch.cat([levels.pop(), enlarge(x)], 1))
        return self.head(x)


def with_statistics(module: Any, side: int) -> Model:
    """Batch norms take those of random images, or else values would vanish or overflow."""
    for each in module.modules():
        if isinstance(each, nn.BatchNorm2d):
            each.momentum = 1.0
    with torch.no_grad():
        module.train()(torch.randn(4, 3, side, side))
    return module, {"x": torch.randn(1, 3, side, side)}


def vision(name: str, side: int, **options: Any) -> Model:
    import torchvision

    return with_statistics(torchvision.models.get_model(name, **options), side)


def bert(tokens: int, **sizes: int) -> Model:
    from transformers import BertConfig, BertModel

    config = BertConfig(**sizes)
    mask = (torch.arange(tokens) < tokens - 3).long()[None]
    return BertModel(config), {
        "input_ids": torch.randint(config.vocab_size, (1, tokens)),
        "attention_mask": mask,
    }


def vit(**sizes: int) -> Model:
    from transformers import ViTConfig, ViTModel

    config = ViTConfig(**sizes)
    return ViTModel(config), {"pixel_values": torch.randn(1, 3, *2 * [config.image_size])}


def whisper_encoder(**sizes: int) -> Model:
    from transformers.models.whisper.modeling_whisper import WhisperConfig, WhisperEncoder

    config = WhisperConfig(**sizes)
    spectra = torch.randn(1, config.num_mel_bins, 2 * config.max_source_positions)
    return WhisperEncoder(config), {"input_features": spectra}


def llama(tokens: int, **sizes: int) -> Model:
    from transformers import LlamaConfig, LlamaForCausalLM

    config = LlamaConfig(**sizes, use_cache=False)
    return LlamaForCausalLM(config), {"input_ids": torch.randint(config.vocab_size, (1, tokens))}


def blocks(count: int, width: int, heads: int, inner: int) -> dict[str, int]:
    names = "num_hidden_layers", "hidden_size", "num_attention_heads", "intermediate_size"
    return dict(zip(names, (count, width, heads, inner), strict=True))


MODELS: dict[str, Callable[[], Model]] = {
    "resnet50": lambda: vision("resnet50", 224),
    "mobilenetv3": lambda: vision("mobilenet_v3_large", 224),
    "regnety": lambda: vision("regnet_y_800mf", 224),
    "deeplabv3": lambda: vision("deeplabv3_resnet50", 520, weights_backbone=None),
    "unet": lambda: with_statistics(UNet((64, 128, 256, 512, 1024)), 256),
    "vit": vit,
    "bert": lambda: bert(128),
    "minilm": lambda: bert(128, **blocks(6, 384, 12, 1536)),
    # Whisper-base, and ten of SmolLM2-135M's 30 blocks.
    "whisper": lambda: whisper_encoder(
        d_model=512, encoder_layers=6, encoder_attention_heads=8, encoder_ffn_dim=2048
    ),
    "llama": lambda: llama(
        128, **blocks(10, 576, 9, 1536), num_key_value_heads=3, vocab_size=49152
    ),
}


def error_of(results: Any, expected: Any) -> float:
    """Of the worst output: the norm of its difference, over the norm of the expected one."""
    pairs = zip(tree_leaves(results), tree_leaves(expected), strict=True)
    return float(
        torch.stack([(x.float() - y.float()).norm() / y.float().norm() for x, y in pairs]).max()
    )


def layers_in_pytorch(call: Callable[[], Any]) -> set[str]:
    """The convolutions, products and attentions that PyTorch runs during the call."""
    with torch.profiler.profile(
        activities=[torch.profiler.ProfilerActivity.CPU], acc_events=True
    ) as profile:
        call()
    names = {event.name for event in profile.events()}
    return set(
        filter(re.compile("aten::.*(conv|mm$|matmul|linear$|attention|encoder)").match, names)
    )
