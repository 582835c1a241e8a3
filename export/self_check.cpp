// check/: the operators' own references and bounds, with each task's inputs written as constants.
#include <fmt/format.h>

#include <span>

#include "export/host_check.h"
#include "export/plan.h"
#include "export/sized_launch.h"
#include "worker/harness/rig.h"
#include "workload/reference.h"
#include "workload/test_cases.h"

namespace hone {
namespace {

std::string tensor_source(const Parameter& parameter) {
  const portable::Tensor tensor = describe_tensor(parameter, 0);
  std::string type(to_text(parameter.type)), runs;
  type.front() = static_cast<char>(std::toupper(type.front()));
  for (const portable::Run& run : std::span(tensor.runs, tensor.run_count)) {
    runs += fmt::format("{{{}, {}}}, ", run.extent, run.stride);
  }
  return fmt::format("{{0, Type::k{}, {}, {}, {{{}}}}}", type, tensor.span, tensor.run_count, runs);
}

std::string round_source(const TestCase& test, const std::string& prefix,
                         const Signature& signature, const Recipe& recipe) {
  std::string inputs, patches, outputs;
  for (const auto& [buffer, range] : test.inputs.ranges) {
    const Parameter* parameter = signature.find(buffer);
    if (parameter == nullptr) continue;
    const auto slot = static_cast<int>(buffer);
    inputs += fmt::format("\n       {{{}, {{{}, Draw({}), {:.8e}f, {:.8e}f, {:#x}ULL}}}},", slot,
                          tensor_source(*parameter), static_cast<int>(range.draw), range.low,
                          range.high, portable::scramble(slot + 1));
  }
  for (const Patch& patch : test.inputs.patches) {
    const std::vector<unsigned char> bytes(patch.bytes.begin(), patch.bytes.end());
    patches += fmt::format("\n       {{{}, {}, {{{:#x}}}}},", static_cast<int>(patch.buffer),
                           patch.offset_bytes, fmt::join(bytes, ", "));
  }
  for (const auto& [buffer, bounds] : test.bounds) {
    const Parameter& output = *signature.find(buffer);
    outputs +=
        fmt::format("\n       {{{}, {}, {}, {},\n        {}, {}, {}, {}, {}, {}, {}, {}, {}}},",
                    static_cast<int>(buffer), tensor_source(output), output.elements(),
                    element_bytes(output.type), bounds.absolute, bounds.relative, bounds.noise,
                    bounds.least_size, bounds.rounding, bounds.counts_steps, bounds.spread_begin,
                    spreads_nan(recipe) ? bounds.spread_end : 0, bounds.scales_with_reference);
  }
  return fmt::format(
      "  task.rounds.push_back({{{},\n      {{{}}},\n      {{{}}},\n      {{{}}}}});\n",
      c_literal(prefix + test.label), inputs, patches, outputs);
}

/// Statements that fill in `task`.
std::string case_body(const Workload& workload, const Recipe& recipe, const std::string& prefix) {
  const Signature signature = with_own_buffers(workload.signature(), recipe);
  std::string body;
  for (const Parameter& parameter : signature.parameters) {
    body += fmt::format("  task.allocations.push_back({{{}, {}}});\n",
                        static_cast<int>(parameter.buffer), parameter.bytes());
  }
  const TestCases tests = workload.op().test_cases();
  body += round_source(tests.usual, prefix, signature, recipe);
  if (tests.non_finite) body += round_source(*tests.non_finite, prefix, signature, recipe);
  if (workload.op().host_reference() != nullptr) {
    body +=
        "  task.set_values = set_host_values;\n  task.compute_answers = compute_host_answers;\n";
  } else {
    const Reference reference = workload.op().reference();
    body += fmt::format("  task.compute_reference = reference_of({},\n      {{{:#x}}});\n",
                        reference.code->entry(), fmt::join(reference.job, ", "));
  }
  return body;
}

std::string case_function(const ExportPlan& plan, size_t index) {
  const Task& task = plan.list.tasks[index];
  const ExportedKernel& kernel = plan.kernels[index];
  std::string body = case_body(task.workload, kernel.recipe, "");
  std::vector<Workload> sizes = sizes_to_check(task.workload);
  sizes.resize(std::min<size_t>(sizes.size(), 2));
  for (const Workload& size : sizes) {
    body += fmt::format(
        "  task.smaller.push_back([] {{\n  Case task{{&{}_tasks[{}]}};\n{}"
        "  task.launch = [](const hone_buffers* buffers, void* stream) {{\n"
        "    return {}_launch_at({});\n  }};\n  return task;\n  }}());\n",
        plan.name, index, case_body(size, kernel.recipe, fmt::format("at {}, ", sizes_text(size))),
        plan.symbol(index), sized_arguments(task.workload, size));
  }
  return fmt::format(
      "\n// {}\ninline Case case_{}() {{\n  Case task{{&{}_tasks[{}], {}, {}, {}}};\n{}  return "
      "task;\n}}\n",
      to_text(task.workload), index + 1, plan.name, index, c_literal(kernel.template_name),
      std::max<size_t>(task.nodes.size(), 1), plan.cold_cache ? 0 : kernel.latency_us, body);
}

/// For nvcc, and for a folder that has them all.
std::string as_exported(std::string_view portable_source) {
  const std::string text = replace_all(portable_source, "workload/portable/", "");
  return replace_all(text, "__CUDACC_RTC__", "__CUDACC__");
}

}  // namespace

void add_self_check(const ExportPlan& plan, ExportFiles& files) {
  files["check/values.h"] = as_exported(portable_file("portable/values.h"));
  files["check/inspection.h"] = as_exported(harness_source("kernels/inspection.h"));
  if (!plan.is_cpu()) files["check/entries.cuh"] = harness_source("kernels/entries.cuh");
  files["check/device.h"] =
      export_file(plan.is_cpu() ? "files/device_cpu.inc" : "files/device_cuda.cuh");
  files["check/case.h"] = export_file("files/case.inc");
  files[fmt::format("check/self_check.{}", plan.suffix())] = export_file("files/self_check.cu");

  std::string includes, functions, calls;
  for (size_t task = 0; task < plan.kernels.size(); ++task) {
    functions += case_function(plan, task);
    calls += fmt::format("\n      case_{}(),", task + 1);
    const Workload& workload = plan.list.tasks[task].workload;
    if (workload.op().host_reference() != nullptr) {
      files[kHostReferencePath] = host_reference_source(workload);
      continue;
    }
    const ReferenceCode& code = *workload.op().reference().code;
    const std::string name = fmt::format("reference_{}.h", code.name);
    if (files.emplace("check/" + name, as_exported(code.source)).second) {
      includes += fmt::format("#include \"{}\"\n", name);
    }
  }
  files["check/cases.h"] = fmt::format(
      "#pragma once\n\n#include \"../{}.h\"\n#include \"case.h\"\n{}{}\n"
      "inline std::vector<Case> all_cases() {{\n  return {{{}\n  }};\n}}\n",
      plan.name, includes, functions, calls);
}

}  // namespace hone
