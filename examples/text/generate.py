"""Generates text with a Hugging Face decoder, whose cache stays on the device.

  pip install torch transformers onnxscript
  python generate.py "What is a GPU kernel?"
  python generate.py "What is a GPU kernel?" --device cuda --precision fp16 --tune

The first run downloads the model and exports it into --folder, which takes a minute or two.
"""

import argparse
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import hone
import torch
import transformers

MOST_NEW_AT_ONCE = 16  # A longer prompt goes in pieces.
MOST_PAST = 1023


def head_shape(config: Any) -> tuple[int, int]:
    """How many heads of keys a layer has, and their size."""
    heads = config.num_attention_heads
    size = getattr(config, "head_dim", None) or config.hidden_size // heads
    return getattr(config, "num_key_value_heads", heads), size


def export(model: Any, path: Path) -> None:
    """With past keys and values as inputs, and the last token's logits."""

    def forward(_: Any, ids: Any, pasts: list[Any]) -> tuple[Any, ...]:
        cache = transformers.DynamicCache()
        for layer in range(len(pasts) // 2):
            cache.update(pasts[2 * layer], pasts[2 * layer + 1], layer)
        logits = model(ids, past_key_values=cache, use_cache=True, logits_to_keep=1).logits
        return logits, *(each for layer in cache.layers for each in (layer.keys, layer.values))

    step = type("Step", (torch.nn.Module,), {"forward": forward})()
    step.model = model
    layers = range(model.config.num_hidden_layers)
    names = [f"{layer}.{part}" for layer in layers for part in ("key", "value")]
    heads, size = head_shape(model.config)
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        step.eval(),
        (torch.ones(1, 3, dtype=torch.long), [torch.zeros(1, heads, 5, size) for _ in names]),
        path,
        input_names=["ids", *(f"past.{name}" for name in names)],
        output_names=["logits", *(f"present.{name}" for name in names)],
        dynamic_shapes=({1: "tokens"}, [{2: "past"}] * len(names)),
        verbose=False,
    )


def input_ranges(config: Any) -> dict[str, str]:
    """A past whose range starts at 0 becomes a cache, and the other pasts follow it."""
    heads, size = head_shape(config)
    past = min(MOST_PAST, config.max_position_embeddings - MOST_NEW_AT_ONCE)
    return {"ids": f"1x1..{MOST_NEW_AT_ONCE}", "past.0.key": f"1x{heads}x0..{past}x{size}"}


def greedy_tokens(engine: hone.Engine, prompt: Sequence[int], count: int) -> Iterator[int]:
    device = "cpu" if engine.gpu is None else f"cuda:{engine.gpu}"
    engine.rewind()
    fresh = torch.tensor([prompt], device=device)
    for _ in range(count):
        for piece in fresh.split(MOST_NEW_AT_ONCE, dim=1):
            logits = engine.run({"ids": piece.contiguous()})["logits"]
        fresh = logits.argmax(-1)
        yield int(fresh)


def prompt_tokens(tokenizer: Any, text: str) -> list[int]:
    if tokenizer.chat_template:
        chat = [{"role": "user", "content": text}]
        text = tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
    return list(tokenizer(text, add_special_tokens=False).input_ids)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("prompt")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--folder", type=Path, default=Path("exports"))
    parser.add_argument("--tokens", type=int, default=64)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", default="fp32")
    parser.add_argument("--tune", action="store_true", help="first, with tunectl from the PATH")
    parser.add_argument("--check", action="store_true", help="compare with PyTorch's tokens")
    options = parser.parse_args()

    tokenizer = transformers.AutoTokenizer.from_pretrained(options.model)
    model = transformers.AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    path = options.folder / f"{Path(options.model).name}.onnx"
    if not path.exists():
        export(model, path)
    ranges = input_ranges(model.config)
    if options.tune:
        flags = [f"--input={name}={shape}" for name, shape in ranges.items()]
        flags += ["--device", options.device, "--precision", options.precision]
        subprocess.run(["tunectl", "submit", path, *flags], check=True)
    engine = hone.Engine(path, inputs=ranges, device=options.device, precision=options.precision)

    prompt, tokens = prompt_tokens(tokenizer, options.prompt), []
    for token in greedy_tokens(engine, prompt, options.tokens):
        tokens.append(token)
        if token == tokenizer.eos_token_id:
            break
    print(tokenizer.decode(tokens, skip_special_tokens=True))
    if options.check:
        theirs = model.generate(torch.tensor([prompt]), max_new_tokens=len(tokens), do_sample=False)
        if theirs[0, len(prompt) :].tolist() != tokens:
            raise SystemExit(f"PyTorch gives: {tokenizer.decode(theirs[0, len(prompt) :])}")
        print(f"All {len(tokens)} tokens are PyTorch's")


if __name__ == "__main__":
    main()
