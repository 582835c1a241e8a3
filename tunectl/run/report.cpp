#include "tunectl/run/report.h"

#include <fmt/format.h>

#include "engine/compiler/ir/array.h"
#include "graph/limits.h"
#include "tunectl/print/job_output.h"
#include "tunectl/run/contents.h"

namespace hone {
namespace {

struct RolePart {
  const char *role, *key, *label;
  std::vector<size_t> steps;
  double share = 0;
};

std::vector<RolePart> time_roles(engine::Context& context) {
  std::vector<RolePart> parts{{"layer", "layers", "Tuned layers"},
                              {"operator", "operators", "Other operators"},
                              {"conversion", "conversions", "Layout conversions"}};
  double total_us = 0;
  for (RolePart& part : parts) {
    for (int i = 0; i < context.program().steps_size(); ++i) {
      if (role_of(context.program().steps(i)) == part.role) part.steps.push_back(i);
    }
    total_us += part.share = context.time(part.steps).median;
  }
  for (RolePart& part : parts) part.share = total_us > 0 ? part.share / total_us : 0;
  return parts;
}

nlohmann::ordered_json profile_json(const RunReport& report, const engine::Context& context) {
  nlohmann::ordered_json steps = steps_json(context.engine()->description(), context.program());
  for (size_t i = 0; i < report.step_us.size(); ++i) steps[i]["in_pass_us"] = report.step_us[i];
  return steps;
}

void print_profile(const nlohmann::ordered_json& steps) {
  constexpr const char* kRow = "{:>12}{:>13}  {:<12}{}\n";
  const auto time = [](const nlohmann::ordered_json& step, const char* key) {
    return step.contains(key) ? fmt::format("{:.1f}", step[key].get<double>()) : "";
  };
  fmt::print(kRow, "In pass (us)", "Predicted", "Kernel", "Node");
  for (const nlohmann::ordered_json& step : steps) {
    fmt::print(kRow, time(step, "in_pass_us"), time(step, "predicted_us"),
               step.value("template", step["role"].get<std::string>()),
               step["node"].get<std::string>());
  }
}

/// Empty with a layer on a fallback, and for a range, whose records have the times at their tops.
std::optional<double> predicted_us(const engine::Context& context) {
  const v1::Executable& description = context.engine()->description();
  if (!description.input_shapes().empty()) return std::nullopt;
  double total_us = 0;
  for (const nlohmann::ordered_json& step : steps_json(description, context.program())) {
    if (!step.contains("predicted_us")) return std::nullopt;
    total_us += step["predicted_us"].get<double>();
  }
  return total_us;
}

void print_times(const std::string& device, const SampleSummary& pass, engine::Context& context) {
  fmt::print("A pass on {} takes {:.1f} us (median of {} samples, spread {:.1f}%)\n", device,
             pass.median, pass.count, 100 * pass.spread);
  if (const std::optional<double> predicted = predicted_us(context)) {
    fmt::print("The records predict {:.1f} us\n", *predicted);
  }
  for (const RolePart& part : time_roles(context)) {
    fmt::print("  {:<22}{:>6.1f}%  {:>4} in a pass\n", part.label, 100 * part.share,
               part.steps.size());
  }
}

nlohmann::ordered_json outputs_json(const RunReport& report, const engine::Context& context) {
  auto outputs = nlohmann::ordered_json::array();
  for (size_t i = 0; i < context.outputs().size(); ++i) {
    const std::span shape = context.output_shape(i);
    nlohmann::ordered_json& entry = outputs.emplace_back();
    entry["name"] = short_name(context.outputs()[i].name);
    entry["type"] = context.outputs()[i].type;
    entry["shape"] = Integers(shape.begin(), shape.end());
    if (!report.files.empty()) entry["file"] = report.files[i];
  }
  return outputs;
}

}  // namespace

void print_run_report(const RunReport& report, engine::Context& context, bool json) {
  const v1::Executable& description = context.engine()->description();
  const std::string& device = description.target().device();
  const std::vector<std::string> fallback = engine::nodes_on_fallback(description);
  const nlohmann::ordered_json outputs = outputs_json(report, context);
  if (json) {
    const SampleSummary& pass = report.pass.value();
    nlohmann::ordered_json document{{"device", device},
                                    {"latency_us", pass.median},
                                    {"spread", pass.spread},
                                    {"random_inputs", report.random_inputs},
                                    {"random_weights", report.random_weights},
                                    {"arena_bytes", description.arena_bytes()},
                                    {"fallback", fallback}};
    if (const std::optional<double> predicted = predicted_us(context))
      document["predicted_us"] = *predicted;
    for (const RolePart& part : time_roles(context)) document["shares"][part.key] = part.share;
    document["outputs"] = outputs;
    document["steps"] = profile_json(report, context);
    return print_json(document);
  }
  if (!report.step_us.empty()) print_profile(profile_json(report, context));
  if (report.pass) print_times(device, *report.pass, context);
  if (report.random_inputs) fmt::print("The inputs are random; pass --data NAME=FILE.npy\n");
  if (report.random_weights) fmt::print("The weights are random, so the outputs mean nothing\n");
  if (!fallback.empty()) {
    constexpr size_t kMostNamed = 200;  // A recurrent layer has a node for each step.
    const size_t named = std::min(fallback.size(), kMostNamed), others = fallback.size() - named;
    fmt::print("On a fallback, until you {} --tune: {}{}\n",
               report.is_saved ? "build with" : "pass",
               fmt::join(fallback.begin(), fallback.begin() + named, ", "),
               others == 0 ? "" : fmt::format(" and {} more", others));
  }
  for (const nlohmann::ordered_json& output : outputs) {
    fmt::print("Output {}: {} {}{}\n", output["name"].get<std::string>(),
               engine::shape_text(output["shape"].get<Integers>()),
               output["type"].get<std::string>(),
               output.contains("file") ? " in " + output["file"].get<std::string>() : "");
  }
}

}  // namespace hone
