#include "engine/served_kernels.h"

#include "client/loaded_kernel.h"
#include "common/error.h"
#include "common/parallel.h"
#include "ops/norm/norm.h"
#include "workload/range.h"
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

ServedKernels::ServedKernels(const client::ClientOptions& records, const Plans& plans,
                             const LocalDevice& target, bool no_vendor, bool for_tuning) {
  const sizes::RangeGrouper& workloads = plans.workloads();
  const bool on_cpu = target.device.kind == DeviceKind::kCpu;
  const std::string device = on_cpu ? "cpu" : fmt::format("cuda:{}", target.ordinal);
  for (const Workload& workload : workloads.exact()) {
    if (on_cpu && workload.precision() != Precision::kFp32 && workload.as<Norm>() == nullptr) {
      bad_input("the model has {} layers, and the CPU computes in fp32 only; pass --precision fp32",
                to_text(workload.precision()));
    }
  }
  std::optional<client::Client> client;
  const auto ask = [&](const std::vector<std::string>& texts, bool allow_fallback) {
    std::vector<client::Answer> answers;
    if (texts.empty()) return answers;
    through_client([&] {
      if (!client) client.emplace(records);
      answers = client->query_all(
          texts, {.device = device, .generated_only = no_vendor, .allow_fallback = allow_fallback});
    });
    return answers;
  };

  std::map<std::string, size_t> numbers;
  std::vector<std::string> ranges;
  std::vector<bool> is_ranged;
  for (const Workload& workload : workloads.exact()) {
    const Workload& range = workloads.range_of(workload);
    const auto [entry, added] = numbers.try_emplace(to_text(range), ranges.size());
    index_of_[to_text(workload)] = entry->second;
    if (!added) continue;
    ranges.push_back(entry->first);
    is_ranged.push_back(range.is_ranged());
  }
  for (const client::Answer& answer : ask(ranges, true)) {
    served_.push_back({answer, is_ranged[served_.size()]});
  }

  // A size may have a record where its whole range has none, and a fallback where that has none.
  for (const bool allow_fallback : {false, true}) {
    std::vector<std::string> texts;
    for (const auto& [text, index] : index_of_) {
      const auto& [answer, of_range] = served_[index];
      if (of_range && (!answer || (!allow_fallback && answer.info().unmeasured != 0))) {
        texts.push_back(text);
      }
    }
    const std::vector<client::Answer> answers = ask(texts, allow_fallback);
    for (size_t i = 0; i < texts.size(); ++i) {
      if (!answers[i] && !allow_fallback) continue;
      index_of_[texts[i]] = served_.size();
      served_.push_back({answers[i]});
    }
  }
  for (const auto& [text, index] : index_of_) {
    const client::Answer& answer = served_[index].answer;
    if (!answer) bad_input("there is no kernel for {}: {}", text, answer.info().message);
  }
  if (on_cpu) return;

  // A fusion is taken only with a record. Its fallback only shows that it could get one.
  std::vector<std::string> fusions;
  for (const Workload& workload : plans.fusion_workloads().exact())
    fusions.push_back(to_text(workload));
  const std::vector<client::Answer> answers = ask(fusions, for_tuning);
  for (size_t i = 0; i < fusions.size(); ++i) {
    if (!answers[i]) {
      if (for_tuning) with_no_template_.insert(fusions[i]);
    } else if (answers[i].info().unmeasured == 0 &&
               index_of_.try_emplace(fusions[i], served_.size()).second) {
      served_.push_back({answers[i]});
    }
  }
}

bool ServedKernels::awaits_tuning(const Workload& workload) const {
  return !has_record(workload) && !with_no_template_.contains(to_text(workload));
}

RecordTimes ServedKernels::times() const {
  return [this](const Workload& workload) -> std::optional<double> {
    const auto found = index_of_.find(to_text(workload));
    if (found == index_of_.end()) return std::nullopt;
    const hone_answer_info& answer = served_[found->second].answer.info();
    return answer.unmeasured == 0 ? std::optional(answer.latency_us) : std::nullopt;
  };
}

std::vector<std::string> ServedKernels::nodes_on_fallback(const Plans& plans) const {
  std::vector<std::string> nodes;
  std::set<std::string_view> seen;
  for (const Plan* plan : plans.all()) {
    for (const Step& step : plan->steps) {
      const Layer* layer = step.call.layer;
      if (layer == nullptr || has_record(layer->workload)) continue;
      if (seen.insert(step.node).second) nodes.push_back(step.node);
    }
  }
  return nodes;
}

KernelSource ServedKernels::compile(const Plans& plans) const {
  std::vector<bool> is_used(served_.size());
  for (const Plan* plan : plans.all()) {
    for (const Workload& each : plan->workloads()) is_used[index_of_.at(to_text(each))] = true;
  }
  std::vector<Recipe> recipes(served_.size());
  in_parallel(served_.size(), [&](size_t i) {
    if (!is_used[i]) return;
    const hone_answer_info& answer = served_[i].answer.info();
    recipes[i] = parse_artifact({static_cast<const char*>(answer.recipe), answer.recipe_bytes});
    complete_binary(recipes[i], answer.toolchain);
    recipes[i].source.clear();
  });
  return [this, recipes = std::move(recipes)](const Workload& workload) -> ChosenKernel {
    const size_t index = index_of_.at(to_text(workload));
    const hone_answer_info& answer = served_[index].answer.info();
    return {served_[index].is_ranged ? recipe_at(recipes[index], workload) : recipes[index],
            answer.template_name, answer.unmeasured == 0 ? answer.latency_us : 0};
  };
}

}  // namespace hone::engine
