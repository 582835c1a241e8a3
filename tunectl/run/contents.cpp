#include "tunectl/run/contents.h"

#include <fmt/format.h>

#include <map>

#include "common/text.h"
#include "engine/compiler/ir/array.h"
#include "engine/executor/engine.h"
#include "engine/executor/shapes.h"
#include "tunectl/print/job_output.h"
#include "tunectl/print/text_table.h"

namespace hone {
namespace {

using Contents = nlohmann::ordered_json;

Contents ports_json(const google::protobuf::RepeatedPtrField<v1::Executable::Port>& ports) {
  auto listed = Contents::array();
  for (const v1::Executable::Port& port : ports) {
    listed.push_back({{"name", port.name()},
                      {"type", port.type()},
                      {"shape", Integers(port.shape().begin(), port.shape().end())},
                      {"counted", !port.counts().empty()}});
  }
  return listed;
}

/// The vendors' libraries that its steps call, each with its version.
std::map<std::string, int64_t> libraries_needed(const v1::Executable& description) {
  std::map<std::string, int64_t> versions;
  for (const v1::Executable::Layer& layer : description.layers()) {
    const int64_t version = layer.recipe().vendor().library_version();
    if (layer.recipe().kind() == v1::Recipe::KIND_CUDNN) versions["cuDNN"] = version;
    if (layer.recipe().kind() == v1::Recipe::KIND_CUBLASLT) versions["cuBLASLt"] = version;
  }
  return versions;
}

Contents contents_json(const v1::Executable& description) {
  using Block = v1::Executable::Block;
  std::map<Block::Kind, int64_t> bytes;
  for (const Block& block : description.blocks()) bytes[block.kind()] += block.bytes();
  Contents contents{{"version", description.version()},
                    {"device", description.target().device()},
                    {"libraries", libraries_needed(description)},
                    {"constant_bytes", bytes[Block::KIND_CONSTANT]},
                    {"packed_bytes", bytes[Block::KIND_PACKED]},
                    {"context_bytes", bytes[Block::KIND_WORKING]},
                    {"random_weights", description.random_weights()},
                    {"fallback", engine::nodes_on_fallback(description)}};
  for (int i = 0; i < description.input_shapes_size(); ++i) {
    contents["input_shapes"][description.programs(0).inputs(i).name()] =
        description.input_shapes(i);
  }
  if (!description.caches().empty())
    contents["past_tokens"] = engine::most_past_tokens(description);
  for (const v1::Executable::Program& program : description.programs()) {
    contents["programs"].push_back({{"inputs", ports_json(program.inputs())},
                                    {"outputs", ports_json(program.outputs())},
                                    {"steps", steps_json(description, program)}});
  }
  return contents;
}

std::string printable(const Contents& text) { return clean_text(text.get<std::string>(), 1024); }

void print_program(const Contents& program, Steps steps) {
  for (const auto& [key, label] : {std::pair("inputs", "Input"), std::pair("outputs", "Output")}) {
    for (const Contents& port : program[key]) {
      fmt::print("{} {}: {}{} {}\n", label, printable(port["name"]),
                 port["counted"].get<bool>() ? "up to " : "",
                 engine::shape_text(port["shape"].get<Integers>()), printable(port["type"]));
    }
  }
  if (steps == Steps::kCounted) return fmt::print("Steps: {}\n", program["steps"].size());
  TextTable table({"Node", "Kernel", "Record (us)", "Workload"});
  for (const Contents& step : program["steps"]) {
    table.add(
        {printable(step["node"]), printable(step.value("template", step["role"])),
         step.contains("latency_us") ? fmt::format("{:.1f}", step["latency_us"].get<double>()) : "",
         printable(step.value("workload", Contents("")))});
  }
  fmt::print("{}", table.text());
}

}  // namespace

std::string_view role_of(const v1::Executable::Step& step) {
  if (step.has_layer()) return "layer";
  return step.conversion() ? "conversion" : "operator";
}

nlohmann::ordered_json steps_json(const v1::Executable& description,
                                  const v1::Executable::Program& program) {
  auto steps = Contents::array();
  for (const v1::Executable::Step& step : program.steps()) {
    Contents& entry = steps.emplace_back();
    entry["node"] = step.node();
    entry["role"] = role_of(step);
    if (!step.has_layer()) {
      if (step.estimate_us() != 0) entry["predicted_us"] = step.estimate_us();
      continue;
    }
    const v1::Executable::Layer& layer = description.layers().at(step.layer());
    entry["workload"] = layer.workload();
    entry["template"] = layer.template_name();
    if (layer.latency_us() == 0) continue;
    entry["latency_us"] = layer.latency_us();
    entry["predicted_us"] = layer.latency_us() + step.estimate_us();
  }
  return steps;
}

void print_contents(const v1::Executable& description, bool json, Steps steps) {
  const Contents contents = contents_json(description);
  if (json) return print_json(contents);
  fmt::print("An engine for {}\n", printable(contents["device"]));
  const Contents shapes = contents.value("input_shapes", Contents::object());
  for (const auto& [name, text] : shapes.items()) {
    fmt::print("Shapes of {}: {}\n", printable(name), printable(text));
  }
  if (contents.contains("past_tokens")) {
    fmt::print("Cache: a past of 0..{} tokens\n", contents["past_tokens"].get<int64_t>());
  }
  if (const size_t count = contents["programs"].size(); count > 1) {
    fmt::print("Buckets: {}, of which this is the last\n", count);
  }
  print_program(contents["programs"].back(), steps);
  const auto mebibytes = [&](const char* key) { return contents[key].get<double>() / (1 << 20); };
  fmt::print(
      "Memory: {:.1f} MiB of constants, {:.1f} MiB packed from them, and {:.1f} MiB for each "
      "context\n",
      mebibytes("constant_bytes"), mebibytes("packed_bytes"), mebibytes("context_bytes"));
  if (contents["libraries"].empty()) fmt::print("It needs no vendor's library\n");
  for (const auto& [name, version] : libraries_needed(description)) {
    fmt::print("It needs {} {} where it runs; build with --no-vendor to do without\n", name,
               version);
  }
  if (const size_t count = contents["fallback"].size(); count != 0) {
    fmt::print("Layers on a fallback: {}; build with --tune\n", count);
  }
  if (description.random_weights())
    fmt::print("The weights are random, so the outputs mean nothing\n");
}

}  // namespace hone
