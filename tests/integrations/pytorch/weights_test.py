"""Weights are borrowed, unless they are frozen."""

import copy
import itertools
import unittest

import hone
import torch
from support import DEVICE, BackendCase, random
from torch import nn


def network():
    layers = nn.Conv2d(4, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(32, 8)
    return nn.Sequential(*layers, nn.LayerNorm(8)).to(DEVICE).eval()


class Weights(BackendCase):
    def test_every_kind_of_change_is_seen_at_the_next_call(self):
        model, x = network(), random(2, 4, 4, 4)
        compiled = self.compile(model)
        seen = [compiled(x)]

        def assert_seen():
            self.assert_taken(compiled, model, x)
            self.assertFalse(torch.allclose(compiled(x), seen[-1], atol=1e-3))
            seen.append(compiled(x))

        for tensor in model.state_dict().values():
            if tensor.is_floating_point():
                tensor.data += torch.rand_like(tensor)
                assert_seen()
        model.load_state_dict(network().state_dict())
        assert_seen()
        model.load_state_dict(network().state_dict(), assign=True)
        assert_seen()
        model[4].weight.data = random(8 * 32 + 1)[1:].view(8, 32)  # It is not aligned.
        assert_seen()

    def test_modules_that_share_compiled_code_each_use_their_own(self):
        models, x = [nn.Linear(8, 8, device=DEVICE) for _ in range(2)], random(3, 8)
        for freezing in (False, True):
            compiled = self.compile(lambda model, x: model(x), freezing=freezing)
            for model in 2 * models:
                self.assert_taken(compiled, lambda model, x: model(x), model, x)

    def test_weights_may_move_more_often_than_recordings_are_kept(self):
        model, x = nn.Linear(8, 8, device=DEVICE), random(3, 8)
        compiled, matrices = self.compile(model), random(300, 8, 8)
        for matrix in (*matrices, *matrices[:3]):
            model.weight.data = matrix
            self.assert_same(compiled(x), model(x))

    def test_frozen_weights_are_copied_once_but_a_buffer_that_the_graph_changes_is_not(self):
        class Counting(nn.Linear):
            def forward(self, x):
                self.calls += 1
                return super().forward(x) * self.calls

        model, x = Counting(8, 8, device=DEVICE), random(3, 8)
        model.register_buffer("calls", torch.zeros(1, device=DEVICE))
        compiled, original = self.compile(model, freezing=True), copy.deepcopy(model)
        for _ in range(3):
            self.assert_same(compiled(x), original(x))
            model.weight.data += 1

    def test_state_that_is_changed_outside_the_graph_is_not_frozen(self):
        changes = (
            lambda model: model.state.add_(1),
            lambda model: setattr(model, "state", model.state + 1),
        )
        for change, mode in itertools.product(changes, (torch.no_grad, torch.inference_mode)):
            torch.compiler.reset()
            self.said.clear()
            model, x = nn.Linear(8, 8, device=DEVICE), random(3, 8)
            compiled = self.compile(lambda model, x: model(x) * model.state, freezing=True)
            with mode():
                model.register_buffer("state", random(8))
                for _ in range(3):
                    self.assert_same(compiled(model, x), model(x) * model.state)
                    change(model)
            (line,) = self.said
            self.assertIn("not frozen", line)

    def test_an_input_with_a_static_address_is_not_frozen(self):
        compiled, x = self.compile(lambda x, y: x * y, freezing=True), random(8)
        torch._dynamo.mark_static_address(x)
        for y in random(2, 8):
            self.assert_same(compiled(x.add_(1), y), x * y)

    def test_a_borrowed_weight_that_pytorch_does_not_guard_must_keep_its_layout(self):
        self.enterContext(torch._inductor.config.patch(freezing=True))
        model, x = nn.Linear(8, 8, device=DEVICE), random(3, 8)
        compiled = self.compile(model, freezing=False)
        self.assert_taken(compiled, model, x)
        model.weight.data = model.weight.data.t()
        with self.assertRaisesRegex(hone.HoneError, "strides"):
            compiled(x)

    def test_weights_may_be_channels_last_and_computed_from_others(self):
        model = network().to(memory_format=torch.channels_last)
        nn.utils.parametrizations.weight_norm(model[4])
        compiled, x = self.compile(model), random(2, 4, 4, 4)
        self.assert_taken(compiled, model, x)
        model[4].parametrizations.weight.original0.data += random(8, 1)
        self.assert_taken(compiled, model, x)

    def test_weights_may_be_a_product_of_others(self):
        def adapted(model, x):
            return nn.functional.linear(x, model[0].weight + model[1].weight @ model[2].weight)

        model = nn.Sequential(nn.Linear(8, 8), nn.Linear(2, 8), nn.Linear(8, 2)).to(DEVICE)
        compiled, x = self.compile(adapted), random(3, 8)
        self.assert_taken(compiled, adapted, model, x)
        model[1].weight.data += 1
        self.assert_taken(compiled, adapted, model, x)

    def test_layers_with_more_weights_than_one_stage_holds_are_each_given_their_own(self):
        layers = [nn.Linear(4096, 4096, device=DEVICE) for _ in range(2)]
        model, x = nn.Sequential(*3 * layers), random(1, 4096)
        compiled = self.compile(model)
        for _ in range(2):
            self.assert_same(compiled(x), model(x), 1e-5)
            layers[1].weight.data.neg_()

    @unittest.skipUnless(DEVICE == "cuda", "there is no GPU")
    def test_a_write_just_ahead_is_seen_on_any_stream_and_in_a_captured_graph(self):
        model = nn.Sequential(*(nn.Linear(1024, 1024) for _ in range(4))).half().cuda()
        compiled, x = self.compile(model), random(16, 1024).half()

        def step():
            for parameter in reversed(list(model.parameters())):
                parameter.data.neg_()
            return compiled(x), model(x)

        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            pairs = [step() for _ in range(100)]
        torch.cuda.synchronize()
        with torch.cuda.graph(graph):
            captured = step()
        for _ in range(100):
            graph.replay()
            pairs.append([each.clone() for each in captured])
        for results, expected in pairs:
            self.assert_same(results, expected, 5e-3)
