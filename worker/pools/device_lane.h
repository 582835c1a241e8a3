#pragma once

#include "worker/pools/vendor_planner.h"

namespace hone {

/// Measures on one device, one job at a time, in a runner that is replaced when it crashes, hangs
/// or is spoilt. The runner starts at once.
class DeviceLane {
 public:
  DeviceLane(const PipelineOptions& options, const Setup& setup, size_t planners,
             SharedCounters& counters);
  ~DeviceLane() { close(); }

  /// Measures those that have not failed yet, and delivers them all.
  void measure(SubmissionPtr submission, Urgency urgency, std::vector<Measurement> measurements,
               VendorPlanner::Hold hold = {});
  VendorPlanner& planner() { return planner_; }

  /// Wakes whoever waits for the runner. Every submission must have ended.
  void interrupt();
  void close();

 private:
  void run(const Submission& submission, bool final, std::vector<Measurement>& measurements);
  Verdict run_in_runner(MeasureJob job);
  /// Adds the definition of an authored workload's kernel, if this runner lacks it.
  void attach_definition(MeasureJob& job, const std::shared_ptr<Child>& child);
  /// The verdict, or what the runner last announced before it fell silent.
  std::variant<Verdict, Announcement> converse(const MeasureJob& job, Channel& channel) const;
  std::chrono::duration<double> limit_for(Activity activity, const MeasureJob& job) const;
  double& leader_us(const TrialSetting& setting, RecipeKind kind);

  const bool dependent_launch_, wrapped_;
  SharedCounters& counters_;
  ChildSlot runner_;
  VendorPlanner planner_;
  std::map<std::string, double> leaders_;
  std::weak_ptr<Child> last_told_;
  Workload last_authored_;  ///< Whose definition that runner was last sent.
  std::optional<std::chrono::steady_clock::time_point> idle_since_;
  TaskPool thread_;
};

}  // namespace hone
