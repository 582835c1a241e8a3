#include "server/queries/rechecks.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/error.h"
#include "common/text.h"
#include "schedule_db/compatibility.h"
#include "workload/wire.h"

namespace hone::server {
namespace {

constexpr int kLongestRecheckPauseS = 600;

/// The record that a worker is trying again, or 0.
int64_t rechecked_by(const Worker& worker) {
  for (const auto& [fence, lease] : worker.leases) {
    if (lease.job == kRecheckJob) return std::get<FinalWork>(lease.item.work.what).entries[0].id;
  }
  return 0;
}

}  // namespace

void Rechecks::reload() {
  waiting_.clear();
  for (const int64_t id : environment_.db.waiting_rechecks()) {
    try {
      // An outdated record's stored kernel is not the one that clients get.
      if (const Record record = environment_.db.finalist(id); !record.outdated) admit(record);
    } catch (const Error& error) {
      spdlog::warn("record {} cannot be tried again: {}", id, error.what());
    }
  }
}

void Rechecks::admit(const Record& record) {
  Recipe needs;
  try {
    needs = parse_artifact(environment_.db.artifact(record.artifact_hash).value_or(""));
  } catch (const Error& error) {
    // Any other kind of error would be taken for a failure of the whole database.
    bad_input("record {} cannot be tried again: {}", record.id, error.what());
  }
  needs.source = needs.source.substr(0, 1);
  needs.binary = needs.binary.substr(0, 1);
  waiting_[record.id] = {record, std::move(needs)};
}

void Rechecks::report_failure(int64_t id, const std::string& message) {
  const Record record = environment_.db.finalist(id);
  if (record.is_authored()) {
    bad_input(
        "record {} is an authored kernel, which only an author's job may run; tell its author, or "
        "have an admin revoke it",
        id);
  }
  if (!record.invalid.empty() || record.outdated || waiting_.contains(id)) return;
  admit(record);
  environment_.db.set_recheck(record, Recheck::kWaiting, message);
  spdlog::info("a client could not launch record {}: {}", id, clean_text(message, 200));
}

bool Rechecks::suits(const Waiting& waiting, const Worker& worker) {
  if (waiting.record.key.device != worker.device) return false;
  if (waiting.record.toolchain == worker.info.toolchain) return true;
  const v1::Environment environment = environment_of(worker.info.toolchain);
  return !why_incompatible(waiting.needs, environment) &&
         (waiting.needs.binary.empty() || loads_binaries_of(waiting.record.toolchain, environment));
}

void Rechecks::grant(Leases& leases, Worker& worker, Grant& grant) {
  if (waiting_.empty() || rechecked_by(worker) != 0) return;
  const double now_s = environment_.now_s();
  for (const auto& entry : waiting_) {
    const Waiting& waiting = entry.second;
    const auto holds_it = [&](const auto& any) { return rechecked_by(any.second) == entry.first; };
    if (now_s < waiting.not_before_s || !suits(waiting, worker) ||
        std::ranges::any_of(leases.workers(), holds_it)) {
      continue;
    }
    LeaseItem item{.workload = waiting.record.key.workload,
                   .timing = {.cache = waiting.record.key.cache},
                   .work = {FinalWork{{waiting.record}}}};
    grant.items.push_back(leases.grant(worker, {std::move(item), kRecheckJob, 0, now_s}).item);
    return;
  }
}

bool Rechecks::judge(const Worker& worker, const Lease& lease, const ItemReport& report) {
  if (report.trials.empty() && !report.done && report.fault.empty()) return false;
  const auto found = waiting_.find(std::get<FinalWork>(lease.item.work.what).entries[0].id);
  if (found == waiting_.end()) return true;
  Waiting& waiting = found->second;
  // Another toolchain's refusal to build or load it says nothing of the record.
  if (report.trials.empty() || (depends_on_toolchain(report.trials.front().result.outcome) &&
                                worker.info.toolchain != waiting.record.toolchain)) {
    const int pause_s = std::min(1 << std::min(waiting.faults++, 16), kLongestRecheckPauseS);
    waiting.not_before_s = environment_.now_s() + pause_s;
    return true;
  }
  const TrialResult& result = report.trials.front().result;
  const bool passed = result.outcome == Outcome::kOk;
  const std::string verdict =
      passed ? fmt::format("it passed on {}", worker.info.label)
             : fmt::format("a client reported it, and it failed again on {}: {}", worker.info.label,
                           result.message);
  if (!passed) environment_.db.revoke(waiting.record, result.outcome, verdict);
  environment_.db.set_recheck(waiting.record, passed ? Recheck::kPassed : Recheck::kFailed,
                              verdict);
  spdlog::info("record {}: {}", found->first, verdict);
  waiting_.erase(found);
  return true;
}

}  // namespace hone::server
