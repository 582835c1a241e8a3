// kernels/: each task's recipe as source, with the host code that launches it.
#include <fmt/format.h>

#include "common/text.h"
#include "export/plan.h"

namespace hone {
namespace {

template <class Values>
std::string braced(const Values& values) {
  return fmt::format("{{{}}}", fmt::join(values, ", "));
}

/// Writes one of a task's two functions.
class HostFunction {
 public:
  HostFunction(const ExportPlan& plan, size_t task, bool packs)
      : plan_(plan),
        recipe_(plan.kernels[task].recipe),
        signature_(plan.signature(task)),
        symbol_(plan.symbol(task)),
        packs_(packs) {}

  std::string text() {
    std::vector<std::string> checked;
    for (const Parameter& each : signature_.parameters) {
      if (!is_bound(each.buffer) && !(each.buffer == Buffer::kWorkspace && clears_workspace()))
        continue;
      checked.push_back(
          fmt::format("\n      {{{}, buffers->{}}}", c_literal(each.name), member_of(each.buffer)));
    }
    add("check({}, {{{}}})", recipe_.alignment_bytes, fmt::join(checked, ","));
    if (packs_ && !plan_.is_cpu()) {
      for (const Kernel& kernel : recipe_.pack) add_preparation(kernel);
      for (const Kernel& kernel : recipe_.launch) add_preparation(kernel);
    }
    if (clears_workspace()) add("clear(buffers->workspace, {}, stream)", recipe_.workspace_bytes);
    for (const Kernel& kernel : packs_ ? recipe_.pack : recipe_.launch) add_launch(kernel);
    return fmt::format(
        "\nconst char* {}_{}(const hone_buffers* buffers, [[maybe_unused]] void* stream) {{\n"
        "  using namespace hone_export;\n{}  return {};\n}}\n",
        symbol_, packs_ ? "pack" : "launch", body_, packs_ ? "finish(stream)" : "nullptr");
  }

 private:
  template <class... Args>
  void add(fmt::format_string<Args...> call, Args&&... args) {
    body_ += fmt::format("  HONE_TRY({});\n", fmt::format(call, std::forward<Args>(args)...));
  }

  bool clears_workspace() const {
    return packs_ && recipe_.zeroed_workspace && recipe_.workspace_bytes != 0;
  }
  bool is_bound(Buffer buffer) const {
    const Parameter* parameter = signature_.find(buffer);
    return parameter != nullptr && (!packs_ || parameter->role == ParameterRole::kConstant);
  }
  std::string address(Buffer buffer) const {
    return is_bound(buffer) ? fmt::format("buffers->{}", member_of(buffer)) : "none";
  }
  std::string entry(const Kernel& kernel) const { return fmt::format("{}_kernel", kernel.entry); }

  void add_preparation(const Kernel& kernel) {
    add("prepare({}, {}_shape)", entry(kernel), kernel.entry);
  }

  std::string add_tensor_map(const TensorMap& map) {
    std::string name = fmt::format("map_{}", ++maps_);
    body_ += fmt::format("  CUtensorMap {};\n", name);
    add("encode({}, {},\n      {{{}, {}, {}, {}, {}, {},\n       {}, {}, CU_TENSOR_MAP_SWIZZLE_{}, "
        "{}, {}, {}}})",
        name, address(map.buffer), map.offset_bytes, map.data_type, map.element_bytes(),
        map.extents.size(), braced(map.extents), braced(map.stride_bytes),
        braced(map.element_strides), braced(map.box),
        map.swizzle_bytes == 0 ? "NONE" : fmt::format("{}B", map.swizzle_bytes), map.im2col,
        braced(map.lower_corner), braced(map.upper_corner));
    return name;
  }

  void add_launch(const Kernel& kernel) {
    for (const SymbolCopy& copy : kernel.symbols) {
      add("failure(cudaMemcpyToSymbolAsync({}::{}, {}, {}, 0, cudaMemcpyDeviceToDevice, "
          "cudaStream_t(stream)))",
          symbol_, copy.symbol, address(copy.buffer), copy.bytes);
    }
    std::string call = entry(kernel);
    if (!plan_.is_cpu()) call += fmt::format(", {}_shape, stream", kernel.entry);
    for (size_t i = 0; i < kernel.arguments.size(); ++i) {
      call += i % 5 == 0 ? ",\n      " : ", ";
      const Argument& argument = kernel.arguments[i];
      if (const auto* map = std::get_if<TensorMap>(&argument)) {
        call += add_tensor_map(*map);
      } else if (const auto* buffer = std::get_if<Buffer>(&argument)) {
        call += address(*buffer);
      } else {
        call += fmt::format("{}LL", std::get<int64_t>(argument));
      }
    }
    add("launch({})", call);
  }

  const ExportPlan& plan_;
  const Recipe& recipe_;
  Signature signature_;
  std::string symbol_;
  bool packs_;
  std::string body_;
  int maps_ = 0;
};

/// The system's headers must not be first read within a namespace.
std::string system_includes(std::string_view source) {
  std::string text;
  for (const std::string_view line : split(source, "\n")) {
    const size_t open = line.find('<'), close = line.find('>');
    if (!line.starts_with('#') || close == std::string::npos || open > close ||
        trim(line.substr(1, open - 1)) != "include")
      continue;
    text += fmt::format("#if __has_include({0})\n#include {0}\n#endif\n",
                        line.substr(open, close - open + 1));
  }
  return text;
}

std::string task_source(const ExportPlan& plan, size_t task) {
  const Recipe& recipe = plan.kernels[task].recipe;
  const std::string symbol = plan.symbol(task);
  std::string renaming;
  std::string shapes =
      plan.is_cpu() ? "\n"
                    : "\n// A shape is grid, block, cluster, shared bytes, and dependent launch.\n";
  for (const auto* kernels : {&recipe.pack, &recipe.launch}) {
    for (const Kernel& kernel : *kernels) {
      renaming += fmt::format("#define {1} {0}_{1}\n", symbol, kernel.entry);
      if (kernel.entry.ends_with(authored::kByAddresses)) {
        renaming += fmt::format(
            "#define {1} {0}_{1}\n", symbol,
            kernel.entry.substr(0, kernel.entry.size() - authored::kByAddresses.size()));
      }
      const std::string parts = kernel.entry + "_parts";
      const bool nested = recipe.source.find("namespace " + parts) != std::string::npos;
      shapes += fmt::format("static constexpr auto {0}_kernel = {1}::{2}{0};\n", kernel.entry,
                            symbol, nested ? parts + "::" : "");
      if (plan.is_cpu()) continue;
      shapes +=
          fmt::format("static const hone_export::LaunchShape {}_shape{{{}, {}, {}, {}, {}}};\n",
                      kernel.entry, braced(kernel.grid), braced(kernel.block),
                      braced(kernel.cluster), kernel.shared_bytes, kernel.dependent_launch);
    }
  }
  return fmt::format(
      "{comment}#include \"../{name}.h\"\n#include \"launch.h\"\n{includes}\n{pragma}"
      "// Entry points have C linkage, so each task's need names of their own.\n{renaming}\n"
      "namespace {symbol} {{\n\n{source}\n}}  // namespace {symbol}\n{shapes}{pack}{launch}",
      fmt::arg("comment", task_comment(plan, task)), fmt::arg("name", plan.name),
      fmt::arg("pragma", plan.is_cpu() ? ""
                                       : "// A kernel leaves some of the shared code unused.\n"
                                         "#pragma nv_diag_suppress 177\n"),
      fmt::arg("renaming", renaming), fmt::arg("includes", system_includes(recipe.source)),
      fmt::arg("symbol", symbol), fmt::arg("source", recipe.source), fmt::arg("shapes", shapes),
      fmt::arg("pack", HostFunction(plan, task, true).text()),
      fmt::arg("launch", HostFunction(plan, task, false).text()));
}

}  // namespace

void add_kernel_sources(const ExportPlan& plan, ExportFiles& files) {
  files["kernels/arguments.h"] = export_file("files/arguments.inc");
  files["kernels/launch.h"] =
      export_file(plan.is_cpu() ? "files/launch_cpu.inc" : "files/launch_cuda.cuh");
  for (size_t task = 0; task < plan.kernels.size(); ++task) {
    files[plan.source_path(task)] = task_source(plan, task);
  }
}

}  // namespace hone
