#include "worker/pipeline.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "common/error.h"
#include "runtime/scratch_folder.h"
#include "worker/harness/host_answers.h"
#include "worker/pools/compile_pool.h"
#include "worker/pools/device_lane.h"
#include "workload/host_reference.h"

namespace hone {
namespace {

PipelineOptions with_defaults(PipelineOptions options) {
  if (options.compilers <= 0) options.compilers = usable_cores();
  if (options.runner_program.empty()) {
    options.runner_program =
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("hone-runner");
  }
  if (access(options.runner_program.c_str(), X_OK) != 0) {
    fail(ErrorKind::kUnavailable, "{} is missing; build or install it beside this program",
         options.runner_program.string());
  }
  return options;
}

Measurement failed_measurement(Outcome outcome, std::string message, Config config) {
  return {.result = {outcome, std::move(message)}, .config = std::move(config)};
}

Measurement prepare_trial(const Catalogue& catalogue, const Workload& workload,
                          const Device& device, const std::string& name, const Config& config) {
  const Template* family = catalogue.find_template(name);
  if (family == nullptr) fail(ErrorKind::kUnavailable, "this worker has no template \"{}\"", name);
  if (const Objection objection = why_illegal(*family, workload, device, config)) {
    return failed_measurement(Outcome::kUnsupported, *objection, config);
  }
  return {.recipe = family->recipe(workload, device, config), .config = config};
}

}  // namespace

class Pipeline::Parts {
 public:
  explicit Parts(PipelineOptions options)
      : options_(std::move(options)),
        compilers_(options_.runner_program, setup_for(Setup::Part::kCompiler, 0),
                   static_cast<size_t>(options_.compilers), options_.compile_timeout_s, counters_) {
    const int share = options_.compilers / std::max(static_cast<int>(options_.devices.size()), 1);
    for (const LocalDevice& local : options_.devices) {
      const bool gpu = local.device.kind == DeviceKind::kCuda;
      lanes_.emplace_back(options_,
                          setup_for(gpu ? Setup::Part::kGpu : Setup::Part::kCpu, local.ordinal),
                          gpu ? std::clamp(share, 2, 16) : 1, counters_);
    }
    BinaryCache(options_.cache_directory, options_.cache_bytes).trim();
  }

  /// Each stage ends before those that it feeds.
  void close() {
    {
      const std::scoped_lock lock(mutex_);
      closed_ = true;
      for (const auto& [ticket, submission] : open_) submission->end(Ending::kCancelled, {});
    }
    for (DeviceLane& lane : lanes_) lane.interrupt();
    compilers_.close();
    for (DeviceLane& lane : lanes_) lane.close();
    delivery_.finish();
  }

  Ticket submit(TrialSetting setting, Callbacks callbacks,
                const std::function<void(const SubmissionPtr&)>& start) {
    setting.workload = authored::with_reference(setting.workload, setting.kernels);
    if (setting.device >= lanes_.size()) bad_input("the pipeline has no device {}", setting.device);
    std::unique_lock lock(mutex_);
    const Ticket ticket = ++last_ticket_;
    callbacks.on_done = [this, ticket, on_done = std::move(callbacks.on_done)](
                            Ending ending, const std::string& message) {
      forget(ticket);
      if (on_done) on_done(ending, message);
    };
    const auto submission =
        std::make_shared<Submission>(std::move(setting), std::move(callbacks), delivery_);
    open_[ticket] = submission;
    if (closed_) submission->end(Ending::kCancelled, {});
    lock.unlock();
    submission->advance([&] { start(submission); });
    return ticket;
  }

  void cancel(Ticket ticket) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = open_.find(ticket); found != open_.end())
      found->second->end(Ending::kCancelled, {});
  }

  void start_trial(const SubmissionPtr& submission, Urgency urgency,
                   std::function<Measurement()> prepare, const VendorPlanner::Hold& hold = {}) {
    const auto trial = std::make_shared<Measurement>();
    const auto unready = std::make_shared<std::atomic<int>>(2);
    const auto ready = [this, submission, urgency, hold, trial, unready] {
      if (--*unready == 0)
        lane_of(submission).measure(submission, urgency, {std::move(*trial)}, hold);
    };
    cache_reference(submission, urgency, ready);
    compilers_.compile(submission, urgency, std::move(prepare),
                       [trial, ready](Measurement compiled) {
                         *trial = std::move(compiled);
                         ready();
                       });
  }

  void start_sweep(const SubmissionPtr& submission, RecipeKind library, Engines engines) {
    require_vendor(library);
    const auto build_all = [this, submission, library, engines](const PlanAnswer& list,
                                                                const VendorPlanner::Hold&) {
      if (list.choices.empty()) {
        const std::string reason =
            list.refusal.empty() ? "the library has no call for this workload" : list.refusal;
        refuse_plan(submission, library, {}, reason);
        return;
      }
      const std::vector<VendorChoice> choices =
          engines == Engines::kAll ? list.choices : catalogue().vendors.first_picks(list.choices);
      submission->expect(choices.size());
      for (const VendorChoice& choice : choices) start_plan(submission, library, choice);
    };
    lane_of(submission)
        .planner()
        .plan(submission, {library, submission->setting().workload.top()}, build_all);
  }

  void start_engine(const SubmissionPtr& submission, RecipeKind library, const Config& config) {
    require_vendor(library);
    start_plan(submission, library,
               {config, catalogue().vendors.role(submission->setting().workload.top(), config)});
  }

  void start_final(const SubmissionPtr& submission, std::vector<Finalist> finalists) {
    if (finalists.empty()) {
      submission->end(Ending::kComplete, {});
      return;
    }
    std::vector<Measurement> entries;
    entries.reserve(finalists.size());
    for (Finalist& finalist : finalists)
      entries.push_back({.recipe = std::move(finalist.recipe), .role = finalist.role});
    submission->expect(entries.size());
    compile_finalists(submission, std::make_shared<std::vector<Measurement>>(std::move(entries)));
  }

  const Device& device_of(const SubmissionPtr& submission) const {
    return options_.devices[submission->setting().device].device;
  }
  const Catalogue& catalogue() const { return options_.catalogue; }
  int compilers() const { return options_.compilers; }
  Counters counters() const { return counters_.total(); }

 private:
  Setup setup_for(Setup::Part part, int ordinal) const {
    return {part, ordinal, options_.cache_directory, options_.cache_bytes, scratch_.path()};
  }
  DeviceLane& lane_of(const SubmissionPtr& submission) {
    return lanes_[submission->setting().device];
  }

  void require_vendor(RecipeKind library) const {
    if (!is_vendor(library)) bad_input("a vendor's trial needs cuDNN or cuBLASLt");
    if (catalogue().vendors.open == nullptr) bad_input("this worker has no vendor libraries");
  }

  /// Compiles a host reference beside the first trials, so that the device need not wait for it
  /// afterwards. The runner finds it in the cache, or else compiles it and reports what is wrong.
  void cache_reference(const SubmissionPtr& submission, Urgency urgency,
                       const std::function<void()>& then) {
    const Workload& workload = submission->setting().workload;
    const HostReference* reference = workload.op().host_reference();
    if (reference == nullptr || options_.cache_directory.empty() || was_cached_last(workload))
      return then();
    compilers_.compile(
        submission, urgency,
        [workload] { return Measurement{.recipe = reference_recipe(workload)}; },
        [this, workload, then](const Measurement&) {
          std::unique_lock lock(mutex_);
          last_cached_ = workload;
          lock.unlock();
          then();
        });
  }

  bool was_cached_last(const Workload& workload) {
    const std::scoped_lock lock(mutex_);
    return workload == last_cached_;
  }

  void forget(Ticket ticket) {
    const std::scoped_lock lock(mutex_);
    open_.erase(ticket);
  }

  /// A library's plan is for one size, so for a range it is only the time to beat at the top.
  static Role role_of(const SubmissionPtr& submission, const VendorChoice& choice) {
    const bool does_all =
        choice.role == VendorRole::kCandidate && !submission->setting().workload.is_ranged();
    return does_all ? Role::kCandidate : Role::kBaseline;
  }

  static void refuse_plan(const SubmissionPtr& submission, RecipeKind library,
                          const VendorChoice& choice, const std::string& reason) {
    Measurement refusal = failed_measurement(Outcome::kUnsupported, reason, choice.config);
    refusal.recipe.kind = library;
    refusal.role = role_of(submission, choice);
    submission->deliver({std::move(refusal)});
  }

  void start_plan(const SubmissionPtr& submission, RecipeKind library, const VendorChoice& choice) {
    const auto measure = [this, submission, library, choice](PlanAnswer built,
                                                             const VendorPlanner::Hold& hold) {
      if (!built.recipe) {
        refuse_plan(submission, library, choice, built.refusal);
        return;
      }
      Measurement entry{.recipe = std::move(*built.recipe),
                        .config = choice.config,
                        .role = role_of(submission, choice)};
      const Operators& operators = catalogue().operators;
      catalogue().vendors.add_glue(entry.recipe, operators.parse(entry.recipe.workload),
                                   operators.parse(entry.recipe.vendor.workload),
                                   device_of(submission));
      if (needs_compiling(entry.recipe)) {
        start_trial(
            submission, Urgency::kVendor, [entry] { return entry; }, hold);
      } else {
        lane_of(submission).measure(submission, Urgency::kVendor, {std::move(entry)}, hold);
      }
    };
    lane_of(submission)
        .planner()
        .plan(submission, {library, submission->setting().workload.top(), choice.config}, measure);
  }

  /// The last to be ready takes them all to the device.
  void compile_finalists(const SubmissionPtr& submission,
                         const std::shared_ptr<std::vector<Measurement>>& entries) {
    const auto unready = std::make_shared<std::atomic<size_t>>(entries->size());
    const auto ready = [this, submission, entries, unready] {
      if (--*unready == 0)
        lane_of(submission).measure(submission, Urgency::kFinal, std::move(*entries));
    };
    for (size_t i = 0, count = entries->size(); i < count; ++i) {
      if (!needs_compiling((*entries)[i].recipe)) {
        ready();
        continue;
      }
      compilers_.compile(
          submission, Urgency::kFinal, [entries, i] { return (*entries)[i]; },
          [entries, i, ready](Measurement compiled) {
            (*entries)[i] = std::move(compiled);
            ready();
          });
    }
  }

  const PipelineOptions options_;
  ScratchFolder scratch_;
  SharedCounters counters_;
  std::mutex mutex_;
  std::map<Ticket, SubmissionPtr> open_;
  Ticket last_ticket_ = 0;
  Workload last_cached_;
  bool closed_ = false;
  TaskPool delivery_{1};
  std::deque<DeviceLane> lanes_;
  CompilePool compilers_;
};

std::filesystem::path default_cache_directory() {
  const auto folder_in = [](const char* variable) {
    const char* value = std::getenv(variable);
    return std::filesystem::path(value != nullptr ? value : "");
  };
  if (const auto caches = folder_in("XDG_CACHE_HOME"); caches.is_absolute())
    return caches / "hone/kernels";
  if (const auto home = folder_in("HOME"); home.is_absolute()) return home / ".cache/hone/kernels";
  return {};
}

Pipeline::Pipeline(PipelineOptions options)
    : parts_(std::make_unique<Parts>(with_defaults(std::move(options)))) {}

Pipeline::~Pipeline() { parts_->close(); }

Ticket Pipeline::submit_trial(TrialSetting setting, std::string template_name, Config config,
                              Callbacks callbacks) {
  return parts_->submit(
      std::move(setting), std::move(callbacks), [&](const SubmissionPtr& submission) {
        parts_->start_trial(
            submission, Urgency::kSearch,
            [submission, &known = catalogue(), device = parts_->device_of(submission),
             name = std::move(template_name), knobs = std::move(config)] {
              return prepare_trial(authored::with_kernels(known, submission->setting().kernels),
                                   submission->setting().workload, device, name, knobs);
            });
      });
}

Ticket Pipeline::submit_recipe(TrialSetting setting, Recipe recipe, Callbacks callbacks) {
  return parts_->submit(
      std::move(setting), std::move(callbacks), [&](const SubmissionPtr& submission) {
        parts_->start_trial(submission, Urgency::kSearch,
                            [ready = std::move(recipe)] { return Measurement{.recipe = ready}; });
      });
}

Ticket Pipeline::submit_vendor_sweep(TrialSetting setting, RecipeKind library, Callbacks callbacks,
                                     Engines engines) {
  return parts_->submit(
      std::move(setting), std::move(callbacks),
      [&](const SubmissionPtr& submission) { parts_->start_sweep(submission, library, engines); });
}

Ticket Pipeline::submit_vendor_trial(TrialSetting setting, RecipeKind library, const Config& config,
                                     Callbacks callbacks) {
  return parts_->submit(
      std::move(setting), std::move(callbacks),
      [&](const SubmissionPtr& submission) { parts_->start_engine(submission, library, config); });
}

Ticket Pipeline::submit_final(TrialSetting setting, std::vector<Finalist> finalists,
                              Callbacks callbacks) {
  return parts_->submit(std::move(setting), std::move(callbacks),
                        [&](const SubmissionPtr& submission) {
                          parts_->start_final(submission, std::move(finalists));
                        });
}

void Pipeline::cancel(Ticket ticket) { parts_->cancel(ticket); }
int Pipeline::capacity() const { return 3 * parts_->compilers(); }
const Catalogue& Pipeline::catalogue() const { return parts_->catalogue(); }
Counters Pipeline::counters() const { return parts_->counters(); }

}  // namespace hone
