// The text form of a workload, in both directions.
#include <algorithm>
#include <cmath>
#include <optional>

#include "common/enum_names.h"
#include "workload/workload.h"

namespace hone {
namespace {

using Name = std::string_view;
constexpr auto kOpNames = std::to_array<Name>({"conv2d", "conv2d_transpose", "dense"});
constexpr auto kPrecisionNames = std::to_array<Name>({"fp32", "tf32", "fp16", "bf16", "int8"});
constexpr auto kTypeNames = std::to_array<Name>({"f32", "f16", "bf16", "i8", "u8", "i32"});
constexpr auto kLayoutNames = std::to_array<Name>({"nhwc", "nchw"});
constexpr auto kStepNames =
    std::to_array<Name>({"bias", "scale", "residual", "relu", "leaky_relu", "clip", "tanh",
                         "sigmoid", "silu", "hard_swish", "gelu", "gelu_tanh", "mish"});
constexpr auto kZeroPointNames = std::to_array<Name>({"input", "weights", "output"});
constexpr auto kBroadcastNames = std::to_array<Name>({"none", "input", "weights"});
constexpr auto kInputOrderNames = std::to_array<Name>({"mk", "km"});
constexpr auto kWeightsOrderNames = std::to_array<Name>({"nk", "kn"});
constexpr auto kConstancyNames = std::to_array<Name>({"variable", "constant"});
constexpr Name kKeyPrefix = "1:";
constexpr size_t kMaxTextBytes = 2048;

/// The name=value pairs of a workload. Each is taken once; any left over is unknown.
class Fields {
 public:
  explicit Fields(std::span<const Name> words) {
    constexpr size_t kAmpleFields = 32;
    known_.reserve(kAmpleFields);
    values_.reserve(words.size());
    for (const Name word : words) {
      const size_t equals = word.find('=');
      if (equals == Name::npos) bad_input("\"{}\" is not name=value", clean_text(word, 60));
      const Name name = word.substr(0, equals);
      if (find(name) != values_.end()) bad_input("{} is given twice", clean_text(name, 60));
      values_.push_back({name, word.substr(equals + 1)});
    }
  }

  std::optional<Name> take(Name name) {
    known_.push_back(name);
    const auto field = find(name);
    if (field == values_.end()) return std::nullopt;
    const Name value = field->value;
    values_.erase(field);
    return value;
  }

  void require(Name name, int64_t& value) {
    if (find(name) == values_.end()) missing_.push_back(name);
    read(name, value);
  }

  void read(Name name, int64_t& value) { read(name, std::span(&value, 1)); }

  /// A short list repeats: one pad is all four, and two are (vertical, horizontal).
  void read(Name name, std::span<int64_t> values) {
    const auto text = take(name);
    if (!text) return;
    if (const auto number = parse_integer(*text)) {
      std::ranges::fill(values, *number);
      return;
    }
    const auto pieces = split(*text, ",");
    if (values.size() % pieces.size() != 0) {
      bad_input("{} has {} values; it takes {}", name, pieces.size(), values.size());
    }
    for (size_t i = 0; i < values.size(); ++i) {
      const auto number = parse_integer(pieces[i % pieces.size()]);
      if (!number) bad_input("{}={} needs 64-bit whole numbers", name, clean_text(*text, 60));
      values[i] = *number;
    }
  }

  template <class Enum>
  void read(Name name, std::span<const Name> names, Enum& value) {
    if (const auto text = take(name)) value = enum_from_name<Enum>(names, name, *text);
  }

  void finish(Op op) const {
    if (!values_.empty()) {
      bad_input("{} has no field \"{}\"; its fields are {}", to_text(op),
                clean_text(values_.front().name, 60), fmt::join(known_, ", "));
    }
    if (!missing_.empty()) bad_input("{} needs {}", to_text(op), fmt::join(missing_, ", "));
  }

 private:
  struct Field {
    Name name, value;
  };

  std::vector<Field>::iterator find(Name name) {
    return std::ranges::find(values_, name, &Field::name);
  }

  std::vector<Field> values_;
  std::vector<Name> known_, missing_;
};

EpilogueStep parse_step(Name text) {
  const auto pieces = split(text, ":");
  EpilogueStep step{enum_from_name<StepKind>(kStepNames, "epilogue step", pieces[0])};
  const size_t count = step.kind == StepKind::kClip ? 2 : step.kind == StepKind::kLeakyRelu ? 1 : 0;
  if (pieces.size() != count + 1) {
    bad_input("{} takes {} parameters, as in bias+leaky_relu:0.1+clip:0:6", pieces[0], count);
  }
  for (size_t i = 1; i <= count; ++i) {
    const auto number = parse_real(pieces[i]);
    if (!number) bad_input("\"{}\" in {} is not a number", clean_text(pieces[i], 60), pieces[0]);
    (i == 1 ? step.a : step.b) = static_cast<float>(*number);
  }
  return step;
}

std::vector<EpilogueStep> parse_epilogue(Name text) {
  std::vector<EpilogueStep> steps;
  if (text == "none") return steps;
  size_t start = 0;
  for (size_t i = 0; i <= text.size(); ++i) {
    // A plus before a digit belongs to a number, as in 1e+10.
    const bool in_number = i + 1 < text.size() && text[i + 1] >= '0' && text[i + 1] <= '9';
    if (i == text.size() || (text[i] == '+' && !in_number)) {
      steps.push_back(parse_step(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  return steps;
}

ZeroPoints parse_zero_points(Name text) {
  std::array<bool, 3> present{};
  if (text != "none") {
    for (const Name name : split(text, "+")) {
      present[enum_from_name<size_t>(kZeroPointNames, "zero point", name)] = true;
    }
  }
  return {present[0], present[1], present[2]};
}

void read_conv(Fields& fields, ConvShape& conv) {
  fields.read("n", conv.n);
  fields.require("h", conv.h);
  fields.require("w", conv.w);
  fields.require("c", conv.c);
  fields.require("k", conv.k);
  fields.require("r", conv.r);
  fields.require("s", conv.s);
  fields.read("stride", conv.stride);
  fields.read("pad", conv.pad);
  fields.read("dilation", conv.dilation);
  fields.read("groups", conv.groups);
  fields.read("output_pad", conv.output_pad);
  fields.read("layout", kLayoutNames, conv.input_layout);
  conv.output_layout = conv.input_layout;
  fields.read("input_layout", kLayoutNames, conv.input_layout);
  fields.read("output_layout", kLayoutNames, conv.output_layout);
}

void read_dense(Fields& fields, DenseShape& dense) {
  fields.read("batch", dense.batch);
  fields.require("m", dense.m);
  fields.require("n", dense.n);
  fields.require("k", dense.k);
  fields.read("input_order", kInputOrderNames, dense.input_km);
  fields.read("weights_order", kWeightsOrderNames, dense.weights_kn);
  int broadcast = 0;
  fields.read("broadcast", kBroadcastNames, broadcast);
  dense.input_broadcast = broadcast == 1;
  dense.weights_broadcast = broadcast == 2;
}

/// Drops spaces around "=", ",", "+" and ":", so that only fields are apart.
std::string tighten(Name text) {
  const auto joins = [](char c) { return c == '=' || c == ',' || c == '+' || c == ':'; };
  std::string result;
  result.reserve(text.size());
  for (const Name word : split(text, " \t\r\n;")) {
    if (word.empty()) continue;
    if (!result.empty() && !joins(result.back()) && !joins(word.front())) result += ' ';
    result += word;
  }
  return result;
}

void append_value(std::string& text, Name value) { text += value; }

void append_value(std::string& text, int64_t value) {
  const fmt::format_int digits(value);
  text.append(digits.data(), digits.size());
}

void append_value(std::string& text, std::span<const int64_t> values) {
  for (const int64_t value : values) {
    append_value(text, value);
    text += ',';
  }
  text.pop_back();
}

void append_value(std::string& text, const std::vector<EpilogueStep>& epilogue) {
  for (const EpilogueStep& step : epilogue) {
    text += to_text(step.kind);
    if (step.kind == StepKind::kLeakyRelu) text += fmt::format(":{}", step.a);
    if (step.kind == StepKind::kClip) text += fmt::format(":{}:{}", step.a, step.b);
    text += '+';
  }
  text.pop_back();
}

void append_value(std::string& text, const ZeroPoints& zeros) {
  const std::array present{zeros.input, zeros.weights, zeros.output};
  for (size_t i = 0; i < present.size(); ++i) {
    if (present[i]) text.append(kZeroPointNames[i]).push_back('+');
  }
  text.pop_back();
}

/// With `familiar`, the fields that people expect to see are written at their defaults too.
std::string write_fields(Name prefix, const Workload& workload, bool familiar) {
  constexpr size_t kAmpleBytes = 192;
  std::string text;
  text.reserve(kAmpleBytes);
  text.append(prefix).append(to_text(workload.op));
  const auto put = [&](bool wanted, Name name, const auto& value) {
    if (!wanted) return;
    text += ' ';
    text.append(name).push_back('=');
    append_value(text, value);
  };
  if (workload.is_conv()) {
    const ConvShape& conv = workload.conv;
    const ConvShape usual;
    put(familiar || conv.n != 1, "n", conv.n);
    put(true, "h", conv.h);
    put(true, "w", conv.w);
    put(true, "c", conv.c);
    put(true, "k", conv.k);
    put(true, "r", conv.r);
    put(true, "s", conv.s);
    put(familiar || conv.stride != usual.stride, "stride", conv.stride);
    put(familiar || conv.pad != usual.pad, "pad", conv.pad);
    put(familiar || conv.dilation != usual.dilation, "dilation", conv.dilation);
    put(familiar || conv.groups != 1, "groups", conv.groups);
    put(conv.output_pad != usual.output_pad, "output_pad", conv.output_pad);
    const bool mixed = conv.input_layout != conv.output_layout;
    put(!mixed && (familiar || conv.input_layout != Layout::kNhwc), "layout",
        to_text(conv.input_layout));
    put(mixed, "input_layout", to_text(conv.input_layout));
    put(mixed, "output_layout", to_text(conv.output_layout));
  } else {
    const DenseShape& dense = workload.dense;
    put(familiar || dense.batch != 1, "batch", dense.batch);
    put(true, "m", dense.m);
    put(true, "n", dense.n);
    put(true, "k", dense.k);
    put(dense.input_km, "input_order", "km");
    put(dense.weights_kn, "weights_order", "kn");
    put(dense.input_broadcast, "broadcast", "input");
    put(dense.weights_broadcast, "broadcast", "weights");
  }
  put(!workload.constant_weights, "weights", "variable");
  put(workload.input_pitch != 0, "input_pitch", workload.input_pitch);
  put(workload.output_pitch != 0, "output_pitch", workload.output_pitch);
  put(familiar || workload.precision != Precision::kFp32, "precision", to_text(workload.precision));
  const ElementType usual_type = default_element_type(workload.precision);
  put(workload.input_type != usual_type, "input_type", to_text(workload.input_type));
  put(workload.weights_type != usual_type, "weights_type", to_text(workload.weights_type));
  put(workload.output_type != usual_type, "output_type", to_text(workload.output_type));
  put(workload.zero_points != ZeroPoints{}, "zero_points", workload.zero_points);
  put(!workload.epilogue.empty(), "epilogue", workload.epilogue);
  return text;
}

}  // namespace

Workload parse_workload(std::string_view text) {
  if (text.size() > kMaxTextBytes) {
    bad_input("the workload text has {} bytes; the limit is {}", text.size(), kMaxTextBytes);
  }
  const std::string tight = tighten(lower_case(text));
  const auto words = split(tight, " ");
  Workload workload{.op = enum_from_name<Op>(kOpNames, "operator", words[0])};
  Fields fields{std::span(words).subspan(1)};
  if (workload.is_conv()) {
    read_conv(fields, workload.conv);
  } else {
    read_dense(fields, workload.dense);
  }
  fields.read("weights", kConstancyNames, workload.constant_weights);
  fields.read("input_pitch", workload.input_pitch);
  fields.read("output_pitch", workload.output_pitch);
  fields.read("precision", kPrecisionNames, workload.precision);
  workload.set_precision(workload.precision);
  fields.read("input_type", kTypeNames, workload.input_type);
  fields.read("weights_type", kTypeNames, workload.weights_type);
  fields.read("output_type", kTypeNames, workload.output_type);
  workload.zero_points = parse_zero_points(fields.take("zero_points").value_or("none"));
  workload.epilogue = parse_epilogue(fields.take("epilogue").value_or("none"));
  fields.finish(workload.op);
  return canonical(std::move(workload));
}

std::string to_text(const Workload& workload) { return write_fields("", workload, true); }

std::string to_key(const Workload& workload) {
  return write_fields(kKeyPrefix, canonical(workload), false);
}

Workload parse_key(std::string_view key) {
  if (!key.starts_with(kKeyPrefix)) {
    bad_input("the workload key \"{}\" is of a version that this Hone does not know",
              clean_text(key, 60));
  }
  return parse_workload(key.substr(kKeyPrefix.size()));
}

std::string_view to_text(Op op) { return kOpNames.at(static_cast<size_t>(op)); }
std::string_view to_text(Precision precision) {
  return kPrecisionNames.at(static_cast<size_t>(precision));
}
std::string_view to_text(ElementType type) { return kTypeNames.at(static_cast<size_t>(type)); }
std::string_view to_text(Layout layout) { return kLayoutNames.at(static_cast<size_t>(layout)); }
std::string_view to_text(StepKind kind) { return kStepNames.at(static_cast<size_t>(kind)); }

Precision parse_precision(std::string_view text) {
  return enum_from_name<Precision>(kPrecisionNames, "precision", text);
}
Layout parse_layout(std::string_view text) {
  return enum_from_name<Layout>(kLayoutNames, "layout", text);
}

}  // namespace hone
