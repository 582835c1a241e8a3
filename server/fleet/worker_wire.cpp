#include "server/fleet/worker_wire.h"

#include "common/error.h"
#include "common/text.h"
#include "hone/v1/tuning_service.pb.h"
#include "hone/v1/worker_service.pb.h"
#include "workload/wire.h"

namespace hone::server {
namespace {

constexpr int kMaxSlots = 4096;

TrialReport read_trial(const v1::TrialReport& message, const Operators& operators) {
  if (!v1::Role_IsValid(message.role())) bad_input("its role is unknown");
  TrialReport trial{.index = message.index(),
                    .result = from_proto(message.result()),
                    .config = parse_config(message.config()),
                    .role = static_cast<RecordRole>(message.role())};
  if (trial.result.outcome == Outcome::kOk && !message.artifact().empty()) {
    trial.artifact = read_artifact(message.artifact(), operators);
  }
  return trial;
}

void write_work(const SearchWork& work, v1::LeaseItem& item) {
  item.mutable_search()->set_template_name(work.template_name);
  item.mutable_search()->set_config(hone::to_text(work.config));
  item.mutable_search()->set_leader_us(work.leader_us);
  item.mutable_search()->set_afresh(work.afresh);
}

void write_work(const SweepWork& work, v1::LeaseItem& item) {
  item.mutable_sweep()->set_library(work.library);
  item.mutable_sweep()->set_first_picks_only(work.first_picks_only);
}

void write_work(const FinalWork& work, v1::LeaseItem& item) {
  for (const Record& record : work.entries) {
    v1::LeaseItem::Final::Entry& entry = *item.mutable_final_round()->add_entries();
    entry.set_trial(record.id);
    entry.set_artifact_hash(record.artifact_hash);
    entry.set_role(static_cast<v1::Role>(record.role));
  }
}

void write_worker(const Worker& worker, v1::WorkerList::Worker& message) {
  message.set_id(worker.id);
  message.set_label(worker.info.label);
  message.set_device(worker.device);
  message.set_toolchain(worker.info.toolchain);
  message.set_held(static_cast<int>(worker.leases.size()));
  message.set_trials(worker.trials);
  message.set_draining(worker.draining);
  message.set_last_fault(worker.last_fault);
  message.set_benched(worker.checks.benched());
}

}  // namespace

WorkerInfo read_worker(const v1::RegisterRequest& request, const Catalogue& catalogue) {
  if (request.templates_hash() != catalogue.templates_hash()) {
    bad_input("this worker's kernel templates differ from the server's; run one build of Hone");
  }
  if (request.timing_version() != kTimingVersion || request.validator_epoch() != kValidatorEpoch) {
    bad_input("this worker validates or times unlike the server's build; run one build of Hone");
  }
  if (request.search_slots() < 1 || request.search_slots() > kMaxSlots ||
      request.sweep_slots() < 0 || request.sweep_slots() > kMaxSlots) {
    bad_input("a worker needs from 1 to {0} search slots, and up to {0} sweep slots", kMaxSlots);
  }
  WorkerInfo info{.device = from_proto(request.device()),
                  .label = clean_text(request.label(), kMaxLabelBytes),
                  .toolchain = clean_text(request.toolchain(), kMaxMessageBytes),
                  .search_slots = request.search_slots(),
                  .sweep_slots = request.sweep_slots(),
                  .allows_authored_kernels = request.allows_authored_kernels()};
  check_plausible(info.device);
  for (const std::string& library : request.libraries()) {
    if (!is_vendor_library(library)) bad_input("unknown library \"{}\"", clean_text(library, 60));
    if (info.sweep_slots > 0) info.libraries.insert(library);
  }
  return info;
}

v1::WorkerList list_workers(const Leases& leases) {
  v1::WorkerList list;
  for (const auto& [id, worker] : leases.workers()) write_worker(worker, *list.add_workers());
  return list;
}

ItemReport read_report(const v1::ItemReport& message, const Operators& operators) {
  ItemReport report{.fence = message.fence(),
                    .done = message.done(),
                    .fault = clean_text(message.fault(), kMaxMessageBytes)};
  try {
    for (const v1::TrialReport& trial : message.trials())
      report.trials.push_back(read_trial(trial, operators));
  } catch (const Error& error) {
    report.fault = fmt::format("its report cannot be read: {}", error.what());
  }
  return report;
}

void write_grant(const Grant& grant, v1::LeaseReply& reply) {
  for (const LeaseItem& item : grant.items) {
    v1::LeaseItem& message = *reply.add_items();
    message.set_fence(item.fence);
    for (const std::string& hash : item.kernels) message.add_kernels(hash);
    message.set_workload(to_text(item.workload));
    *message.mutable_timing() = to_proto(item.timing);
    std::visit([&](const auto& work) { write_work(work, message); }, item.work.what);
  }
  for (const int64_t fence : grant.withdrawn) reply.add_withdrawn(fence);
}

}  // namespace hone::server
