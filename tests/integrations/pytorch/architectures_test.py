"""Small sizes of the benchmark's ten models match eager PyTorch, with nothing left to it."""

from unittest import mock

import networks
import torch
from support import DEVICE, BackendCase
from torch_models import UNet, bert, blocks, llama, vit, whisper_encoder, with_statistics

DTYPE, TOLERANCE = (torch.float16, 3e-2) if DEVICE == "cuda" else (torch.float32, 1e-4)


class Architectures(BackendCase):
    def check_model(self, make, tuned=("attention", "dense", "layer_norm"), **options):
        """The engine must have a layer of each `tuned` kind."""
        tune = self.enterContext(mock.patch("hone.tune"))
        with torch.device(DEVICE):
            module, named = make()
        inputs = [x.to(DTYPE) if x.is_floating_point() else x for x in named.values()]
        compiled = self.compile(module.to(DTYPE).eval(), tune=True, **options)
        self.assert_taken(compiled, module, *inputs, tolerance=TOLERANCE)
        kinds = {line.split()[0] for line in tune.call_args.args[0].decode().splitlines()}
        self.assertLessEqual(set(tuned), kinds)
        return module, lambda: compiled(*inputs)

    def check_network(self, make, **options):
        self.check_model(lambda: with_statistics(make(), 32), ["conv2d"], **options)

    def test_a_resnet_runs_on_borrowed_and_on_frozen_weights(self):
        self.check_network(networks.resnet)
        self.check_network(networks.resnet, freezing=True)

    def test_a_mobilenet_runs(self):
        self.check_network(networks.mobilenet)

    def test_a_regnet_runs(self):
        self.check_network(networks.regnet)

    def test_a_deeplab_runs(self):
        self.check_network(networks.DeepLab, freezing=True)

    def test_a_unet_runs(self):
        self.check_network(lambda: UNet((8, 16)))

    def test_a_vit_runs(self):
        self.check_model(lambda: vit(**blocks(2, 32, 2, 64), image_size=32))

    def test_a_bert_runs(self):
        self.check_model(lambda: bert(12, **blocks(2, 64, 1, 128), vocab_size=99))

    def test_a_minilm_runs_under_inductors_switch_for_freezing(self):
        self.enterContext(torch._inductor.config.patch(freezing=True))
        module, call = self.check_model(lambda: bert(12, **blocks(1, 64, 2, 128), vocab_size=99))
        before = call()
        module.pooler.dense.bias.data += 1
        self.assert_same(call(), before, 0)

    def test_whispers_encoder_runs(self):
        sizes = {"encoder_layers": 1, "encoder_attention_heads": 2, "encoder_ffn_dim": 64}
        self.check_model(lambda: whisper_encoder(d_model=32, max_source_positions=10, **sizes))

    def test_a_llama_runs_on_borrowed_and_on_frozen_weights(self):
        sizes = {**blocks(2, 64, 4, 96), "num_key_value_heads": 2, "vocab_size": 99}
        for freezing in (False, True):
            self.check_model(
                lambda: llama(9, **sizes), ["attention", "dense", "rms_norm"], freezing=freezing
            )
