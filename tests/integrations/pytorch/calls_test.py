"""What a caller of a compiled function may count on."""

import unittest
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import hone
import torch
from hone.torch.graph import Graph
from support import DEVICE, BackendCase, integers, random
from torch import nn
from torch_models import bert, blocks, layers_in_pytorch


class Calls(BackendCase):
    def setUp(self):
        super().setUp()
        self.linear = nn.Linear(8, 8, device=DEVICE)

    def test_outputs_stay_as_they_are_through_later_calls_on_any_thread(self):
        compiled, inputs = self.compile(self.linear), random(40, 3, 8)
        first = compiled(inputs[0])
        with ThreadPoolExecutor(4) as pool:
            others = list(pool.map(torch.no_grad()(lambda x: compiled(x)), inputs[1:]))
        self.assert_same(torch.stack([first, *others]), self.linear(inputs))

    def test_inputs_may_have_any_strides_and_outputs_have_eager_pytorchs(self):
        def apply(turned, gapped, repeated, shifted):
            return turned * 2, (turned + gapped + repeated + shifted).t()[1:], gapped[1]

        inputs = random(8, 4).t(), random(4, 16)[:, ::2], random(8).expand(4, 8)
        inputs += (random(33)[1:].view(4, 8),)
        compiled = self.compile(apply)
        self.assert_taken(compiled, apply, *inputs)
        results = compiled(*inputs)
        self.assertEqual([x.stride() for x in results], [x.stride() for x in apply(*inputs)])
        self.assertEqual(results[2].data_ptr(), inputs[1][1].data_ptr())

    def test_tensors_may_be_empty_or_scalars(self):
        def apply(x, empty, scalar):
            return self.linear(empty) + 1, torch.cat([empty, x]) * scalar, scalar.exp()

        self.check(apply, random(3, 8), random(0, 8), random())

    def test_an_input_that_the_graph_changes_is_changed(self):
        def apply(x, cache):
            cache[1] = self.linear(x.relu_())
            return cache.sum(0)

        inputs = random(3, 8), random(2, 3, 8)
        twins = [each.clone() for each in inputs]
        self.assert_same(self.compile(apply)(*inputs), apply(*twins))
        self.assert_same(inputs, twins)
        self.assertEqual(self.said, [])

    def test_autocast_gives_its_types_and_sees_new_weights(self):
        model = nn.Sequential(
            nn.Conv2d(4, 8, 3), nn.BatchNorm2d(8), nn.Linear(4, 8), nn.LayerNorm(8)
        )
        compiled, x = self.compile(model.to(DEVICE).eval()), random(2, 4, 6, 6)
        for _ in range(2):
            with torch.autocast(DEVICE, torch.bfloat16):
                self.assert_taken(compiled, model, x, tolerance=6e-2)
            model[0].weight.data.neg_()

    def test_what_hone_cannot_take_runs_in_pytorch_and_one_line_says_why(self):
        volume = nn.Conv3d(1, 1, 1, device=DEVICE)

        def apply(x):
            x = self.linear(self.linear(x).sort().values) + torch.rand_like(x)
            return self.linear(x.double().exp().float()), volume(x[None, None, None] + 1)

        compiled, x = self.compile(apply), random(3, 8)
        results = []
        for function in (compiled, apply):
            torch.manual_seed(1)
            results.append(function(x))
        self.assert_same(*results)
        (line,) = self.said
        for part in ("1 of aten.sort (Hone has no such", "float64", "3-D convolution"):
            self.assertIn(part, line)
        self.assertNotIn("aten::addmm", layers_in_pytorch(lambda: compiled(x)))

    def test_a_number_that_is_too_large_is_left_to_pytorch(self):
        def apply(x, n):
            return x + 2**63, n // 300

        inputs = random(3), integers(99, 3).to(torch.int8)
        self.assert_same(self.compile(apply)(*inputs), apply(*inputs))

    def test_a_tensor_of_too_many_axes_keeps_no_other_from_the_engine(self):
        def apply(x):
            return self.linear(x), x.view(*[1] * 7, 3, 8) + 1

        compiled, x = self.compile(apply), random(3, 8)
        self.assert_same(compiled(x), apply(x))
        self.assertNotIn("aten::addmm", layers_in_pytorch(lambda: compiled(x)))

    def test_strides_reach_the_gaps_of_a_tensor_that_is_written_in_part(self):
        def apply(x):
            return x[:, ::2].slice_scatter(-x[:1, :4], 0, 0, 1).as_strided((2, 2), (1, 3)) + 1

        x = random(3, 8)
        self.assert_same(self.compile(apply)(x), apply(x))

    def test_a_graph_that_cannot_be_traced_without_its_data_stays_in_pytorch(self):
        x, row = random(3, 8), integers(3)
        self.assert_same(self.compile(lambda x, row: x[row] + 1)(x, row), x[row] + 1)

    def test_a_graph_that_needs_gradients_stays_in_pytorch(self):
        x = random(3, 8)
        with torch.enable_grad():
            self.compile(self.linear)(x).sum().backward()
        self.assert_same(self.linear.weight.grad, x.sum(0).expand(8, 8))
        (line,) = self.said
        self.assertIn("needs gradients", line)

    @unittest.skipIf(DEVICE == "cuda", "a failed assertion ends a process's use of CUDA")
    def test_an_index_out_of_range_fails_that_call_alone(self):
        table = nn.Embedding(5, 8)
        compiled = self.compile(table)
        for wrong in (5, -1):
            with self.assertRaisesRegex(RuntimeError, "index is out of range"):
                compiled(torch.tensor([1, wrong]))
        self.assert_taken(compiled, table, torch.tensor([0, 4]))

    def test_wrong_options_are_refused_by_name(self):
        cases = (
            {"tuning": True},
            {"precision": "fp8"},
            {"freezing": "false"},
            {"database": self.database.with_name("absent")},
        )
        messages = "no option tuning", "fp8", "True or False", "absent"
        for options, message in zip(cases, messages, strict=True):
            with self.assertRaisesRegex(Exception, message):
                self.compile(self.linear, **options)(random(3, 8))

    def test_an_engine_refuses_a_tensor_with_no_name_or_whose_values_are_not_in_memory(self):
        graph, x = Graph(), random(3)
        graph.add_input("x", x.dtype, x.shape)
        graph.add_output("y", "x")
        engine = hone.Engine(graph.to_bytes(), device=DEVICE, database=self.database)
        for arguments in ((x,), ([x],), ({"x": x}, x)):
            with self.assertRaisesRegex(hone.BadInputError, r"by name.*\['x'\]"):
                engine.run(*arguments)
        for lazy, why in (
            (torch._neg_view(x), "negated"),
            (torch._efficientzerotensor(3, device=DEVICE), "no memory"),
        ):
            with self.assertRaisesRegex(hone.BadInputError, why):
                engine.run({"x": lazy})

    def test_tuning_stores_what_is_missing_and_only_that(self):
        self.database.unlink()
        x = random(3, 8)
        with mock.patch("hone.tune", wraps=hone.tune) as tune:
            for freezing in (False, True):
                compiled = self.compile(self.linear, tune=True, trials=1, freezing=freezing)
                self.assert_taken(compiled, self.linear, x)
        self.assertEqual(tune.call_count, 1)
        self.assertTrue(
            hone.Client(database=self.database).query("dense m=3 n=8 k=8 epilogue=bias")
        )


class SymbolicSizes(BackendCase):
    def setUp(self):
        super().setUp()
        from hone.torch import calls

        self.build = self.enterContext(
            mock.patch.object(calls, "build_engine", wraps=calls.build_engine)
        )

    def test_one_engine_serves_a_range_of_batches_and_lengths(self):
        with torch.device(DEVICE):
            model, _ = bert(12, **blocks(1, 32, 2, 32), vocab_size=99)
        compiled = self.compile(model.eval(), dynamic=True)
        for batch, tokens in ((3, 11), (2, 16), (8, 9)):
            mask = (integers(4, batch, tokens) > 0).long()
            self.assert_taken(compiled, model, integers(99, batch, tokens), mask)
        self.assertEqual(self.build.call_count, 1)

    def test_a_modules_floats_are_constants_and_a_float_argument_may_change(self):
        module, x = nn.Module(), random(3, 8)
        module.epsilon = 0.5

        def apply(x, factor):
            return (x + module.epsilon) * factor

        compiled = self.compile(apply, dynamic=True)
        self.assert_taken(compiled, apply, x, x)
        module.epsilon = 2.5
        self.assert_taken(compiled, apply, x, x)
        for factor in range(12):
            self.assert_same(compiled(x, factor + 0.5), apply(x, factor + 0.5))
        self.assertEqual(self.build.call_count, 3)

    def test_a_second_size_is_traced_as_a_symbol_and_each_doubling_gets_an_engine(self):
        def apply(x):
            return (x.flatten() + torch.arange(x.numel(), device=x.device)).mean() / x.shape[0]

        compiled = self.compile(apply, dynamic=None)
        for rows in (4, 5, 2, 8, 9, 16):
            self.assert_taken(compiled, apply, random(rows, 3))
        self.assertEqual(self.build.call_count, 3)

    def test_one_engine_serves_a_square_mask_beside_a_batch_of_the_same_range(self):
        compiled = self.compile(lambda x, mask: x @ mask, dynamic=True)
        for batch, tokens in ((3, 5), (6, 4)):
            self.assert_taken(compiled, torch.matmul, random(batch, tokens), random(tokens, tokens))
        self.assertEqual(self.build.call_count, 1)

    def test_a_view_that_is_yet_to_be_negated_is_read_with_its_sign(self):
        compiled, x = self.compile(lambda x: x + 1), random(3, 8)
        for each in (x, torch._neg_view(x)):
            self.assert_same(compiled(each), each + 1)

    def test_a_size_that_a_rule_needs_is_fixed_and_the_others_still_vary(self):
        def apply(q):
            return nn.functional.scaled_dot_product_attention(q, q, q)

        compiled = self.compile(apply, dynamic=True)
        for tokens, head_size in ((5, 6), (7, 6), (4, 3)):
            self.assert_taken(compiled, apply, random(1, 1, tokens, head_size))
        self.assertEqual(self.build.call_count, 2)

    def test_a_size_that_is_marked_as_unknown_is_left_to_pytorch(self):
        compiled = self.compile(lambda x: (2 * x).sum(0), dynamic=None)
        for x in (random(5, 3), random(0, 3)):
            torch._dynamo.decorators.mark_unbacked(x, 0)
            self.assert_same(compiled(x), 2 * x.sum(0))

    def test_a_quotient_of_sizes_is_rounded_down(self):
        def apply(x):
            return x + x.shape[0] // -2

        x = random(5)
        self.assert_same(self.compile(apply, dynamic=True)(x), apply(x))

    def test_sizes_that_no_range_can_take_get_engines_of_their_own_and_then_pytorch(self):
        def apply(x, count):
            return x[:count] * count

        compiled, x = self.compile(apply, dynamic=True), random(8, 3)
        with mock.patch("hone.torch.calls._MOST_ENGINES", 2):
            for count in (2, 3, 4, 5):
                self.assert_same(compiled(x, count), apply(x, count))
        self.assertEqual(self.build.call_count, 2)
        self.assertEqual(sum("PyTorch runs" in line for line in self.said), 1)
