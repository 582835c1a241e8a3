#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include "graph/onnx/strip.h"
#include "tests/graph/models.h"
#include "tests/support/catch.h"

namespace hone::test {
namespace {

const std::string kHeadInputs =
    "float[2,4,6,16] q, float[2,4,6,16] k, float[2,4,6,16] v, bool[2,1,1,6] flags, "
    "float[1,4,6,6] bias";
const std::string kScores = "kt = Transpose<perm = [0, 1, 3, 2]>(k) raw = MatMul(q, kt) " +
                            number("quarter", "0.25") + number("zero", "0.0") +
                            "s = Mul(raw, quarter) ";
const std::string kMinusInfinity = number("less", "-1.0") + "fill = Div(less, zero) ";
const std::string kLowest = number("fill", "-3.0e38");
const std::string kBelowDiagonal =
    integers("columns", {0, 1, 2, 3, 4, 5}) + integers("one", {1}) +
    "rows = Unsqueeze(columns, one) below = LessOrEqual(columns, rows) ";
const std::string kWeighing = " p = Softmax(m) y = MatMul(p, v)";
const std::string kPlainAttention = "attention batch=2 heads=4 q=6 k=6 d=16";

/// What its workload has beyond kPlainAttention, where `nodes` make "m" of the scores "s".
std::string with_scores(const std::string& nodes, const std::string& rest = kWeighing) {
  const Texts found =
      workloads_of(import_tasks(onnx_model(kHeadInputs, kScores + nodes + rest), {}));
  if (found.size() != 1) return "products";
  REQUIRE(found[0].starts_with(kPlainAttention));
  return found[0].substr(kPlainAttention.size());
}

std::string added_where(const std::string& visible) {
  return fmt::format(" b = Where({}, zero, fill) m = Add(s, b) ", visible);
}

/// Attention over so many tokens, whose mask "visible" comes from `nodes`.
std::string long_attention(int tokens, const std::string& nodes) {
  return onnx_model(fmt::format("float[1,{0},16] q, float[1,16,{0}] kt, float[1,{0},16] v", tokens),
                    "s = MatMul(q, kt)" + number("zero", "0.0") + kLowest + nodes +
                        added_where("visible") + kWeighing);
}

}  // namespace

TEST_CASE("attention is one task, which lists its nodes and binds its operands") {
  const TaskList list =
      import_tasks(onnx_model(kHeadInputs, kScores + "m = Add(bias, s)" + kWeighing), {});
  REQUIRE(list.tasks.size() == 1);
  const TaskNode& node = list.tasks[0].nodes.at(0);
  CHECK(product_names(node) == Texts{"raw", "y"});
  CHECK(node.absorbs == Texts{"kt", "s", "m", "p", "y"});
  CHECK(Texts{node.query.tensor, node.key.tensor, node.value.tensor, node.output.tensor} ==
        Texts{"q", "k", "v", "y"});
  CHECK(node.mask == std::vector<MaskStep>{{MaskOp::kAdd, "bias", 1, {2, 4, 6, 6}}});
}

TEST_CASE("the scale is the product of the graph's factors, wherever they stand") {
  CHECK(with_scores("m = Identity(s)").empty());
  CHECK(with_scores("m = Div(s, quarter)") == " scale=1");
  const std::string split = number("half", "0.5") +
                            "qs = Mul(half, q) ks = Mul(k, half) "
                            "kt = Transpose<perm = [0, 1, 3, 2]>(ks) m = MatMul(qs, kt)";
  CHECK(workloads_of(import_tasks(onnx_model(kHeadInputs, split + kWeighing), {})) ==
        Texts{kPlainAttention});
}

TEST_CASE("a mask keeps only the axes along which it may change") {
  const std::string spread = integers("all", {2, 4, 6, 6}) + "wide = Expand(flags, all) ";
  CHECK(with_scores(kLowest + spread + added_where("wide")) == " mask=padding hidden_rows=nan");
  CHECK(with_scores(kLowest + "m = Where(flags, s, fill)") == " mask=padding hidden_rows=nan");
  CHECK(with_scores("m = Sub(s, bias)") == " mask=additive hidden_rows=nan mask_strides=0,36,6");
}

TEST_CASE("a guard against NaN makes a hidden row zeros") {
  CHECK(with_scores(kMinusInfinity + added_where("flags"),
                    "p = Softmax(m) n = IsNaN(p) g = Where(n, zero, p) y = MatMul(g, v)") ==
        " mask=padding");
}

TEST_CASE("a mask is causal only if no key past the diagonal can get weight") {
  const std::string both = kBelowDiagonal + "both = And(below, flags)" + added_where("both");
  const std::string alone = kBelowDiagonal + added_where("below");
  CHECK(with_scores(kLowest + alone) == " mask=causal");
  CHECK(with_scores(kMinusInfinity + both) == " mask=causal+padding hidden_rows=nan");
  // Where padding hides a whole row, every key has the same finite mask.
  CHECK(with_scores(kLowest + both) == " mask=additive hidden_rows=nan mask_strides=36,0,6");
  CHECK(with_scores(number("fill", "-10000.0") + alone).starts_with(" mask=additive"));
  CHECK(with_scores(kLowest + kBelowDiagonal + "strictly = Less(columns, rows)" +
                    added_where("strictly"))
            .starts_with(" mask=additive"));
}

TEST_CASE("a causal mask is known by its nodes at a length where it is not evaluated") {
  const std::string compared =
      "first = Constant<value = int64 {0}>() end = Constant<value = int64 {20000}>() "
      "step = Constant<value = int64 {1}>() columns = Range(first, end, step)" +
      integers("one", {1}) +
      "rows = Unsqueeze(columns, one) apart = Sub(rows, columns) visible = GreaterOrEqual(apart, "
      "first)";
  const std::string cut = integers("size", {20000, 20000}) +
                          "ones = ConstantOfShape<value = bool[1] {1}>(size) "
                          "above = Trilu(ones, one) visible = Not(above)";
  for (const std::string& nodes : {compared, integers("one", {1}) + cut}) {
    CHECK(workloads_of(import_tasks(long_attention(20000, nodes), {})) ==
          Texts{"attention q=20000 k=20000 d=16 scale=1 mask=causal"});
  }
}

TEST_CASE("a stored causal mask is known for one after its data is dropped") {
  constexpr int kTokens = 200;
  const auto mask_of = [&](int flipped) {
    onnx::ModelProto model;
    model.ParseFromString(long_attention(kTokens, ""));
    onnx::TensorProto& mask = *model.mutable_graph()->add_initializer();
    mask.set_name("visible");
    mask.set_data_type(onnx::TensorProto::BOOL);
    for (int axis = 0; axis < 2; ++axis) mask.add_dims(kTokens);
    for (int i = 0; i < kTokens * kTokens; ++i) {
      mask.mutable_raw_data()->push_back((i % kTokens <= i / kTokens) != (i == flipped));
    }
    const std::string stripped = strip_weights(model.SerializeAsString());
    CHECK(stripped.size() < 2000);
    return workloads_of(import_tasks(stripped, {})).at(0);
  };
  CHECK_THAT(mask_of(-1), contains("mask=causal"));
  for (const int flipped : {0, 1, 7 * kTokens + 8, kTokens * kTokens - 1}) {
    CHECK_THAT(mask_of(flipped), contains("mask=additive"));
  }
}

TEST_CASE("what only looks like attention stays two products") {
  CHECK(with_scores("m = Tanh(s)") == "products");
  CHECK(with_scores("m = Mul(s, bias)") == "products");
  CHECK(with_scores("m = Sub(bias, s)") == "products");
  CHECK(with_scores("m = Where(flags, s, zero)") == "products");
  CHECK(with_scores(number("less", "-1.0") + "m = Mul(s, less)") == "products");
  CHECK(with_scores("h = Cast<to = 10>(s) m = Cast<to = 1>(h)") == "products");
  CHECK(with_scores("", "p = Softmax<axis = 2>(s) y = MatMul(p, v)") == "products");
  CHECK(with_scores("", "p = Softmax(s) y = MatMul(p, v) also = Neg(p)") == "products");
  CHECK(with_scores("", "p = Softmax(s) n = IsNaN(p) g = Where(n, quarter, p) y = MatMul(g, v)") ==
        "products");
}

TEST_CASE("products that are asked for in two precisions are not one attention") {
  const std::string model = onnx_model(kHeadInputs, kScores + "m = Identity(s)" + kWeighing);
  CHECK(import_tasks(model, {.precision_for = {{"y", Precision::kFp16}}}).tasks.size() == 3);
  CHECK(import_tasks(model, {.precision_for = {{"y", Precision::kFp32}, {"raw", Precision::kFp32}}})
            .tasks.size() == 1);
}

TEST_CASE("repeated heads and transposes become strides into the merged projection") {
  const std::string nodes =
      integers("heads", {1, 6, -1, 16}) + integers("two", {2}) +
      integers("copies", {1, 2, 3, 6, 16}) + integers("all", {1, 6, 6, 16}) +
      integers("flat", {1, 6, 96}) + R"(
      q1 = MatMul(x, wq) q2 = Reshape(q1, heads) q = Transpose<perm = [0, 2, 1, 3]>(q2)
      k1 = MatMul(x, wk) k2 = Reshape(k1, heads) k3 = Transpose<perm = [0, 2, 1, 3]>(k2)
      k4 = Unsqueeze(k3, two) k5 = Expand(k4, copies) k = Reshape(k5, all)
      v1 = MatMul(x, wv) v2 = Reshape(v1, heads) v3 = Transpose<perm = [0, 2, 1, 3]>(v2)
      v4 = Unsqueeze(v3, two) v5 = Expand(v4, copies) v = Reshape(v5, all))" +
      kScores +
      "p = Softmax(s) o = MatMul(p, v) t = Transpose<perm = [0, 2, 1, 3]>(o) y = Reshape(t, flat)";
  const TaskList list = import_tasks(
      onnx_model("float[1,6,8] x, float[8,96] wq, float[8,32] wk, float[8,32] wv", nodes), {});
  CHECK(workloads_of(list) ==
        Texts{"dense m=6 n=160 k=8",
              "attention heads=6 kv_heads=2 q=6 k=6 d=16 q_strides=0,16,160 k_strides=0,16,160 "
              "v_strides=0,16,160 output_strides=0,16,96"});
  CHECK(list.tasks.at(1).nodes.at(0).value ==
        BoundTensor{.tensor = "v1", .slice_of = "q1", .first_channel = 128});
}

}  // namespace hone::test
