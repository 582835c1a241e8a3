#include "worker/daemon/agent.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <random>
#include <thread>

#include "common/error.h"
#include "common/pause.h"
#include "workload/wire.h"

namespace hone {
namespace {

/// A request to drain is noticed between leases, so this bounds how long that takes.
constexpr int kLeaseWaitMs = 250;
constexpr int kDrainingWaitMs = 20;

/// Pauses that double, with jitter so that workers do not all return at once.
class Backoff {
 public:
  bool is_first() const { return pause_ms_ == kFirstMs; }
  void reset() { pause_ms_ = kFirstMs; }

  void pause(const std::stop_token& stop) {
    const std::chrono::milliseconds length(
        std::uniform_int_distribution(pause_ms_ / 2, pause_ms_)(random_));
    pause_unless_stopped(stop, length);
    pause_ms_ = std::min(2 * pause_ms_, kLongestMs);
  }

 private:
  static constexpr int kFirstMs = 100;
  static constexpr int kLongestMs = 3000;
  int pause_ms_ = kFirstMs;
  std::minstd_rand random_{std::random_device()()};
};

v1::TrialReport trial_report(const Measurement& measurement, v1::LeaseItem::KindCase kind) {
  v1::TrialReport report;
  *report.mutable_result() = to_proto(measurement.result);
  if (kind != v1::LeaseItem::kFinalRound && measurement.result.outcome == Outcome::kOk) {
    report.set_artifact(to_artifact(measurement.recipe));
  }
  if (kind == v1::LeaseItem::kSweep) {
    report.set_config(to_text(measurement.config));
    report.set_role(measurement.role == Role::kBaseline ? v1::ROLE_BASELINE : v1::ROLE_CANDIDATE);
  }
  return report;
}

Callbacks callbacks_for(const v1::LeaseItem& item, const std::shared_ptr<Holdings>& holdings) {
  const int64_t fence = item.fence();
  const v1::LeaseItem::KindCase kind = item.kind_case();
  const auto on_result = [=](const Measurement& measurement) {
    holdings->add_trial(fence, trial_report(measurement, kind), kind == v1::LeaseItem::kSweep);
  };
  const auto on_done = [=](Ending ending, const std::string& message) {
    if (ending == Ending::kCancelled) return;
    if (ending == Ending::kFault) spdlog::warn("could not measure: {}", message);
    holdings->finish(fence, ending == Ending::kFault ? message : "");
  };
  return {on_result, on_done};
}

void log_stored(const v1::ReportRequest& report, const v1::ReportReply& reply) {
  for (const v1::ItemReport& item : report.items()) {
    if (std::ranges::count(reply.completed(), item.fence()) == 0) continue;
    for (const v1::TrialReport& trial : item.trials()) {
      spdlog::debug("the server stored a result of lease {}: {} us", item.fence(),
                    trial.result().latency_us());
    }
  }
}

/// No cache has seen its source, since a fence is never used again.
Recipe uncached_recipe(const v1::LeaseItem& item, const v1::RegisterRequest& worker,
                       const Catalogue& catalogue) {
  const std::string& name = item.search().template_name();
  const Template* family = catalogue.find_template(name);
  if (family == nullptr) bad_input("this worker has no template \"{}\"", name);
  Recipe recipe = family->recipe(catalogue.operators.parse(item.workload()),
                                 from_proto(worker.device()), parse_config(item.search().config()));
  recipe.source += fmt::format("\n// Lease {}.\n", item.fence());
  return recipe;
}

RecipeKind library_kind(const std::string& name) {
  if (name == "cudnn") return RecipeKind::kCudnn;
  if (name == "cublaslt") return RecipeKind::kCublasLt;
  bad_input("this worker knows no library \"{}\"", name);
}

}  // namespace

Agent::Agent(ServerLink& server, Pipeline& pipeline, size_t device,
             v1::RegisterRequest registration)
    : server_(server),
      pipeline_(pipeline),
      device_(device),
      registration_(std::move(registration)) {}

void Agent::run(const std::stop_token& drain) {
  const std::jthread reporter([this](const std::stop_token& stop) { report_until(stop); });
  Backoff backoff;
  while (registered_ || !drain.stop_requested()) {
    try {
      if (!registered_) {
        registered_ = server_.register_worker(registration_);
        spdlog::info("{} is worker {}", registration_.label(), registered_->worker());
      }
      if (!lease_once(drain.stop_requested())) return;
      backoff.reset();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kBadInput) throw;
      // With no server to report to, there is nothing to drain for.
      if (error.kind() == ErrorKind::kNotFound || drain.stop_requested()) forget_registration();
      if (backoff.is_first()) spdlog::warn("{}; trying again", error.what());
      backoff.pause(drain);
    }
  }
}

bool Agent::lease_once(bool draining) {
  v1::LeaseRequest request;
  request.set_worker(registered_->worker());
  for (const int64_t fence : holdings_->fences()) request.add_held(fence);
  request.set_draining(draining);
  request.set_wait_ms(
      std::min(draining ? kDrainingWaitMs : kLeaseWaitMs, registered_->expiry_ms() / 3));
  const v1::LeaseReply reply = server_.lease(request);
  for (const int64_t fence : reply.withdrawn()) withdraw(fence);
  for (const v1::LeaseItem& item : reply.items()) start(item);
  return !draining || request.held_size() > 0;
}

void Agent::start(const v1::LeaseItem& item) {
  holdings_->hold(registered_->worker(), item.fence());
  try {
    holdings_->set_ticket(item.fence(), submit(item));
  } catch (const Error& error) {
    spdlog::warn("could not start a leased item: {}", error.what());
    holdings_->finish(item.fence(), error.what());
  }
}

std::vector<authored::SharedKernel> Agent::kernels_of(const v1::LeaseItem& item) {
  constexpr size_t kKernelsKept = 16;
  std::vector<authored::SharedKernel> kernels;
  for (const std::string& hash : item.kernels()) {
    if (!registration_.allows_authored_kernels()) bad_input("this worker runs no authored kernels");
    auto known =
        std::ranges::find(recent_kernels_, hash, &authored::AuthoredKernel::definition_hash);
    if (known == recent_kernels_.end()) {
      if (recent_kernels_.size() == kKernelsKept) recent_kernels_.pop_back();
      recent_kernels_.push_front(
          authored::load_kernel(server_.artifact(hash), pipeline_.catalogue().operators));
      known = recent_kernels_.begin();
    }
    kernels.push_back(*known);
  }
  return kernels;
}

Ticket Agent::submit(const v1::LeaseItem& item) {
  const std::vector<authored::SharedKernel> kernels = kernels_of(item);
  const Workload workload = pipeline_.catalogue().operators.parse(item.workload());
  const TrialSetting setting{.device = device_,
                             .workload = workload,
                             .timing = from_proto(item.timing()),
                             .leader_us = item.search().leader_us(),
                             .kernels = kernels};
  const Callbacks callbacks = callbacks_for(item, holdings_);
  if (item.search().afresh()) {
    return pipeline_.submit_recipe(
        setting, uncached_recipe(item, registration_, pipeline_.catalogue()), callbacks);
  }
  if (item.has_search()) {
    return pipeline_.submit_trial(setting, item.search().template_name(),
                                  parse_config(item.search().config()), callbacks);
  }
  if (item.has_sweep()) {
    return pipeline_.submit_vendor_sweep(
        setting, library_kind(item.sweep().library()), callbacks,
        item.sweep().first_picks_only() ? Engines::kFirstPicks : Engines::kAll);
  }
  if (!item.has_final_round()) bad_input("this worker does not know that kind of item");
  std::vector<Finalist> finalists;
  for (const v1::LeaseItem::Final::Entry& entry : item.final_round().entries()) {
    finalists.push_back({parse_artifact(server_.artifact(entry.artifact_hash())),
                         entry.role() == v1::ROLE_BASELINE ? Role::kBaseline : Role::kCandidate});
  }
  return pipeline_.submit_final(setting, std::move(finalists), callbacks);
}

void Agent::withdraw(int64_t fence) {
  if (const std::optional<Ticket> ticket = holdings_->drop(fence)) pipeline_.cancel(*ticket);
}

void Agent::forget_registration() {
  for (const int64_t fence : holdings_->fences()) withdraw(fence);
  registered_.reset();
}

/// Whatever arrives while one report is on its way goes into the next, so a slow disk on the server
/// makes batches larger and never holds up the device.
void Agent::report_until(const std::stop_token& stop) {
  Backoff backoff;
  while (const std::optional<v1::ReportRequest> report = holdings_->next_report(stop)) {
    try {
      log_stored(*report, server_.report(*report));
      holdings_->acknowledge(*report);
      backoff.reset();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kBadInput) {
        // Sending it again would change nothing. The server hands on what we no longer hold.
        spdlog::error("the server refused a report: {}", error.what());
        for (const v1::ItemReport& item : report->items()) withdraw(item.fence());
      } else if (error.kind() == ErrorKind::kFailed && backoff.is_first()) {
        spdlog::warn("the server could not store a report: {}; trying again", error.what());
      }
      backoff.pause(stop);
    }
  }
}

}  // namespace hone
