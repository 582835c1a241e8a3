#include "engine/served_kernels.h"

#include "client/loaded_kernel.h"
#include "common/error.h"
#include "workload/wire.h"

namespace hone::engine {
namespace {

/// Runs `work`, and gives any error of the public client as Hone's own.
void through_client(const std::function<void()>& work) {
  try {
    work();
  } catch (const client::Error& error) {
    using enum ErrorKind;
    throw Error(std::array{kFailed, kBadInput, kNotFound, kUnavailable}.at(error.status() - 1),
                error.what());
  }
}

}  // namespace

ServedKernels::ServedKernels(const client::ClientOptions& records,
                             const std::vector<Workload>& workloads, const LocalDevice& target,
                             bool no_vendor) {
  const bool on_cpu = target.device.kind == DeviceKind::kCpu;
  const std::string device = on_cpu ? "cpu" : fmt::format("cuda:{}", target.ordinal);
  for (const Workload& workload : workloads) {
    if (on_cpu && workload.precision() != Precision::kFp32) {
      bad_input("the model has {} layers, and the CPU computes in fp32 only; pass --precision fp32",
                to_text(workload.precision()));
    }
  }
  if (workloads.empty()) return;
  std::vector<std::string> texts;
  for (const Workload& workload : workloads) texts.push_back(to_text(workload));
  std::vector<client::Answer> answers;
  const client::QueryOptions options{
      .device = device, .generated_only = no_vendor, .allow_fallback = true};
  through_client([&] { answers = client::Client(records).query_all(texts, options); });
  for (size_t i = 0; i < texts.size(); ++i) {
    if (!answers[i])
      bad_input("there is no kernel for {}: {}", texts[i], answers[i].info().message);
    answers_.emplace(texts[i], answers[i]);
  }
}

const hone_answer_info& ServedKernels::info(const Workload& workload) const {
  return answers_.at(to_text(workload)).info();
}

std::vector<std::string> ServedKernels::nodes_on_fallback(const Plan& plan) const {
  std::vector<std::string> nodes;
  for (const Step& step : plan.steps) {
    const Layer* layer = step.call.layer;
    if (layer != nullptr && info(layer->workload).unmeasured != 0) nodes.push_back(step.node);
  }
  return nodes;
}

ChosenKernel ServedKernels::kernel_for(const Workload& workload) const {
  const hone_answer_info& answer = info(workload);
  Recipe recipe = parse_artifact({static_cast<const char*>(answer.recipe), answer.recipe_bytes});
  complete_binary(recipe, answer.toolchain);
  return {std::move(recipe), answer.template_name, answer.unmeasured == 0 ? answer.latency_us : 0};
}

}  // namespace hone::engine
