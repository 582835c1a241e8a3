#include "templates/support/sizes.h"

#include <fmt/format.h>

#include <algorithm>

#include "templates/support/program.h"
#include "workload/range.h"

namespace hone {

std::string KernelSizes::define(std::string_view type, std::string_view name,
                                const SizeFormula& value) {
  if (!value.varies()) return fmt::format("constexpr {} {} = {};\n", type, name, value.top());
  ending_ += fmt::format("#undef {}\n", name);
  return fmt::format("#define {} static_cast<{}>({})\n", name, type, reading(value));
}

std::string KernelSizes::define(const Parameters& parameters) {
  std::string text;
  for (const auto& [name, value] : parameters) {
    const std::string_view type = value.top() <= kMaxExtent ? "int" : "long long";
    text += define(value.varies() ? type : "auto", name, value);
  }
  return text;
}

std::string KernelSizes::define(std::string_view type, const Parameters& parameters) {
  std::string text;
  for (const auto& [name, value] : parameters) text += define(type, name, value);
  return text;
}

std::string KernelSizes::define_with_tops(std::string_view type, const Parameters& parameters) {
  std::string text;
  for (const auto& [name, value] : parameters) {
    text += define(type, name, value) + define(type, fmt::format("MOST_{}", name), value.top());
  }
  return text;
}

std::string GpuSizes::reading(const SizeFormula& value) {
  auto rule = std::ranges::find(kernel_.rules, value.text(), &SizeRule::formula);
  if (rule == kernel_.rules.end()) {
    rule = kernel_.rules.insert(
        rule,
        {SizeRule::Target::kArgument, static_cast<int>(kernel_.arguments.size()), 0, value.text()});
    kernel_.arguments.emplace_back(value.top());
  }
  return fmt::format("integer_argument<{}>()", rule->argument);
}

std::string GpuSizes::opening() const {
  std::string text = "#define HONE_SIZES";
  if (kernel_.arguments.size() == first_) return text + "\n";
  for (size_t i = first_; i < kernel_.arguments.size(); ++i) text += " , i64";
  return fmt::format("{}\n{}", text, kernel_file("device/sizes.cuh"));
}

void GpuSizes::set_launch(const SizeFormula& blocks, const std::vector<SizedMap>& maps) {
  kernel_.grid = {blocks.top(), 1, 1};
  if (blocks.varies()) kernel_.rules.push_back({SizeRule::Target::kGrid, 0, 0, blocks.text()});
  for (const SizedMap& map : maps) {
    for (SizeRule rule : map.rules) {
      rule.argument = static_cast<int>(kernel_.arguments.size());
      kernel_.rules.push_back(std::move(rule));
    }
    kernel_.arguments.emplace_back(static_cast<const TensorMap&>(map));
  }
}

CpuSizes::CpuSizes(Workload workload, std::vector<Argument> buffers)
    : workload_(std::move(workload)), kernel_{.arguments = std::move(buffers)} {
  if (!workload_.is_ranged()) {
    opening_ = "static void read_sizes(void* const*) {}\n";
    return;
  }
  const Signature signature = workload_.signature();
  const auto one = static_cast<int64_t>(
      std::ranges::find(signature.parameters, ParameterRole::kOutput, &Parameter::role)->buffer);
  int64_t zero = 0;
  while (signature.find(static_cast<Buffer>(zero)) != nullptr) ++zero;

  std::vector<size_t> starts{kernel_.arguments.size()};
  for (const SizeRange& range : size_ranges(workload_)) {
    const SizeFormula size = SizeFormula::size(workload_, range.name, range.most);
    for (int64_t place = 1; size.varies() && place <= range.most; place *= 2) {
      const SizeFormula buffer = size / place % 2 * (one - zero) + zero;
      kernel_.rules.push_back({SizeRule::Target::kArgument,
                               static_cast<int>(kernel_.arguments.size()), 0, buffer.text()});
      kernel_.arguments.emplace_back(static_cast<Buffer>(buffer.top()));
    }
    starts.push_back(kernel_.arguments.size());
  }
  opening_ = fmt::format("constexpr int FREE_SIZES = {}, FIRST_DIGITS[] = {{{}}};\n{}",
                         starts.size() - 1, fmt::join(starts, ", "), kernel_file("cpu/sizes.inc"));
}

std::string CpuSizes::reading(const SizeFormula& value) {
  return formula_in_c(value.text(), workload_.op().free_sizes(), "free_sizes");
}

Kernel CpuSizes::kernel(std::string entry) const {
  Kernel result = kernel_;
  result.entry = std::move(entry);
  return result;
}

}  // namespace hone
