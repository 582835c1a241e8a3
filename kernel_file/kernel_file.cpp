#include "kernel_file/kernel_file.h"

#include <algorithm>
#include <set>

#include "authored/limits.h"
#include "common/suggestion.h"
#include "common/text.h"
#include "graph/sources/file.h"
#include "kernel_file/code_files.h"
#include "kernel_file/t1_file.h"
#include "kernel_file/toml_file.h"

namespace hone::authored {
namespace {

void set_sizes(Definition& definition, std::span<const std::string> settings) {
  std::vector<std::string> names;
  for (const Definition::Size& size : definition.sizes()) names.push_back(size.name().text());
  std::set<std::string> seen;
  for (const std::string_view setting : settings) {
    for (const std::string_view pair : split(setting, ",")) {
      const size_t equals = pair.find('=');
      const std::string name(trim(pair.substr(0, equals)));
      const std::optional<int64_t> value = parse_integer(trim(pair.substr(equals + 1)));
      if (equals == std::string_view::npos || !value || *value < 0 || *value > kMaxExtent) {
        bad_input("--size \"{}\" must look like rows=8192, with a value from 0 to {}",
                  clean_text(setting, 60), kMaxExtent);
      }
      const auto found = std::ranges::find(names, name);
      if (found == names.end()) {
        bad_input("{} has no size \"{}\"{}; it has {}", definition.file(), clean_text(name, 60),
                  did_you_mean(name, names),
                  names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", ")));
      }
      if (!seen.insert(name).second) bad_input("--size gives {} twice", name);
      definition.mutable_sizes(static_cast<int>(found - names.begin()))->set_value(*value);
    }
  }
}

}  // namespace

bool is_kernel_file(const std::filesystem::path& path) {
  const std::string name = lower_case(path.filename().string());
  if (name.ends_with(".toml") || name.ends_with(".toml.txt")) return true;
  std::error_code ignored;
  return name.ends_with(".json") && is_regular_file(path, ignored) &&
         file_size(path, ignored) <= kMaxFileBytes &&
         read_text_file(path, kMaxFileBytes).find("\"KernelSpecification\"") != std::string::npos;
}

SharedKernel read_kernel_file(const std::filesystem::path& path, const KernelFileOptions& options,
                              const Operators& operators) {
  Definition definition;
  definition.set_file(clean_text(path.filename().string(), 200));
  const std::string text = read_text_file(path, kMaxFileBytes);
  if (!options.reference.empty()) {
    definition.set_reference(
        read_code(options.reference.parent_path(), options.reference.filename(), {}));
  }
  const bool is_t1 = lower_case(path.extension().string()) == ".json";
  (is_t1 ? read_t1_file : read_toml_file)(text, path.parent_path(), definition);
  set_sizes(definition, options.sizes);
  SharedKernel kernel = load_kernel(definition.SerializeAsString(), operators);
  if (kernel->implements()) return kernel;
  const Workload workload = kernel->workloads().front();
  operators.parse(to_text(workload));  // Very many long names may not fit a workload's text.
  kernel->check_rules(workload);
  return kernel;
}

}  // namespace hone::authored
