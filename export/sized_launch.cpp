#include "export/sized_launch.h"

#include <fmt/format.h>

#include <utility>

#include "workload/size_formula.h"

namespace hone {

std::string sized_declarator(const std::string& symbol, const Workload& range) {
  std::string sizes;
  for (const SizeRange& each : size_ranges(range)) {
    if (each.varies()) sizes += fmt::format("long long {}, ", each.name);
  }
  return fmt::format("{}_launch_at(const hone_buffers* buffers, {}void* stream)", symbol, sizes);
}

std::string sized_arguments(const Workload& range, const Workload& size) {
  const std::vector<SizeRange> ranges = size_ranges(range);
  const std::vector<FreeSize> values = size.op().free_sizes();
  std::string text = "buffers, ";
  for (size_t i = 0; i < ranges.size(); ++i) {
    if (ranges[i].varies()) text += fmt::format("{}, ", values[i].value);
  }
  return text + "stream";
}

std::string sized_opening(const Workload& range) {
  std::string checks;
  std::vector<std::string> values;
  for (const SizeRange& each : size_ranges(range)) {
    values.push_back(each.varies() ? std::string(each.name) : std::to_string(each.most));
    if (!each.varies()) continue;
    checks += fmt::format("  if ({0} < {1} || {0} > {2}) return \"{0} must be from {1} to {2}\";\n",
                          each.name, each.least, each.most);
  }
  return fmt::format("{}  [[maybe_unused]] const long long sizes[] = {{{}}};\n  (void)stream;\n",
                     checks, fmt::join(values, ", "));
}

std::optional<std::string> sized_number(const Workload& range, const Kernel& kernel,
                                        SizeRule::Target target, size_t argument, size_t axis) {
  for (const SizeRule& rule : kernel.rules) {
    if (rule.target == target && std::cmp_equal(rule.argument, argument) &&
        std::cmp_equal(rule.axis, axis)) {
      return formula_in_c(rule.formula, range.op().free_sizes(), "sizes");
    }
  }
  return std::nullopt;
}

}  // namespace hone
