#include "tests/graph/models.h"
#include "tests/support/catch.h"

namespace hone::test {
namespace {

const ImportOptions kInHalves{.precision = Precision::kFp16};

TaskList rows_model(const std::string& nodes, const ImportOptions& options = {}) {
  return import_tasks(
      onnx_model(
          "float[5,8] x, float[5,8] z, float[8,8] u, float[8,8] w, float[8] gain, float[8] shift",
          "k = Max(x, z) " + nodes + " o = MatMul(n, w) y = Min(o, k)"),
      options);
}

}  // namespace

TEST_CASE("a norm is a task, which takes in its parameters, an activation and a residual") {
  const TaskList list =
      rows_model("s = Add(x, k) l = LayerNormalization(s, gain, shift) n = Relu(l)");
  CHECK(workloads_of(list).at(0) ==
        "layer_norm rows=5 columns=8 residual=added epilogue=scale+bias+relu");
  const TaskNode& node = list.tasks[0].nodes.at(0);
  CHECK(node.absorbs == Texts{"s", "n"});
  CHECK((node.input.tensor == "x" && node.residual.tensor == "k" && node.output.tensor == "n"));
  CHECK(node.scale == Fold{{FoldOp::kMultiply, "gain"}});
  CHECK(node.bias == Fold{{FoldOp::kAdd, "shift"}});
}

TEST_CASE("a norm stores its residual's sum if another node reads that") {
  const TaskList list = rows_model("s = Add(x, k) p = Softmax(s) n = Max(p, s)");
  CHECK(workloads_of(list).at(0) == "softmax rows=5 columns=8 residual=kept");
  CHECK(list.tasks[0].nodes.at(0).sum.tensor == "s");
}

TEST_CASE("a norm's tensors are 16-bit only where a layer has them so") {
  CHECK(workloads_of(rows_model("a = MatMul(x, u) n = Softmax(a)", kInHalves)).at(1) ==
        "softmax rows=5 columns=8 precision=fp16");
  CHECK(
      workloads_of(rows_model("a = MatMul(x, u) m = Min(a, z) n = Softmax(m)", kInHalves)).at(1) ==
      "softmax rows=5 columns=8 output_type=f16");
}

TEST_CASE("a norm's result is not rounded for a layer if another node reads it too") {
  CHECK(workloads_of(rows_model("n = Softmax(k) l = Log(n)", kInHalves)).at(0) ==
        "softmax rows=5 columns=8");
}

TEST_CASE("a norm that is spelled out is one task, which leaves the nodes that others need") {
  const std::string nodes =
      number("small", "0.5") +
      "q = Mul(x, x) m = ReduceMean<axes = [1]>(q) e = Add(m, small) r = Sqrt(e) d = Div(x, r) ";
  const TaskList list = rows_model(nodes + "n = Mul(gain, d)");
  CHECK(workloads_of(list).at(0) == "rms_norm rows=5 columns=8 epsilon=0.5 epilogue=scale");
  CHECK(list.tasks[0].nodes.at(0).absorbs == Texts{"q", "m", "e", "r", "n"});
  CHECK(rows_model(nodes + "n = Max(d, e)").tasks[0].nodes.at(0).absorbs == Texts{"r"});
}

TEST_CASE("PyTorch's group norm is one task, in the layout of the convolutions") {
  const TaskList list = import_tasks(
      onnx_model(
          "float[1,8,3,5] x, float[8,8,1,1] u, float[8,8,1,1] w, float[8,1,1] gain",
          integers("grouped", {1, 2, -1}) + integers("whole", {1, 8, 3, 5}) +
              "ones = Constant<value = float[2] {1, 1}>() zeros = Constant<value = float[2] {0, "
              "0}>() "
              "c = Conv(x, u) g = Reshape(c, grouped) i = InstanceNormalization(g, ones, zeros) "
              "b = Reshape(i, whole) n = Mul(b, gain) y = Conv(n, w)"),
      {});
  CHECK(workloads_of(list).at(1) == "group_norm pixels=15 c=8 groups=2 epilogue=scale");
  CHECK(list.conversions.size() == 2);
}

TEST_CASE("a norm that no workload describes is skipped with the reason") {
  const TaskList list = rows_model("n = Softmax<axis = 0>(x)");
  REQUIRE(list.skipped.size() == 1);
  CHECK_THAT(list.skipped[0].reason, contains("its axis is not the last"));
}

}  // namespace hone::test
