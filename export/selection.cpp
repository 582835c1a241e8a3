#include "export/selection.h"

#include "client/device_flag.h"
#include "client/target.h"
#include "common/error.h"
#include "common/text.h"
#include "schedule_db/covering.h"
#include "workload/range.h"
#include "workload/wire.h"

namespace hone {
namespace {

ExportedKernel kernel_of(const v1::Answer& answer) {
  const v1::Record& record = answer.record();
  return {.record = record.id(),
          .template_name = record.template_name(),
          .config = parse_config(record.config()),
          .latency_us = record.result().latency_us(),
          .imported = record.imported(),
          .stale = record.stale(),
          .recipe = from_proto(answer.recipe())};
}

v1::GetBestRequest export_request(const TaskList& list, Store& store, const KernelQuery& query) {
  v1::GetBestRequest request;
  const std::string device = lower_case(query.device);
  if (!query.architecture.empty() && (device.empty() || device == "cuda")) {
    set_query_target(request, query.architecture, store);
  } else {
    set_query_device(request, store, query.device);
  }
  request.set_cache(static_cast<v1::CacheMode>(query.cache));
  request.set_allow_fallback(query.allow_fallback);
  request.set_with_recipes(true);
  request.set_with_standings(true);
  request.mutable_options()->set_generated_only(true);
  for (const Task& task : list.tasks) request.add_workloads(to_text(task.workload));
  return request;
}

std::optional<ReplacedVendor> replaced_vendor(const v1::Standing& standing,
                                              const ExportedKernel& kernel) {
  const v1::Record& best = standing.best();
  if (!is_vendor_library(best.template_name())) return std::nullopt;
  ReplacedVendor replaced{best.template_name(), best.result().latency_us()};
  if (standing.has_best_generated() && standing.best_generated().id() == kernel.record) {
    replaced.cost_us = kernel.latency_us - replaced.latency_us;
  }
  return replaced;
}

/// A lock may name a range's record for one of its sizes.
v1::Answer locked_answer(Store& store, int64_t id, const std::string& workload) {
  v1::Answer answer = store.record(id);
  v1::Record& record = *answer.mutable_record();
  const Operators& operators = store.catalogue().operators;
  const Workload own = operators.parse(record.workload()), asked = operators.parse(workload);
  if (own == asked || !covers(own, asked)) return answer;
  record.set_range(record.workload());
  record.set_workload(workload);
  record.set_artifact_hash(artifact_hash_for(record.artifact_hash(), asked));
  if (answer.has_recipe()) {
    *answer.mutable_recipe() = to_proto(recipe_at(from_proto(answer.recipe()), asked));
  }
  return answer;
}

ExportedKernel locked_kernel(Store& store, const LockFile& lock, const LockedTask& task) {
  if (!task.generated) {
    fail(ErrorKind::kNotFound, "the lock holds only a vendor's kernel for \"{}\"", task.workload);
  }
  const LockedRecord& locked = *task.generated;
  const v1::Answer answer = locked_answer(store, locked.record, task.workload);
  const v1::Record& record = answer.record();
  // Since an epoch was raised, today's template may have built the locked config again.
  const bool may_be_rebuilt = answer.unmeasured() || record.imported();
  const bool is_same = record.template_name() == locked.template_name &&
                       record.config() == locked.config &&
                       (may_be_rebuilt || record.artifact_hash() == locked.artifact);
  if (!is_same || record.workload() != task.workload || record.device() != lock.device ||
      record.cache() != static_cast<v1::CacheMode>(lock.cache) ||
      is_vendor_library(record.template_name())) {
    fail(ErrorKind::kNotFound,
         "record {} is another kernel here; the lock is from another database", locked.record);
  }
  if (!answer.has_recipe()) fail(ErrorKind::kNotFound, "{}; lock again", answer.message());
  ExportedKernel kernel = kernel_of(answer);
  kernel.rebuilt = record.artifact_hash() != locked.artifact;
  kernel.latency_us = locked.latency_us;  // A later final may have timed it again.
  if (task.best.record != locked.record) {
    kernel.replaced = {task.best.template_name, task.best.latency_us,
                       locked.latency_us - task.best.latency_us};
  }
  return kernel;
}

/// Hone 0.1.0 tuned only convolutions and dense layers. A lock with just those, and no more or
/// fewer, repeats a build that had no other task.
void skip_later_operators(TaskList& list, const LockFile& lock) {
  const auto is_later = [](std::string_view workload) {
    return !workload.starts_with("conv2d") && !workload.starts_with("dense ");
  };
  const auto is_skipped = [&](const Task& task) { return is_later(to_text(task.workload)); };
  if (lock.tasks.empty() || std::ranges::any_of(lock.tasks, is_later, &LockedTask::workload) ||
      std::ranges::count_if(list.tasks, std::not_fn(is_skipped)) != std::ssize(lock.tasks)) {
    return;
  }
  std::erase_if(list.tasks, is_skipped);
}

}  // namespace

void select_best(ExportPlan& plan, Store& store, const KernelQuery& query) {
  const std::optional<int> architecture = parse_architecture(lower_case(query.architecture));
  if (!architecture && !query.architecture.empty()) {
    bad_input("--arch takes an architecture such as sm_86, not \"{}\"",
              clean_text(query.architecture, 60));
  }
  const v1::GetBestReply reply = store.best(export_request(plan.list, store, query));
  plan.cold_cache = query.cache == CacheMode::kCold;
  plan.device = reply.device().name();
  const auto& answers = reply.answers();
  const auto is_miss = [](const v1::Answer& answer) { return !answer.has_record(); };
  if (const auto miss = std::ranges::find_if(answers, is_miss); miss != answers.end()) {
    fail(ErrorKind::kNotFound, "no generated kernel for {} of {} tasks{}; for task {}, {}{}",
         std::ranges::count_if(answers, is_miss), answers.size(),
         plan.device.empty() ? "" : " on " + plan.device, miss - answers.begin() + 1,
         miss->message(),
         query.allow_fallback ? "" : "; tune with `tunectl submit`, or pass --fallback");
  }
  for (int i = 0; i < answers.size(); ++i) {
    ExportedKernel& kernel = plan.kernels.emplace_back(kernel_of(answers[i]));
    kernel.replaced = replaced_vendor(reply.standings(i), kernel);
  }
  if (architecture && *architecture != compute_capability_in(plan.device)) {
    bad_input("{} is not of the architecture {}", plan.device, query.architecture);
  }
}

void select_locked(ExportPlan& plan, Store& store, const LockFile& lock) {
  plan.device = lock.device;
  plan.cold_cache = lock.cache == CacheMode::kCold;
  skip_later_operators(plan.list, lock);
  for (const Task& task : plan.list.tasks) {
    const std::string workload = to_text(task.workload);
    const auto locked = std::ranges::find(lock.tasks, workload, &LockedTask::workload);
    if (locked == lock.tasks.end()) {
      fail(ErrorKind::kNotFound,
           "the lock has no record for \"{}\"; pass the source and flags that "
           "it was made with",
           workload);
    }
    plan.kernels.push_back(locked_kernel(store, lock, *locked));
  }
}

}  // namespace hone
