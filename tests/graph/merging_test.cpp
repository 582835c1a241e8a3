#include "tests/graph/models.h"
#include "tests/support/catch.h"

namespace hone::test {
namespace {

TaskList products_of(const std::string& nodes, const ImportOptions& options = {}) {
  return import_tasks(onnx_model("float[5,8] x, float[8,16] u, float[8,16] w, float[16] bias, "
                                 "float[16,4] next, float[8,3] odd",
                                 "a = MatMul(x, u) b = MatMul(x, w) " + nodes),
                      options);
}

}  // namespace

TEST_CASE("products of one input are one layer, with a part for each") {
  const TaskList list = products_of("c = Add(b, bias) y = Max(a, c)");
  CHECK(workloads_of(list) == Texts{"dense m=5 n=32 k=8 epilogue=bias"});
  const TaskNode& node = list.tasks[0].nodes.at(0);
  CHECK(node.absorbs == Texts{"b", "c"});
  REQUIRE(node.parts.size() == 2);
  CHECK(node.parts[0].bias.empty());
  CHECK(node.parts[1].bias == Fold{{FoldOp::kAdd, "bias"}});
  CHECK(node.parts[1].output == BoundTensor{"c", "mn", "", "", "a", 16});
}

TEST_CASE("a gate and the product that it multiplies are one layer, in either order") {
  const TaskList list = products_of("c = Add(a, bias) s = Sigmoid(b) g = Mul(b, s) y = Mul(c, g)");
  CHECK(workloads_of(list) == Texts{"dense m=5 n=32 k=8 epilogue=bias+silu+gate"});
  const TaskNode& node = list.tasks[0].nodes.at(0);
  CHECK((node.output.tensor == "y" && node.parts.at(0).weights.tensor == "w"));
  CHECK(node.parts.at(1).bias == Fold{{FoldOp::kAdd, "bias"}});
}

TEST_CASE("a gate whose partner others read leaves its activation to the kernel that multiplies") {
  const TaskList list = products_of("s = Sigmoid(a) g = Mul(a, s) p = Mul(g, b) y = Max(p, b)");
  CHECK(workloads_of(list) == Texts{"dense m=5 n=32 k=8"});
  CHECK(list.tasks[0].nodes.at(0).absorbs == Texts{"b"});
}

TEST_CASE("products stay apart where merging would cost a copy, an activation or a precision") {
  const auto calls = [](const TaskList& list) {
    size_t count = 0;
    for (const Task& task : list.tasks) count += task.nodes.size();
    return count;
  };
  CHECK(calls(products_of("n = Neg(a) y = MatMul(b, next)")) == 3);
  CHECK(calls(products_of("r = Relu(a) y = Max(r, b)")) == 2);
  CHECK(calls(products_of("y = Max(a, b)", {.precision_for = {{"b", Precision::kFp16}}})) == 2);
  CHECK(calls(products_of("c = MatMul(x, odd) y = Concat<axis = 1>(a, b, c)")) == 2);
}

}  // namespace hone::test
