#include "worker/harness/harness.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <thread>

#include "common/arithmetic.h"
#include "common/error.h"
#include "worker/harness/checker.h"
#include "worker/harness/timing.h"
#include "workload/host_reference.h"
#include "workload/range.h"

namespace hone {
namespace {

/// An entry while it is measured. Each member uses those above it.
struct Subject {
  size_t index;
  const Finalist& entry;
  TrialResult& result;
  Workload wanted;    ///< The job's, or one size of its range.
  Workload workload;  ///< A baseline's may differ from that.
  TestCases tests;
  std::optional<Launcher> launcher;
  std::optional<Checker> checker;
  std::unique_ptr<Replay> replay;
  TimingPlan plan;
  bool beaten = false;  ///< One launch showed that it cannot lead.
  std::vector<double> samples;
  std::string stage;  ///< Of the checks past the first, to begin a failure's message.

  bool standing() const { return result.outcome == Outcome::kOk; }
};

bool uses_dependent_launch(const Recipe& recipe) {
  return std::ranges::any_of(recipe.launch, &Kernel::dependent_launch);
}

Placement roomy_placement(const Subject& subject) {
  return {.alignment_bytes = std::max(subject.entry.recipe.alignment_bytes, 256)};
}

/// One job, from loading to the verdict.
class Session {
 public:
  Session(Rig& rig, const Operators& operators, ProblemCache& problems, const MeasureJob& job,
          const Announce& announce)
      : rig_(rig), operators_(operators), problems_(problems), job_(job), announce_(announce) {
    verdict_.results.resize(job.entries.size());
    for (size_t i = 0; i < job.entries.size(); ++i) {
      subjects_.push_back({i, job.entries[i], verdict_.results[i], job.workload});
    }
  }

  Verdict run() {
    for (Subject& subject : subjects_) {
      const bool candidate = subject.entry.role == Role::kCandidate;
      load(subject);
      if (candidate) check_smaller_sizes(subject);
      if (candidate && is_engine_trial(subject)) screen_engine(subject);
      check_first(subject);
      if (candidate && job_.final) check_as_finalist(subject);
      record(subject);
    }
    if (job_.final) {
      time_final();
    } else {
      time_in_rounds(1);
    }
    for (Subject& subject : subjects_) check_after_timing(subject);
    announce_(Activity::kOwnWork, 0);
    return verdict_;
  }

 private:
  bool can_go_on(const Subject& subject) const {
    return subject.standing() && !subject.beaten && !verdict_.fatal_entry;
  }

  static void refuse(Subject& subject, Outcome outcome, std::string message) {
    subject.result.outcome = outcome;
    subject.result.message =
        subject.stage.empty() ? std::move(message) : fmt::format("{}: {}", subject.stage, message);
    subject.result.latency_us = subject.result.spread = 0;
  }

  /// Of a library's many engines, only the fastest is of any use.
  bool is_engine_trial(const Subject& subject) const {
    return !job_.final && is_vendor(subject.entry.recipe.kind);
  }

  static void drop(Subject& subject, double rough_us) {
    subject.beaten = true;
    subject.result.latency_us = rough_us;
  }

  /// Runs a step of a subject that still stands, and charges it with whatever goes wrong.
  void attempt(Subject& subject, Activity activity, double& seconds,
               const std::function<Flaw()>& step) {
    if (!can_go_on(subject)) return;
    const Stopwatch stopwatch(seconds);
    announce_(activity, subject.index);
    try {
      if (const Flaw flaw = step()) refuse(subject, Outcome::kWrongResult, *flaw);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kUnavailable) throw;
      const bool vendor = is_vendor(subject.entry.recipe.kind);
      refuse(subject, vendor ? Outcome::kUnsupported : Outcome::kLaunchError, error.what());
      if (const std::string damage = settle(); !damage.empty()) {
        refuse(subject, Outcome::kRuntimeError, damage);
        verdict_.fatal_entry = subject.index;
      }
    }
    if (job_.final && !subject.standing() && !verdict_.fatal_entry && subject.checker) {
      subject.checker->problem().restore_if_damaged();
    }
  }

  /// Waits for what a failed step left queued, and gives the damage that it did.
  std::string settle() {
    try {
      rig_.synchronise();
    } catch (const Error& error) {
      const std::string damage = rig_.damage();
      return damage.empty() ? error.what() : damage;
    }
    return rig_.damage();
  }

  std::shared_ptr<DeviceProblem> fetch_problem(Subject& subject, const TestCase& test,
                                               Placement placement) {
    if (!can_go_on(subject)) return nullptr;
    const Stopwatch stopwatch(verdict_.spent.reference_s);
    const bool is_on_host = subject.workload.op().host_reference() != nullptr;
    announce_(is_on_host ? Activity::kHostReference : Activity::kOwnWork, subject.index);
    try {
      return problems_.get({subject.workload.top(), test.inputs, placement});
    } catch (const ReferenceFailure& failure) {
      subject.result = {Outcome::kUnsupported, std::string(kReferenceFailed) + failure.what()};
      return nullptr;
    }
  }

  void load(Subject& subject, const Launcher* same_code = nullptr) {
    const Recipe& recipe = subject.entry.recipe;
    const int64_t own_bytes = recipe.packed_bytes + recipe.workspace_bytes;
    if (own_bytes > rig_.memory_bytes() / 3) {
      refuse(subject, Outcome::kUnsupported,
             fmt::format("it needs {} MiB of its own, over a third of the device's memory",
                         own_bytes >> 20));
    } else if (recipe.kind != RecipeKind::kCpu && recipe.least_driver > cuda_driver_version()) {
      refuse(subject, Outcome::kUnsupported,
             fmt::format("it needs driver version {}", recipe.least_driver));
    }
    attempt(subject, Activity::kLoading, verdict_.spent.load_s, [&] {
      subject.workload = operators_.parse(recipe.workload);
      // Only the job's own has the reference of an authored kernel.
      if (subject.workload == subject.wanted) subject.workload = subject.wanted;
      subject.tests = subject.workload.op().test_cases();
      if (subject.entry.role == Role::kCandidate && subject.workload != subject.wanted) {
        bad_input("the recipe is for another workload: {}", recipe.workload);
      }
      Vendor* vendor = is_vendor(recipe.kind) ? &rig_.vendor(recipe.kind) : nullptr;
      const bool may_round_sums = subject.entry.role == Role::kBaseline || !job_.final;
      subject.launcher.emplace(
          recipe, subject.workload.signature(),
          LaunchOptions{vendor, job_.dependent_launch, may_round_sums, same_code});
      const KernelResources used = subject.launcher->resources();
      subject.result.registers = used.registers;
      subject.result.local_bytes = used.local_bytes;
      subject.result.shared_bytes = used.shared_bytes;
      return Flaw();
    });
  }

  void check_first(Subject& subject) {
    const auto problem = fetch_problem(subject, subject.tests.usual, roomy_placement(subject));
    attempt(subject, Activity::kLaunching, verdict_.spent.validate_s, [&] {
      Checker& checker = subject.checker.emplace(rig_, problem, *subject.launcher, subject.entry,
                                                 subject.tests.usual);
      checker.poison();
      const double first_us = rig_.time_first(checker.call());
      Flaw flaw = checker.inspect();
      subject.result.error = checker.error();
      if (is_engine_trial(subject) && is_far_behind(first_us, job_.leader_us)) {
        drop(subject, first_us);
      }
      return flaw;
    });
  }

  void check_as_finalist(Subject& subject) {
    if (subject.tests.strict.empty()) check_strictly(subject, subject.tests.usual);
    for (const TestCase& test : subject.tests.strict) check_strictly(subject, test);
    check_non_finite(
        subject, [&](const std::string& flaw) { refuse(subject, Outcome::kWrongResult, flaw); });
  }

  /// Of a range. Each is launched as a client would launch it, from the same binary.
  void check_smaller_sizes(Subject& subject) {
    constexpr size_t kSizesInTrial = 2;
    std::vector<Workload> sizes = sizes_to_check(job_.workload);
    if (!job_.final && sizes.size() > kSizesInTrial) sizes.resize(kSizesInTrial);
    for (const Workload& size : sizes) {
      if (!can_go_on(subject)) return;
      Finalist entry;
      Subject smaller{subject.index, entry, subject.result, size};
      attempt(smaller, Activity::kLoading, verdict_.spent.load_s, [&] {
        entry.recipe = recipe_at(subject.entry.recipe, size);
        return Flaw();
      });
      load(smaller, &subject.launcher.value());
      check_first(smaller);
      if (job_.final) check_as_finalist(smaller);
      if (!subject.standing()) {
        subject.result.message = fmt::format("at {}: {}", sizes_text(size), subject.result.message);
      }
    }
  }

  void check_strictly(Subject& subject, const TestCase& test) {
    const Recipe& recipe = subject.entry.recipe;
    const auto problem = fetch_problem(subject, test, {true, recipe.alignment_bytes});
    attempt(subject, Activity::kLaunching, verdict_.spent.validate_s, [&] {
      subject.stage = test.label + " at new addresses";
      Checker checker(rig_, problem, *subject.launcher, subject.entry, test);
      Flaw flaw = checker.check_call();
      if (!flaw && uses_dependent_launch(recipe)) {
        subject.stage = "behind a kernel that writes late (is a wait missing?)";
        flaw = checker.check_behind_late_writer();
      }
      const Signature& signature = problem->signature();
      for (const Parameter& input : signature.parameters) {
        if (flaw || !recipe.residual_may_be_output || !input.may_alias) continue;
        const Parameter& output = *signature.find(*input.may_alias);
        if (input.strides != output.strides) continue;
        subject.stage = fmt::format("with the {} in the {}'s place", input.name, output.name);
        flaw = checker.check_in_place(input);
      }
      return flaw;
    });
  }

  void check_non_finite(Subject& subject, const std::function<void(const std::string&)>& on_flaw) {
    if (!subject.tests.non_finite) return;
    const TestCase& test = *subject.tests.non_finite;
    const auto problem = fetch_problem(subject, test, roomy_placement(subject));
    attempt(subject, Activity::kLaunching, verdict_.spent.validate_s, [&] {
      subject.stage = test.label;
      const Flaw flaw = Checker(rig_, problem, *subject.launcher, subject.entry, test).check_call();
      if (flaw) on_flaw(*flaw);
      subject.stage.clear();
      return Flaw();
    });
  }

  /// An engine that would fail its final for breaking a rule still tells the vendor's time.
  void screen_engine(Subject& subject) {
    const auto demote = [&](std::string_view reason) {
      verdict_.only_baseline = true;
      subject.result.message = fmt::format("it is never served: {}", reason);
    };
    const Recipe& recipe = subject.entry.recipe;
    attempt(subject, Activity::kLoading, verdict_.spent.load_s, [&] {
      if (rig_.vendor(recipe.kind).rounds_partial_sums(recipe))
        demote("it rounds parts of its sums to 16 bits");
      return Flaw();
    });
    if (verdict_.only_baseline) return;
    check_non_finite(subject, [&](const std::string& flaw) {
      demote(fmt::format("{}, {}", subject.stage, flaw));
    });
  }

  void record(Subject& subject) {
    attempt(subject, Activity::kLaunching, verdict_.spent.time_s, [&] {
      subject.stage = "in repeated calls";
      const Call call = subject.checker->call();
      subject.checker->poison();
      const double rough_us = rig_.time_once(call);
      // A search learns from its losers' times, so short ones need better than a lone launch.
      if (is_engine_trial(subject) ? is_behind(rough_us, job_.leader_us)
                                   : !job_.final && is_far_behind(rough_us, job_.leader_us)) {
        drop(subject, rough_us);
        return subject.checker->inspect_repeated();
      }
      subject.plan = job_.final ? plan_final_timing(rough_us, job_.timing)
                                : plan_search_timing(rough_us, job_.leader_us, job_.timing);
      subject.replay = rig_.record(call, subject.plan.launches, job_.timing.cache);
      return Flaw();
    });
  }

  /// The subjects take turns, so that a drift of the clock or the temperature touches all alike.
  void time_in_rounds(int rounds) {
    for (Subject& subject : subjects_) subject.samples.clear();
    for (int round = 0; round < rounds; ++round) {
      for (Subject& subject : subjects_) {
        const auto wanted = static_cast<int>(ceil_div(subject.plan.samples - round, rounds));
        if (wanted > 0) take_samples(subject, wanted);
      }
    }
  }

  void take_samples(Subject& subject, int count) {
    attempt(subject, Activity::kLaunching, verdict_.spent.time_s, [&] {
      subject.checker->problem().set_in_doubt(true);
      // The last in turn has left its own data in the caches.
      if (job_.final && subjects_.size() > 1) subject.replay->sample(1);
      for (const double sample : subject.replay->sample(count)) subject.samples.push_back(sample);
      const SampleSummary summary = summarise(subject.samples);
      subject.result.latency_us = summary.median;
      subject.result.spread = summary.spread;
      return Flaw();
    });
  }

  void time_final() {
    constexpr int kRounds = 3;
    time_in_rounds(kRounds);
    if (verdict_.fatal_entry || find_disturbance().empty()) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    time_in_rounds(kRounds);
    const std::string doubt = find_disturbance();
    for (Subject& subject : subjects_) {
      if (subject.standing()) subject.result.message = doubt;
    }
  }

  std::string find_disturbance() {
    const Stopwatch stopwatch(verdict_.spent.time_s);
    announce_(Activity::kOwnWork, 0);
    return rig_.disturbance();
  }

  void check_after_timing(Subject& subject) {
    attempt(subject, Activity::kLaunching, verdict_.spent.validate_s, [&]() -> Flaw {
      Checker& checker = *subject.checker;
      if (job_.final) {  // The others have used the output since.
        checker.poison();
        subject.replay->sample(1);
      }
      Flaw flaw = checker.inspect_repeated();
      const bool claims_same_bits = job_.final && subject.entry.recipe.deterministic &&
                                    subject.entry.role == Role::kCandidate;
      for (int calls = claims_same_bits ? 3 : 1; calls > 0 && !flaw; --calls) {
        flaw = checker.check_call();
      }
      if (flaw) return flaw;
      if (claims_same_bits && !checker.same_bits_so_far()) {
        return "its recipe claims the same bits on every run, and two runs differ";
      }
      return std::nullopt;
    });
  }

  Rig& rig_;
  const Operators& operators_;
  ProblemCache& problems_;
  const MeasureJob& job_;
  const Announce& announce_;
  Verdict verdict_;
  std::deque<Subject> subjects_;
};

}  // namespace

Verdict Harness::measure(const MeasureJob& job, const Announce& announce) {
  try {
    return Session(rig_, operators_, problems_, job, announce).run();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnavailable) throw;
  }
  // What was lacking may be memory that other problems hold.
  announce(Activity::kOwnWork, 0);
  problems_.clear();
  return Session(rig_, operators_, problems_, job, announce).run();
}

}  // namespace hone
