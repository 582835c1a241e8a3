"""Seeded random graphs, against ONNX Runtime and ONNX's reference evaluator."""

from differential.makers import MAKERS
from differential.trials import attention_graph, norm_graph, run_graphs
from support import BIN, EngineTest

GRAPHS = 600


class RandomGraphs(EngineTest):
    def test_every_operator_is_right_in_random_graphs(self):
        tally = run_graphs(BIN / "tunectl", range(GRAPHS), self.device, jobs=2)
        self.assertEqual(tally.wrong, {})
        self.assertGreaterEqual(tally.right, 0.95 * GRAPHS, tally.refusals)
        self.assertEqual(set(MAKERS) - set(tally.operators), set())

    def test_attention_is_right_however_it_is_spelled(self):
        graphs = 100
        tally = run_graphs(BIN / "tunectl", range(graphs), self.device, 2, attention_graph)
        self.assertEqual((tally.wrong, tally.right), ({}, graphs))
        self.assertGreater(tally.layers["attention"], graphs / 2)

    def test_norms_and_gates_are_right_however_they_are_spelled(self):
        graphs = 100
        tally = run_graphs(BIN / "tunectl", range(graphs), self.device, 2, norm_graph)
        self.assertEqual((tally.wrong, tally.right), ({}, graphs))
        self.assertLessEqual({"layer_norm", "rms_norm", "group_norm", "softmax"}, set(tally.layers))
