#include <fmt/format.h>

#include <cmath>
#include <map>

#include "tests/graph/models.h"
#include "tests/support/builtin.h"
#include "tests/support/catch.h"

namespace hone::test {
namespace {

const std::string kConvInputs =
    "float[1,3,8,8] x, float[4,3,1,1] w, float[4] b, float[4,1,1] p, float[4,1,1] q, "
    "float[1,4,8,8] other";

/// The task of a convolution whose output is "c".
Task conv_then(const std::string& nodes, const std::string& convolution = "c = Conv(x, w) ") {
  return import_tasks(onnx_model(kConvInputs, convolution + nodes), {}).tasks.at(0);
}

std::string epilogue_of(const Task& task) {
  const std::string text = to_text(task.workload);
  const size_t start = text.find("epilogue=");
  return start == std::string::npos ? "none" : text.substr(start + 9);
}

double folded(const Fold& fold, double value, const std::map<std::string, double>& tensors) {
  for (const FoldStep& step : fold) {
    const double tensor = step.tensor.empty() ? 1 : tensors.at(step.tensor);
    if (step.op == FoldOp::kAdd) value += tensor * step.number;
    if (step.op == FoldOp::kMultiply) value *= tensor * step.number;
    if (step.op == FoldOp::kDivide) value /= tensor * step.number;
    if (step.op == FoldOp::kDivideByRoot) value /= std::sqrt(tensor + step.number);
  }
  return value;
}

const std::string kQuantisedInputs =
    "int8[1,3,8,8] x, int8[4,3,1,1] w, float[4] ws, int8[1,4,8,8] other";
const std::string kQuantisedConv =
    number("s", "0.5") +
    "z = Constant<value = int8 {3}>() least = Constant<value = int8 {-128}>() "
    "xf = DequantizeLinear(x, s, z) wf = DequantizeLinear<axis = 0>(w, ws) c = Conv(xf, wf) ";

TaskList quantised_then(const std::string& nodes, const ImportOptions& options = {}) {
  return import_tasks(onnx_model(kQuantisedInputs, kQuantisedConv + nodes), options);
}

}  // namespace

TEST_CASE("an activation is fused however it is spelled") {
  const std::string numbers = number("half", "0.5") + number("one", "1.0") + number("zero", "0.0") +
                              number("three", "3.0") + number("six", "6.0") +
                              number("tenth", "0.1");
  const std::pair<std::string, std::string> spellings[] = {
      {"y = Relu(c)", "relu"},
      {"y = Max(zero, c)", "relu"},
      {"y = Clip(c, zero)", "relu"},
      {"y = Tanh(c)", "tanh"},
      {"y = Sigmoid(c)", "sigmoid"},
      {"y = Clip(c, zero, six)", "clip:0:6"},
      {"a = Relu(c) y = Min(a, six)", "clip:0:6"},
      {"a = Mul(c, tenth) y = Max(a, c)", "leaky_relu:0.1"},
      {"y = PRelu(c, tenth)", "leaky_relu:0.1"},
      {"a = Greater(c, zero) d = Mul(c, tenth) y = Where(a, c, d)", "leaky_relu:0.1"},
      {"a = Sigmoid(c) y = Mul(c, a)", "silu"},
      {"y = HardSwish(c)", "hard_swish"},
      {"a = HardSigmoid<alpha = 0.166667>(c) y = Mul(a, c)", "hard_swish"},
      {"a = Add(c, three) d = Clip(a, zero, six) e = Mul(c, d) y = Div(e, six)", "hard_swish"},
      {"a = Softplus(c) d = Tanh(a) y = Mul(c, d)", "mish"},
      {"a = Exp(c) d = Add(a, one) e = Log(d) f = Tanh(e) y = Mul(c, f)", "mish"},
      {number("root", "1.4142135") +
           "a = Div(c, root) d = Erf(a) e = Add(d, one) f = Mul(c, e) y = Mul(f, half)",
       "gelu"},
      {number("root", "0.70710678") +
           "a = Neg(c) d = Mul(a, root) e = Erfc(d) f = Mul(c, half) y = Mul(f, e)",
       "gelu"},
      {number("cubic", "0.044715") + number("root", "0.7978846") +
           "h = Mul(c, half) a = Pow(c, three) d = Mul(a, cubic) e = Add(c, d) f = Mul(e, root) "
           "g = Tanh(f) i = Add(g, one) y = Mul(h, i)",
       "gelu_tanh"},
      {"a = Less(c, zero) y = Where(a, zero, c)", "relu"},
      {"a = Min(six, c) y = Max(a, one)", "clip:1:6"},
      {"a = Relu(c) d = Neg(c) e = Relu(d) f = Mul(tenth, e) y = Sub(a, f)", "leaky_relu:0.1"},
      {"a = Max(c, zero) d = Min(c, zero) e = Mul(d, tenth) y = Add(e, a)", "leaky_relu:0.1"},
      {"a = Neg(c) d = Exp(a) e = Add(one, d) y = Div(c, e)", "silu"},
      {"a = Mul(one, c) d = Sigmoid(a) y = Mul(d, c)", "silu"},
      {number("sixth", "0.16666667") +
           "a = Add(three, c) d = Relu(a) e = Min(d, six) f = Mul(e, sixth) y = Mul(f, c)",
       "hard_swish"},
      {number("cubic", "0.044715") + number("root", "0.79788456") +
           "a = Mul(c, root) d = Mul(cubic, c) e = Mul(d, c) f = Add(one, e) g = Mul(a, f) "
           "h = Tanh(g) i = Mul(h, half) j = Add(i, half) y = Mul(j, c)",
       "gelu_tanh"},
      // Each step is exact, however little it does.
      {number("low", "0.000001") + "a = Sigmoid(c) y = Clip(a, low)", "sigmoid+clip:1e-06:inf"},
      {number("far", "100000.0") + "y = Clip(c, zero, far)", "clip:0:100000"},
      {"y = LeakyRelu<alpha = 0.00000001>(c)", "leaky_relu:1e-08"},
      // Near misses.
      {"a = Greater(c, tenth) y = Where(a, c, zero)", "none"},
      {"a = Greater(c, zero) y = Where(a, c, zero)", "none"},  // It makes 0 of NaN.
      {"a = Mul(c, zero) y = Max(a, c)", "none"},              // And this NaN of infinity.
      {"y = Clip(c, six, one)", "none"},
      {number("k", "1.00001") + "a = Mul(c, k) d = Sigmoid(a) y = Mul(c, d)", "none"},
      {number("root", "1.414") +
           "a = Div(c, root) d = Erf(a) e = Add(d, one) f = Mul(c, e) y = Mul(f, half)",
       "none"},
      {number("k", "1.702") + "a = Mul(c, k) d = Sigmoid(a) y = Mul(c, d)", "none"},
      {"a = HardSigmoid(c) y = Mul(a, c)", "none"},
      {"y = PRelu(c, p)", "none"},
      {"y = Elu(c)", "none"}};
  for (const auto& [nodes, epilogue] : spellings) {
    INFO(nodes);
    const Task task = conv_then(numbers + nodes);
    CHECK(epilogue_of(task) == epilogue);
    CHECK(task.nodes[0].output.tensor == (epilogue == "none" ? "c" : "y"));
  }
}

TEST_CASE("a 16-bit model may hold an activation's constants to its own precision") {
  for (const auto& [type, code] : {std::pair{"float16", 10}, {"bfloat16", 16}}) {
    std::string nodes;
    for (const auto& [name, value] : {std::pair{"root", "1.4142135"},
                                      {"one", "1.0"},
                                      {"half", "0.5"},
                                      {"sixth", "0.1666667"}}) {
      nodes += number(fmt::format("wide_{}", name), value) +
               fmt::format("{0} = Cast<to = {1}>(wide_{0}) ", name, code);
    }
    nodes +=
        "c = MatMul(x, w) a = Div(c, root) d = Erf(a) e = Add(d, one) f = Mul(c, e) "
        "g = Mul(f, half) h = Mul(g, sixth) i = Add(h, half) j = Relu(i) k = Min(j, one) "
        "y = Mul(g, k)";
    const std::string inputs = fmt::format("{0}[2,3] x, {0}[3,4] w", type);
    CHECK(epilogue_of(import_tasks(onnx_model(inputs, nodes), {}).tasks.at(0)) ==
          "gelu+hard_swish");
  }
}

TEST_CASE("nothing is fused past a value that another node reads") {
  CHECK(epilogue_of(conv_then("a = Relu(c) y = Concat<axis = 1>(a, c)")) == "none");
  CHECK(epilogue_of(conv_then("a = Sigmoid(c) d = Mul(c, a) y = Concat<axis = 1>(a, d)")) ==
        "none");
  CHECK(epilogue_of(conv_then("y = Add(c, p) unused = Relu(y)")) == "bias");
  CHECK(epilogue_of(conv_then("extents = Shape(c) y = Relu(c)")) == "relu");
}

TEST_CASE("folded weights and bias compute what the chain of nodes does") {
  const std::string inputs =
      kConvInputs + ", float[4] g, float[4] beta, float[4] mean, float[4] var";
  const TaskList list = import_tasks(
      onnx_model(
          inputs,
          "c = Conv(x, w, b) n = BatchNormalization<epsilon = 0.25>(c, g, beta, mean, var) "
          "d = Sub(n, p) e = Div(d, q) f = Sub(q, e) h = Mul(p, f) r = Relu(h) y = Mul(r, q)"),
      {});
  const TaskNode& node = list.tasks.at(0).nodes.at(0);
  CHECK(epilogue_of(list.tasks[0]) == "bias+relu+scale");
  CHECK(node.absorbs == Texts{"n", "d", "e", "f", "h", "r", "y"});
  const std::map<std::string, double> tensors{{"b", 2},    {"g", 3},  {"beta", 5}, {"mean", 7},
                                              {"var", 11}, {"p", 13}, {"q", 17}};
  for (const double sum : {-4.0, 9.0}) {
    const double normalised = (sum + 2 - 7) / std::sqrt(11.25) * 3 + 5;
    const double fused =
        sum * folded(node.weights_factor, 1, tensors) + folded(node.bias, 0, tensors);
    CHECK(std::abs(fused - 13 * (17 - (normalised - 13) / 17)) < 1e-9);
  }
  CHECK(folded(node.scale, 1, tensors) == 17);
}

TEST_CASE("only a tensor with one value for each channel is a bias") {
  const auto after = [](const std::string& operand) {
    const std::string inputs = "float[1,8,8,8] x, float[8,8,1,1] w, float" + operand + " p";
    return epilogue_of(
        import_tasks(onnx_model(inputs, "c = Conv(x, w) y = Add(c, p)"), {}).tasks.at(0));
  };
  CHECK(after("[8,1,1]") == "bias");
  CHECK(after("[8]") == "none");
  CHECK(after("[1,8,8,8]") == "residual");
}

TEST_CASE("of two convolutions that meet in an Add, the later takes it") {
  const TaskList list = import_tasks(
      onnx_model(kConvInputs, "c = Conv(x, w) d = Conv(x, w) e = Add(c, d) y = Relu(e)"), {});
  REQUIRE(list.tasks.size() == 2);
  CHECK(epilogue_of(list.tasks[0]) == "none");
  CHECK(epilogue_of(list.tasks[1]) == "residual+relu");
  CHECK(list.tasks[1].nodes[0].residual.tensor == "c");
}

TEST_CASE("fusion passes through the Transposes of a Keras export") {
  const std::string model =
      onnx_model("float[1,8,8,3] x, float[3,3,3,4] w, float[4] b",
                 integers("pads", {0, 0, 0, 0, 0, 1, 2, 0}) +
                     "padded = Pad(x, pads) t = Transpose<perm = [0,3,1,2]>(padded) "
                     "filter = Transpose<perm = [3,2,0,1]>(w) c = Conv(t, filter) "
                     "u = Transpose<perm = [0,2,3,1]>(c) a = Add(u, b) y = Relu(a)");
  const TaskList list = import_tasks(model, {});
  CHECK(list.tasks.at(0).workload ==
        parse_workload("conv2d h=8 w=8 c=3 k=4 r=3 s=3 pad=0,0,1,2 epilogue=bias+relu"));
  const TaskNode& node = list.tasks[0].nodes[0];
  CHECK(node.input == BoundTensor{"x", "nhwc"});
  CHECK(node.weights == BoundTensor{"w", "rsck"});
  CHECK(node.output == BoundTensor{"y", "nhwc"});
  CHECK(list.conversions.empty());
  CHECK(import_tasks(model, {.layout = Layout::kNchw}).conversions ==
        std::vector<LayoutConversion>{{"x", Layout::kNhwc, Layout::kNchw},
                                      {"y", Layout::kNchw, Layout::kNhwc}});
}

TEST_CASE("a tensor that a later layer starts from is not fused away") {
  const TaskList list =
      import_tasks(onnx_model(kConvInputs + ", float[2,4,1,1] v",
                              "c = Conv(x, w) u = Transpose<perm = [0,2,3,1]>(c) y = Softmax(u) "
                              "t = Transpose<perm = [0,3,1,2]>(u) d = Conv(t, v)"),
                   {});
  CHECK(list.tasks.at(0).nodes[0].output.tensor == list.tasks.at(2).nodes[0].input.tensor);
}

TEST_CASE("only a Pad of zeros around the image is folded") {
  const auto padded = [](const std::string& pad) {
    const std::string nodes = integers("pads", {0, 0, 1, 1, 0, 0, 1, 1}) + number("one", "1.0");
    return conv_then("", nodes + "t = " + pad + " y = Conv(t, w)").workload.as<Conv2d>()->shape;
  };
  CHECK(padded("Pad(x, pads)").pad == std::array<int64_t, 4>{1, 1, 1, 1});
  CHECK(padded("Pad(x, pads)").h == 8);
  CHECK(padded("Pad(x, pads, one)").h == 10);
  CHECK(padded("Pad<mode = \"reflect\">(x, pads)").h == 10);
}

TEST_CASE("Q and DQ around a convolution make an int8 task with its scales") {
  const Task task = quantised_then("r = Relu(c) y = QuantizeLinear(r, s, z)").tasks.at(0);
  CHECK(task.workload == parse_workload("conv2d h=8 w=8 c=3 k=4 r=1 s=1 precision=int8 "
                                        "zero_points=input+output epilogue=relu"));
  CHECK_FALSE(task.speed_estimate);
  CHECK(task.nodes[0].input == BoundTensor{"x", "nchw", "s", "z"});
  CHECK(task.nodes[0].output == BoundTensor{"y", "nchw", "s", "z"});
  CHECK(folded(task.nodes[0].sum_scale, 1, {{"s", 3}, {"ws", 5}}) == 15);
  CHECK(quantised_then("y = Relu(c)").tasks.at(0).workload.as<Linear>()->output_type ==
        ElementType::kF32);
}

TEST_CASE("a Q and DQ that are fused away still saturate, unless the last Q does so for them") {
  const auto through = [](const std::string& first, const std::string& step,
                          const std::string& last) {
    return quantised_then(
               number("coarse", "4.0") + number("fine", "0.25") + number("hundred", "100.0") +
               fmt::format("a = QuantizeLinear(c, {0}) d = DequantizeLinear(a, {0}) "
                           "o = DequantizeLinear(other, s, z) e = {1} y = QuantizeLinear(e, {2})",
                           first, step, last))
        .tasks.at(0);
  };
  CHECK(epilogue_of(through("s, z", "Tanh(d)", "s, z")) == "clip:-65.5:62+tanh");
  CHECK(epilogue_of(through("s, least", "Relu(d)", "s, least")) == "relu");
  CHECK(epilogue_of(through("s, least", "Relu(d)", "coarse, least")) == "clip:-inf:127.5+relu");
  CHECK(epilogue_of(through("s, least", "Identity(d)", "s, z")) == "relu");
  CHECK(epilogue_of(through("s, z", "LeakyRelu(d)", "fine, z")) ==
        "clip:-65.5:inf+leaky_relu:0.01");
  const Task sum = through("s, least", "Add(d, o)", "s, least");
  CHECK(epilogue_of(sum) == "clip:0:127.5+residual");
  CHECK(sum.nodes[0].residual == BoundTensor{"other", "nchw", "s", "z"});
  // Their rounding would show in the result.
  CHECK(through("coarse, z", "Relu(d)", "fine, z").nodes[0].output.tensor == "a");
  CHECK(through("s, z", "Mul(d, hundred)", "s, z").nodes[0].output.tensor == "a");
}

TEST_CASE("a Gemm's C that must be scaled is not read in 8 bits") {
  const auto residual = [](const std::string& beta) {
    const std::string nodes =
        number("s", "0.5") +
        "z = Constant<value = int8 {0}>() xf = DequantizeLinear(x, s) wf = DequantizeLinear(w, s) "
        "rf = DequantizeLinear(r, s) g = Gemm<beta = " +
        beta + ">(xf, wf, rf) y = QuantizeLinear(g, s, z)";
    const TaskList list =
        import_tasks(onnx_model("int8[2,4] x, int8[4,3] w, int8[2,3] r", nodes), {});
    return list.tasks.at(0).nodes[0].residual.tensor;
  };
  CHECK(residual("1.0") == "r");
  CHECK(residual("2.0") == "rf");
}

TEST_CASE("a partly quantised graph keeps each layer's precision unless a rule names it") {
  const std::string nodes = "head = Conv(c, v) y = Relu(head)";
  const std::string model =
      onnx_model(kQuantisedInputs + ", float[2,4,1,1] v", kQuantisedConv + nodes);
  const auto precisions = [&](const ImportOptions& options) {
    const TaskList list = import_tasks(model, options);
    return std::pair{list.tasks.at(0).workload.precision(), list.tasks.at(1).workload.precision()};
  };
  using enum Precision;
  CHECK(precisions({}) == std::pair{kInt8, kFp32});
  CHECK(precisions({.precision_for = {{"he*", kFp16}}}) == std::pair{kInt8, kFp16});
  CHECK(precisions({.precision = kBf16, .precision_for = {{"?", kInt8}}}) ==
        std::pair{kInt8, kBf16});
  CHECK_THAT(refusal(model, {.precision_for = {{"tail", kFp16}}}), contains("matches no"));
  const TaskList estimate = import_tasks(model, {.precision = kInt8});
  CHECK_FALSE(estimate.tasks[0].speed_estimate);
  CHECK(estimate.tasks[1].speed_estimate);
  CHECK_THAT(notices_of(estimate), contains("speed estimate"));
}

}  // namespace hone::test
