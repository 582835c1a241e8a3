"""A decoder's step in fp16: Hone against torch.compile's reduce-overhead mode with a static cache.

  engine_decoding.py --tunectl bin/tunectl [--layers 30] [-- --trials 20]

The model has SmolLM2-135M's sizes and seeded weights. A step is a pass on one token and the choice
of the next, from Python, after a prompt of 16 tokens in a cache of 1,024. PyTorch compiles while
Hone exports and tunes; it uses the GPU only afterwards. What follows `--` goes to `tunectl submit`.
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from engine_cases import has_gpu, relative_error
from programs import ROOT

sys.path.append(str(ROOT / "examples/text"))

TARGET = 1.5
PROMPT, STEPS, ROUNDS, CACHE = 16, 128, 5, 1024
MOST_ERROR = 1e-2


def seeded_model(layers: int) -> Any:
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=49152,
        hidden_size=576,
        intermediate_size=1536,
        num_hidden_layers=layers,
        num_attention_heads=9,
        num_key_value_heads=3,
        max_position_embeddings=8192,
        tie_word_embeddings=True,
    )
    return transformers.LlamaForCausalLM(config).eval()


def prompt() -> Any:
    import torch

    return torch.arange(100, 100 + PROMPT, device="cuda")[None]


def step_us(start: Callable[[], Any], step: Callable[[Any], Any]) -> float:
    """The median over some texts, after one that warms up."""
    import torch

    times = []
    for _ in range(1 + ROUNDS):
        token = start()
        torch.cuda.synchronize()
        began = time.perf_counter()
        for _ in range(STEPS):
            token = step(token)
        torch.cuda.synchronize()
        times.append((time.perf_counter() - began) / STEPS * 1e6)
    return statistics.median(times[1:])


def time_pytorch(layers: int, gpu: Any, compiled: Any) -> float:
    import torch
    import transformers

    model = seeded_model(layers).to("cuda", torch.float16)
    cache = transformers.StaticCache(config=model.config, max_cache_len=CACHE)
    position = torch.zeros(1, 1, dtype=torch.long, device="cuda")

    def choose(token: Any, place: Any) -> Any:
        return model(token, position_ids=place, past_key_values=cache).logits.argmax(-1)

    next_token = torch.compile(choose, mode="reduce-overhead", fullgraph=True)

    def start() -> Any:
        cache.reset()
        position.fill_(PROMPT - 1)
        return model(prompt(), past_key_values=cache, logits_to_keep=1).logits.argmax(-1)

    def step(token: Any) -> Any:
        return next_token(token, position.add_(1)).clone()

    with torch.no_grad():
        try:
            step(step(step(start())))
        finally:
            compiled.set()
        with gpu:
            return step_us(start, step)


def time_hone(
    model: Any, path: Path, ranges: dict[str, str], database: Path
) -> tuple[float, float]:
    """A step's time, and the error of the logits after the prompt and 32 steps."""
    import hone
    import torch

    engine = hone.Engine(path, inputs=ranges, device="cuda", precision="fp16", database=database)
    logits = {"logits": torch.empty(1, 1, model.config.vocab_size, device="cuda")}

    def step(tokens: Any) -> Any:
        engine.run({"ids": tokens}, logits, wait=False)
        return logits["logits"].argmax(-1)

    def start() -> Any:
        engine.rewind()
        return step(prompt())

    taken = step_us(start, step)
    print(
        f"Hone: {engine.buckets} buckets, {engine.fallback_layers} layers on a fallback; ", end=""
    )
    print(f"a pass alone takes {engine.latency_us():.0f} us")
    start()
    text = torch.arange(200, 232, device="cuda")[None]
    for token in text.split(1, dim=1):
        step(token.contiguous())
    with torch.no_grad():
        expected = model(torch.cat([prompt(), text], 1).cpu(), logits_to_keep=1).logits.numpy()
    return taken, relative_error(logits["logits"].cpu().numpy(), expected)


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--tunectl", default="tunectl")
    parser.add_argument("--folder", type=Path, default=Path("decoding"))
    parser.add_argument("--layers", type=int, default=30)
    parser.add_argument("flags", nargs="*")
    options = parser.parse_args()
    if not has_gpu(options.tunectl):
        print("SKIPPED: this needs a GPU")
        return 0
    from generate import export, input_ranges

    processes = get_context("spawn")
    with processes.Manager() as manager, ProcessPoolExecutor(1, processes) as pool:
        gpu, compiled = manager.Lock(), manager.Event()
        with gpu:
            theirs = pool.submit(time_pytorch, options.layers, gpu, compiled)
            theirs.add_done_callback(lambda _: compiled.set())
            model, path = seeded_model(options.layers), options.folder / "decoder.onnx"
            export(model, path)
            ranges, database = input_ranges(model.config), options.folder / "decoding.db"
            words = [options.tunectl, "submit", path, "--db", database, "--device", "cuda"]
            words += [f"--input={name}={shape}" for name, shape in ranges.items()]
            subprocess.run([*words, "--precision", "fp16", *options.flags], check=True)
            compiled.wait()
            ours, error = time_hone(model, path, ranges, database)
            print(f"Hone: {ours:.0f} us a step; error against fp32 {error:.1e}", flush=True)
        ratio = theirs.result() / ours
    print(f"PyTorch: {theirs.result():.0f} us a step; speed-up {ratio:.2f}, target {TARGET}")
    return int(ratio < TARGET or error > MOST_ERROR)


if __name__ == "__main__":
    sys.exit(main())
