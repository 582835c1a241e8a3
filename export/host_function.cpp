#include "export/host_function.h"

#include <fmt/format.h>

#include <utility>

#include "export/sized_launch.h"

namespace hone {
namespace {

template <class Values>
std::string braced(const Values& values) {
  return fmt::format("{{{}}}", fmt::join(values, ", "));
}

/// Writes one of a task's functions.
class HostFunction {
 public:
  HostFunction(const ExportPlan& plan, size_t task, HostCall call)
      : plan_(plan),
        workload_(plan.list.tasks[task].workload),
        recipe_(plan.kernels[task].recipe),
        signature_(plan.signature(task)),
        symbol_(plan.symbol(task)),
        packs_(call == HostCall::kPack),
        sized_(call == HostCall::kLaunchAtSize) {}

  std::string text() {
    if (sized_) body_ = sized_opening(workload_);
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
    const std::string declarator =
        sized_ ? sized_declarator(symbol_, workload_)
               : fmt::format("{}_{}(const hone_buffers* buffers, [[maybe_unused]] void* stream)",
                             symbol_, packs_ ? "pack" : "launch");
    return fmt::format("\nconst char* {} {{\n  using namespace hone_export;\n{}  return {};\n}}\n",
                       declarator, body_, packs_ ? "finish(stream)" : "nullptr");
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

  std::optional<std::string> by_size(const Kernel& kernel, SizeRule::Target target, size_t argument,
                                     size_t axis = 0) const {
    return sized_ ? sized_number(workload_, kernel, target, argument, axis) : std::nullopt;
  }

  std::string shape(const Kernel& kernel) const {
    std::string name = kernel.entry + "_shape";
    for (size_t axis = 0; axis < kernel.grid.size(); ++axis) {
      if (const auto blocks = by_size(kernel, SizeRule::Target::kGrid, 0, axis)) {
        name = fmt::format("with_grid({}, &dim3::{}, {})", name, "xyz"[axis], *blocks);
      }
    }
    return name;
  }

  /// The address of the buffer whose number an expression gives.
  std::string address_by_size(const std::string& number) {
    if (!std::exchange(has_addresses_, true)) {
      std::vector<std::string> all;
      for (int i = 0; i < kMaxBuffers; ++i) all.push_back(address(static_cast<Buffer>(i)));
      body_ += fmt::format("  const void* const addresses[] = {};\n", braced(all));
    }
    return fmt::format("addresses[{}]", number);
  }

  std::string add_tensor_map(const Kernel& kernel, size_t argument) {
    const auto& map = std::get<TensorMap>(kernel.arguments[argument]);
    const auto numbers = [&](SizeRule::Target target, const std::vector<int64_t>& at_top) {
      std::vector<std::string> texts;
      for (const int64_t value : at_top) {
        const auto sized = by_size(kernel, target, argument, texts.size());
        texts.push_back(sized ? fmt::format("cuuint64_t({})", *sized) : std::to_string(value));
      }
      return braced(texts);
    };
    std::string name = fmt::format("map_{}", ++maps_);
    body_ += fmt::format("  CUtensorMap {};\n", name);
    add("encode({}, {},\n      {{{}, {}, {}, {}, {}, {},\n       {}, {}, CU_TENSOR_MAP_SWIZZLE_{}, "
        "{}, {}, {}}})",
        name, address(map.buffer), map.offset_bytes, map.data_type, map.element_bytes(),
        map.extents.size(), numbers(SizeRule::Target::kExtent, map.extents),
        numbers(SizeRule::Target::kStrideBytes, map.stride_bytes), braced(map.element_strides),
        braced(map.box), map.swizzle_bytes == 0 ? "NONE" : fmt::format("{}B", map.swizzle_bytes),
        map.im2col, braced(map.lower_corner), braced(map.upper_corner));
    return name;
  }

  void add_launch(const Kernel& kernel) {
    for (const SymbolCopy& copy : kernel.symbols) {
      add("failure(cudaMemcpyToSymbolAsync({}::{}, {}, {}, 0, cudaMemcpyDeviceToDevice, "
          "cudaStream_t(stream)))",
          symbol_, copy.symbol, address(copy.buffer), copy.bytes);
    }
    std::string call = entry(kernel);
    if (!plan_.is_cpu()) call += fmt::format(", {}, stream", shape(kernel));
    for (size_t i = 0; i < kernel.arguments.size(); ++i) {
      call += i % 5 == 0 ? ",\n      " : ", ";
      const Argument& argument = kernel.arguments[i];
      const auto sized = by_size(kernel, SizeRule::Target::kArgument, i);
      if (std::holds_alternative<TensorMap>(argument)) {
        call += add_tensor_map(kernel, i);
      } else if (const auto* buffer = std::get_if<Buffer>(&argument)) {
        call += sized ? address_by_size(*sized) : address(*buffer);
      } else {
        call += sized.value_or(fmt::format("{}LL", std::get<int64_t>(argument)));
      }
    }
    add("launch({})", call);
  }

  const ExportPlan& plan_;
  const Workload& workload_;
  const Recipe& recipe_;
  Signature signature_;
  std::string symbol_;
  bool packs_, sized_;
  bool has_addresses_ = false;
  std::string body_;
  int maps_ = 0;
};

}  // namespace

std::string host_function(const ExportPlan& plan, size_t task, HostCall call) {
  return HostFunction(plan, task, call).text();
}

}  // namespace hone
