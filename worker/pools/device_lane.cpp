#include "worker/pools/device_lane.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "authored/kernel_operator.h"
#include "common/error.h"

namespace hone {
namespace {

constexpr double kReferenceLimitS = 120;

/// Far more than the slowest honest candidate needs for all its launches.
double default_timeout_s(const MeasureJob& job) {
  const auto flops = static_cast<double>(job.workload.flops());
  const auto bytes = static_cast<double>(job.workload.op().least_traffic_bytes());
  const auto has = [&](auto is_of_kind) {
    return std::ranges::any_of(
        job.entries, [&](const Finalist& entry) { return is_of_kind(entry.recipe.kind); });
  };
  if (has([](RecipeKind kind) { return kind == RecipeKind::kCpu; })) return 20 + 1e-8 * flops;
  // A library loads its kernels at their first launch.
  return (has(is_vendor) ? 20 : 3) + 1e-10 * flops + 2e-9 * bytes;
}

std::vector<std::string> runner_command(const PipelineOptions& options) {
  std::vector<std::string> command = options.runner_wrapper;
  command.push_back(options.runner_program);
  return command;
}

Verdict fatal_verdict(const MeasureJob& job, size_t entry, Outcome outcome, std::string message) {
  Verdict verdict{.results = std::vector<TrialResult>(job.entries.size()), .fatal_entry = entry};
  verdict.results.at(entry) = {outcome, std::move(message)};
  return verdict;
}

void adopt_result(Measurement& measurement, TrialResult result) {
  result.compile_ms = measurement.result.compile_ms;
  measurement.result = std::move(result);
}

void log_job(const MeasureJob& job, const Counters& spent, double seconds) {
  const std::string kind = job.final ? fmt::format("final of {}", job.entries.size())
                           : is_vendor(job.entries.front().recipe.kind) ? "vendor trial"
                                                                        : "trial";
  spdlog::debug(
      "{} took {:.1f} ms (reference {:.1f}, load {:.1f}, validate {:.1f}, time {:.1f}): {}", kind,
      1e3 * seconds, 1e3 * spent.reference_s, 1e3 * spent.load_s, 1e3 * spent.validate_s,
      1e3 * spent.time_s, to_text(job.workload));
}

}  // namespace

DeviceLane::DeviceLane(const PipelineOptions& options, const Setup& setup, size_t planners,
                       SharedCounters& counters)
    : dependent_launch_(options.dependent_launch),
      wrapped_(!options.runner_wrapper.empty()),
      counters_(counters),
      runner_(runner_command(options), setup, planners + 1),
      planner_(runner_, planners, counters),
      thread_(1) {
  runner_.acquire();
}

void DeviceLane::interrupt() {
  runner_.close();
  planner_.close();
}

void DeviceLane::close() {
  interrupt();
  thread_.finish();
}

void DeviceLane::measure(SubmissionPtr submission, Urgency urgency,
                         std::vector<Measurement> measurements, VendorPlanner::Hold hold) {
  thread_.post(urgency,
               [this, urgency, submission = std::move(submission),
                measurements = std::move(measurements), hold = std::move(hold)](size_t) mutable {
                 submission->advance([&] {
                   if (idle_since_) counters_.add({.idle_s = seconds_since(*idle_since_)});
                   idle_since_.reset();
                   run(*submission, urgency == Urgency::kFinal, measurements);
                   idle_since_ = std::chrono::steady_clock::now();
                   counters_.add({.trials = std::ssize(measurements)});
                   submission->deliver(std::move(measurements));
                 });
               });
}

/// The vendor has a leader of its own, since its best is wanted even when it is far behind.
double& DeviceLane::leader_us(const TrialSetting& setting, RecipeKind kind) {
  constexpr size_t kMostLeaders = 10'000;
  if (leaders_.size() > kMostLeaders) leaders_.clear();
  return leaders_[fmt::format("{} {} {}", to_key(setting.workload), to_text(setting.timing.cache),
                              is_vendor(kind))];
}

void DeviceLane::run(const Submission& submission, bool final,
                     std::vector<Measurement>& measurements) {
  const TrialSetting& setting = submission.setting();
  const VendorPlanner::Hold quiet = final ? planner_.pause() : nullptr;
  double& leader = leader_us(setting, measurements.front().recipe.kind);
  if (setting.leader_us > 0 && !is_vendor(measurements.front().recipe.kind)) {
    leader = leader > 0 ? std::min(leader, setting.leader_us) : setting.leader_us;
  }
  // An entry that kills the runner is charged, and the rest start again without it.
  while (!submission.ended()) {
    MeasureJob job{setting.workload, setting.timing, leader, final, dependent_launch_};
    std::vector<Measurement*> standing;
    for (Measurement& measurement : measurements) {
      if (measurement.result.outcome != Outcome::kOk) continue;
      standing.push_back(&measurement);
      job.entries.push_back({measurement.recipe, measurement.role});
      job.entries.back().recipe.source.clear();
    }
    if (standing.empty()) return;
    const auto start = std::chrono::steady_clock::now();
    const Verdict verdict = run_in_runner(job);
    log_job(job, verdict.spent, seconds_since(start));
    if (verdict.fatal_entry) {
      adopt_result(*standing.at(*verdict.fatal_entry), verdict.results.at(*verdict.fatal_entry));
      continue;
    }
    for (size_t i = 0; i < standing.size(); ++i) adopt_result(*standing[i], verdict.results.at(i));
    if (verdict.only_baseline) standing.front()->role = Role::kBaseline;
    const TrialResult& first = verdict.results.front();
    if (!final && first.outcome == Outcome::kOk && (leader == 0 || first.latency_us < leader)) {
      leader = first.latency_us;
    }
    return;
  }
}

void DeviceLane::attach_definition(MeasureJob& job, const std::shared_ptr<Child>& child) {
  const auto* own = job.workload.as<authored::KernelOperator>();
  if (own == nullptr || !own->judge ||
      (last_told_.lock() == child && last_authored_ == job.workload))
    return;
  job.definition = *own->judge->definition;
  last_told_ = child;
  last_authored_ = job.workload;
}

Verdict DeviceLane::run_in_runner(MeasureJob job) {
  constexpr int kAttempts = 3;
  VendorPlanner::Hold alone;
  for (int attempt = 1;; ++attempt) {
    const std::shared_ptr<Child> child = runner_.acquire();
    Channel& channel = child->channels[0];
    attach_definition(job, child);
    const int64_t plans_before = planner_.finished();
    std::variant<Verdict, Announcement> ending;
    try {
      ending = converse(job, channel);
    } catch (const Error&) {
      runner_.retire(child);  // A fresh runner may do better.
      if (attempt > 1) throw;
      continue;
    }
    if (const auto* verdict = std::get_if<Verdict>(&ending)) {
      counters_.add(verdict->spent);
      if (verdict->fatal_entry) runner_.retire(child);
      return *verdict;
    }

    const auto [activity, entry] = std::get<Announcement>(ending);
    const int status = runner_.retire(child);
    const std::string overrun =
        fmt::format("outlasted the limit of {:g} s", limit_for(activity, job).count());
    // A plan can crash the runner too, or hold the driver's lock for long.
    const bool planning = !alone && planner_.started() > plans_before;
    if (activity == Activity::kHostReference && !planning &&
        (channel.timed_out() || !killed_from_outside(status))) {
      return fatal_verdict(job, entry, Outcome::kUnsupported,
                           fmt::format("{}it {}", kReferenceFailed,
                                       channel.timed_out() ? overrun : describe_status(status)));
    }
    if (activity != Activity::kOwnWork && !planning && channel.timed_out()) {
      return fatal_verdict(job, entry, Outcome::kTimeout, "it " + overrun);
    }
    if (activity != Activity::kOwnWork && !planning && !killed_from_outside(status)) {
      return fatal_verdict(job, entry, Outcome::kRuntimeError,
                           "the runner " + describe_status(status));
    }
    if (attempt == kAttempts || (channel.timed_out() && activity == Activity::kOwnWork)) {
      fail(ErrorKind::kUnavailable, "the runner {}, through no fault of the trial",
           channel.timed_out() ? overrun : describe_status(status));
    }
    alone = planner_.pause();  // So that a second failure can only be the trial's.
  }
}

std::variant<Verdict, Announcement> DeviceLane::converse(const MeasureJob& job,
                                                         Channel& channel) const {
  channel.send(serialize(job));
  Announcement last;
  while (const std::optional<std::string> bytes = channel.receive(limit_for(last.activity, job))) {
    Reply reply = parse_reply(*bytes);
    if (auto* verdict = std::get_if<Verdict>(&reply)) return std::move(*verdict);
    last = std::get<Announcement>(reply);
  }
  return last;
}

std::chrono::duration<double> DeviceLane::limit_for(Activity activity,
                                                    const MeasureJob& job) const {
  const TimingOptions& timing = job.timing;
  if (activity == Activity::kOwnWork) return std::chrono::hours(1);  // A CPU's reference is slow.
  if (activity == Activity::kHostReference)
    return std::chrono::duration<double>(std::max(timing.timeout_s, kReferenceLimitS));
  if (activity == Activity::kLoading) return std::chrono::minutes(3);
  if (timing.timeout_s > 0) return std::chrono::duration<double>(timing.timeout_s);
  const double asked_s = 4e-3 * timing.min_repeat_ms * std::max(timing.repeat, 5);
  return std::chrono::duration<double>((default_timeout_s(job) + asked_s) * (wrapped_ ? 100 : 1));
}

}  // namespace hone
