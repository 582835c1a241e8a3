#include "authored/kernel_recipe.h"

#include <algorithm>

#include "authored/source.h"

namespace hone::authored {
namespace {

std::vector<std::string> host_flags(const Device& device) {
  // Otherwise a kernel named like a function of the C library would not be the one that is called,
  // and every config would get the inline variables of the first that was loaded.
  std::vector<std::string> flags{"-fvisibility=hidden"};
  if (device.vector_bytes == 32) flags.emplace_back("-march=x86-64-v3");
  if (device.vector_bytes == 64) flags.emplace_back("-march=x86-64-v4");
  return flags;
}

}  // namespace

std::vector<Passed> implementing_arguments(const Definition& definition, const OpenOperator& open,
                                           const Workload& workload) {
  std::vector<Text> names;
  for (const Definition::Argument& argument : definition.arguments())
    names.push_back(argument.name());
  for (size_t i = 0; definition.arguments().empty() && i < open.usual_arguments.size(); ++i) {
    names.emplace_back(definition.implements()).set_text(open.usual_arguments[i]);
  }
  const Signature signature = workload.signature();
  std::vector<Passed> passed;
  for (const Text& name : names) {
    // The recipe has no packed buffer, so that one's address is null.
    Passed& added = passed.emplace_back(Passed{.name = name, .value = Buffer::kPacked});
    const auto found = std::ranges::find(signature.parameters, name.text(), &Parameter::name);
    if (found == signature.parameters.end()) continue;
    added.value = found->buffer;
    if (!found->opaque) added.type = found->type;
  }
  return passed;
}

Objection why_arguments_differ(const Definition& definition, const OpenOperator& open,
                               const Workload& workload) {
  const std::vector<Passed> passed = implementing_arguments(definition, open, workload);
  for (const Parameter& parameter : workload.signature().parameters) {
    const auto is_it = [&](const Passed& each) { return each.name.text() == parameter.name; };
    if (std::ranges::none_of(passed, is_it))
      return "its arguments do not include " + parameter.name;
  }
  return std::nullopt;
}

Recipe make_recipe(const Definition& definition, const RecipeInputs& inputs, Kernel launch_shape) {
  const Device& device = inputs.device;
  const bool for_cpu = definition.for_cpu();
  Recipe recipe{
      .kind = for_cpu ? RecipeKind::kCpu : RecipeKind::kGenerated,
      .workload = to_text(inputs.workload),
      .target = for_cpu ? cpu_target(device)
                        : fmt::format("sm_{}{}", device.compute_capability,
                                      device.compute_capability == 90 ? "a" : ""),
      .source = kernel_source(definition, inputs.constants, inputs.config, inputs.arguments),
      .launch = {std::move(launch_shape)},
      .deterministic = definition.deterministic(),
      .arithmetic = std::string(kArithmetic)};
  if (for_cpu) recipe.compile_flags = host_flags(device);
  for (const Text& flag : definition.flags()) recipe.compile_flags.push_back(flag.text());
  Kernel& kernel = recipe.launch.front();
  kernel.entry = definition.entry().text() + std::string(for_cpu ? kByAddresses : "");
  for (const Passed& argument : inputs.arguments) {
    if (const auto* buffer = std::get_if<Buffer>(&argument.value)) {
      kernel.arguments.emplace_back(*buffer);
      if (argument.symbol.empty()) continue;
      kernel.symbols.push_back(
          {argument.symbol, *buffer, inputs.workload.signature().bytes(*buffer)});
    } else if (!for_cpu) {
      kernel.arguments.emplace_back(std::get<int64_t>(argument.value));
    }
  }
  return recipe;
}

}  // namespace hone::authored
