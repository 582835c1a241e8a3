// Real files against the keys that come with them.
#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "common/text.h"
#include "graph/fusion/layers.h"
#include "graph/sources/autotvm.h"
#include "graph/sources/lines.h"
#include "ops/norm/norm.h"
#include "tests/graph/models.h"
#include "tests/support/builtin.h"
#include "tests/support/catch.h"

namespace hone::test {
namespace {

/// Of the layers that multiply.
std::map<std::string, int64_t> flops_by_node(const TaskList& list) {
  std::map<std::string, int64_t> flops;
  for (const Task& task : list.tasks) {
    if (task.workload.as<Norm>() != nullptr) continue;
    for (const TaskNode& node : task.nodes) flops[node.name] = task.workload.flops();
  }
  return flops;
}

/// The FLOPs of single nodes, added up for each call that computes several.
std::map<std::string, int64_t> gathered(std::map<std::string, int64_t> flops,
                                        const TaskList& list) {
  for (const Task& task : list.tasks) {
    for (const TaskNode& node : task.nodes) {
      for (const std::string& name : product_names(node)) {
        if (name != node.name) flops.at(node.name) += flops.extract(name).mapped();
      }
    }
  }
  return flops;
}

int64_t all_flops(const TaskList& list) {
  int64_t total = 0;
  for (const auto& [node, flops] : flops_by_node(list)) total += flops;
  return total;
}

std::vector<std::vector<std::string>> key_rows(const std::filesystem::path& path) {
  std::vector<std::vector<std::string>> rows;
  const std::string text = file_bytes(path);
  LineReader lines(text);
  for (lines.next(); const std::optional<Line> line = lines.next();) {
    const auto cells = split(line->text, ",");
    rows.emplace_back(cells.begin(), cells.end());
  }
  return rows;
}

/// No node is computed twice, and no tensor that anything reads is fused away.
void check_plan_can_run(const Graph& graph, const FusedGraph& fused) {
  std::set<NodeId> covered;
  std::set<TensorId> gone, needed(graph.bodies[0].outputs.begin(), graph.bodies[0].outputs.end());
  size_t claims = 0;
  for (const Layer& layer : fused.layers) {
    std::vector<NodeId> nodes = layer.absorbed;
    nodes.push_back(layer.node);
    claims += nodes.size();
    for (const NodeId id : nodes) {
      covered.insert(id);
      gone.insert(graph.nodes[id].output(0));
    }
    for (const TensorId id : layer.outputs()) gone.erase(id);
    needed.insert({layer.input, layer.weights, layer.residual});
    for (const Layer& part : layer.parts) needed.insert(part.weights);
  }
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    const Node& node = graph.nodes[id];
    if (!covered.contains(id) && node.op != "Shape")
      needed.insert(node.inputs.begin(), node.inputs.end());
  }
  CHECK(claims == covered.size());
  CHECK(std::ranges::none_of(needed, [&](TensorId id) { return gone.contains(id); }));
}

}  // namespace

TEST_CASE("yolov3-tiny has 13 convolutions in 12 tasks, with leaky ReLU folded") {
  const TaskList list = import_tasks(read_source(HONE_SOURCE_DIR "/examples/yolov3-tiny.onnx"), {});
  CHECK(list.tasks.size() == 12);
  CHECK(flops_by_node(list).size() == 13);
  CHECK(all_flops(list) == 5'564'961'792);
  CHECK(list.skipped.empty());
  CHECK(list.tasks[6].workload ==
        parse_workload("conv2d h=13 w=13 c=512 k=1024 r=3 s=3 pad=1 epilogue=bias+leaky_relu:0.1"));
  // The fifth layer's output is the second part of the Concat.
  CHECK(list.tasks[4].workload.as<Linear>()->output_pitch == 384);
  CHECK(list.tasks[4].nodes[0].output.first_channel == 128);
}

TEST_CASE("every node of the shared models has ONNX Runtime's FLOPs, at any batch") {
  if (shared_folder().empty()) HONE_SKIP("../shared is absent");
  int models = 0;
  for (const auto& entry : std::filesystem::directory_iterator(shared_folder() / "models")) {
    std::filesystem::path path = entry.path();
    if (path.extension() != ".json") continue;
    INFO(path);
    const auto key = nlohmann::json::parse(file_bytes(path));
    ImportOptions options;
    for (const auto& [name, shape] : key["inputs"].items()) options.inputs.push_back({name, shape});
    std::map<std::string, int64_t> wanted;
    for (const auto& node : key["nodes"]) wanted[node["name"]] = node["flops"];
    const std::string source = read_source(path.replace_extension(".onnx"));
    const TaskList list = import_tasks(source, options);
    CHECK(flops_by_node(list) == gathered(wanted, list));
    CHECK(list.skipped.empty());

    const Graph graph = load_graph(source);
    check_plan_can_run(graph, fuse_layers(infer_shapes(graph, options.inputs), options));

    options.batches = {options.inputs[0].extents[0] * 5};
    const TaskList larger = import_tasks(source, options);
    CHECK(all_flops(larger) == 5 * all_flops(list));
    // The detector prepares its one image by itself.
    CHECK((notices_of(larger).find("a guess") != std::string::npos) ==
          (path.stem() == "ssd300-vgg16"));
    ++models;
  }
  CHECK(models >= 9);
}

TEST_CASE("the public ONNX files have the shapes and FLOPs of their key") {
  if (shared_folder().empty()) HONE_SKIP("../shared is absent");
  const auto folder = shared_folder() / "public/onnx";
  std::map<std::string, std::vector<std::vector<std::string>>> by_file;
  for (const auto& row : key_rows(folder / "expected.csv")) {
    if (row[6] == "1") by_file[row[0]].push_back(row);
  }
  CHECK(by_file.size() > 30);
  for (const auto& [file, rows] : by_file) {
    const Graph graph = load_graph(read_source(folder / file));
    const ShapedGraph shaped = infer_shapes(graph);
    const FusedGraph fused = fuse_layers(shaped, {});
    INFO(file);
    check_plan_can_run(graph, fused);
    for (const auto& row : rows) {
      const NodeId id = std::stoi(row[1]);
      INFO(graph.nodes.at(id).label());
      const auto extents = [&](size_t column) {
        Shape shape;
        for (const auto piece : split(row[column], ";")) shape.emplace_back(*parse_integer(piece));
        return shape;
      };
      const Shape x = extents(3), w = extents(4), y = extents(5);
      CHECK(shaped.info(graph.nodes[id].output(0)).shape == y);
      const auto layer = std::ranges::find(fused.layers, id, &Layer::node);
      REQUIRE((layer == fused.layers.end()) == (w.size() == 5));
      if (w.size() == 5) continue;
      const Dim terms = row[2].find("Conv") != std::string::npos ? product(w) / w[0] : x.back();
      CHECK(layer->workload.flops() == *(product(row[2] == "ConvTranspose" ? x : y) * terms * 2));
    }
  }
}

TEST_CASE("the public Darknet cfgs have the layers and FLOPs of their key") {
  if (shared_folder().empty()) HONE_SKIP("../shared is absent");
  const auto rows = key_rows(shared_folder() / "public/darknet/expected.csv");
  CHECK(rows.size() >= 7);
  for (const auto& row : rows) {
    INFO(row[0]);
    const TaskList list =
        import_tasks(read_source(shared_folder() / "public/darknet" / row[0]), {});
    CHECK(flops_by_node(list).size() == std::stoul(row[1]));
    CHECK(all_flops(list) == std::stoll(row[2]));
  }
}

TEST_CASE("every row of the DeepBench lists is a task's node") {
  if (shared_folder().empty()) HONE_SKIP("../shared is absent");
  for (const auto& entry :
       std::filesystem::directory_iterator(shared_folder() / "public/deepbench")) {
    INFO(entry.path());
    const auto flops = flops_by_node(import_tasks(read_source(entry.path()), {}));
    const auto rows = key_rows(entry.path());
    REQUIRE(flops.size() == rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      const auto at = [&](size_t column) { return std::stoll(rows[i][column]); };
      const auto positions = [&](size_t axis) {
        return (at(axis) + 2 * at(7 + axis) - at(5 + axis)) / at(9 + axis) + 1;
      };
      const int64_t products =
          rows[i].size() == 5 ? at(0) * at(1) * at(2)
                              : positions(0) * positions(1) * at(2) * at(3) * at(4) * at(5) * at(6);
      CHECK(flops.at(fmt::format("line {}", i + 2)) == 2 * products);
    }
  }
}

TEST_CASE("the public AutoTVM logs have their stated records, failures and workloads") {
  if (shared_folder().empty()) HONE_SKIP("../shared is absent");
  const auto folder = shared_folder() / "public/logs";
  for (const auto& [file, records, failed, distinct] :
       {std::tuple{"forum_tiny_yolo.log", 32, 0, 21},
        {"tophub_format_0.1.log", 40, 0, 38},
        {"tophub_format_0.2.log", 103, 0, 94},
        {"bert_with_failures.log", 136, 60, 7}}) {
    INFO(file);
    const std::string text = read_source(folder / file);
    int64_t found = 0, failures = 0;
    for (const LogGroup& group : read_autotvm_log(text).groups) {
      found += group.records;
      for (const auto& [cause, count] : group.failures) failures += count;
    }
    CHECK(found == records);
    CHECK(failures == failed);
    CHECK(std::ssize(import_tasks(text, {}).tasks) == distinct);
  }
  CHECK_THAT(refusal(read_source(folder / "ansor_not_autotvm.json")), contains("Ansor"));
}

}  // namespace hone::test
