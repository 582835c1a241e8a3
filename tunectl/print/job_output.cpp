#include "tunectl/print/job_output.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/error.h"
#include "report/job_totals.h"
#include "tunectl/print/task_cells.h"
#include "tunectl/print/text_table.h"

namespace hone {
namespace {

std::string labelled_template(const v1::Record& record) {
  return record.template_name() + (record.pinned() ? " (pinned)" : "") +
         (record.imported() ? " (imported)" : "") + (record.stale() ? " (stale)" : "") +
         (record.range().empty() ? "" : " (top of a range)");
}

std::vector<std::string> task_row(int number, const v1::TaskStatus& task,
                                  const Operators& operators) {
  const v1::Standing& standing = task.standing();
  const v1::Record& best = standing.best();
  const double vendor_us = latency_of(standing.vendor());
  return {std::to_string(number),
          nodes_cell(task),
          shape_cell(task, operators),
          standing.has_best() ? labelled_template(best) : "none",
          latency_cell(latency_of(best)),
          tflops_cell(static_cast<double>(task.flops()), latency_of(best)),
          latency_cell(vendor_us),
          speedup_cell(vendor_us, latency_of(best)),
          trials_cell(task)};
}

std::string totals_text(const v1::JobStatus& status) {
  const JobTotals totals = totals_of(status);
  if (totals.answered == 0) return "";
  const auto share = [&](int count) {
    return count == status.tasks_size()
               ? ""
               : fmt::format(" ({} of {} tasks)", count, status.tasks_size());
  };
  const bool has_others = std::ranges::any_of(status.tasks(), [](const v1::TaskStatus& task) {
    const std::string& workload = task.workload();
    return !workload.starts_with("conv") && !workload.starts_with("dense");
  });
  std::string text = fmt::format(
      "\n{} total{}: {:.2f} us, {} TFLOP/s\n", has_others ? "Tuned layers'" : "Conv and dense",
      share(totals.answered), totals.latency_us, tflops_cell(totals.flops, totals.latency_us));
  if (!status.conversions().empty()) {
    text += fmt::format("Layout conversions left out: {}\n", fmt::join(status.conversions(), "; "));
  }
  if (totals.best.count() == 0) return text;
  text += fmt::format("Vendor's total{}: {:.2f} us, a speed-up of {}\n", share(totals.best.count()),
                      totals.vendor_us, speedup_cell(totals.vendor_us, totals.compared_us));
  text += fmt::format("Geometric mean speed-up: {:.2f}x", totals.best.value());
  if (totals.generated.count() > 0) {
    text += fmt::format("; generated kernels alone{}: {:.2f}x", share(totals.generated.count()),
                        totals.generated.value());
  }
  return text + "\n";
}

std::string pass_text(const v1::JobStatus& status, const PredictedPass& pass) {
  std::string text =
      fmt::format("Predicted pass: {:.1f} us in {} steps", pass.latency_us, pass.steps);
  if (status.fusions().empty()) return text + "\n";
  const auto is_taken = [&](const v1::TaskStatus& each) {
    return pass.workloads.contains(each.workload());
  };
  return text + fmt::format(", with {} of {} fusions\n",
                            std::ranges::count_if(status.fusions(), is_taken),
                            status.fusions_size());
}

void add_pass(nlohmann::ordered_json& job, const std::optional<PredictedPass>& pass) {
  job["predicted_pass_us"] = nullptr;
  if (!pass) return;
  job["predicted_pass_us"] = pass->latency_us;
  for (nlohmann::ordered_json& fusion : job["fusions"]) {
    fusion["taken"] = pass->workloads.contains(fusion["workload"].get<std::string>());
  }
}

std::string remarks_text(const v1::JobStatus& status, Remarks remarks) {
  std::string text;
  int number = 0;
  for (const v1::TaskStatus& task : status.tasks()) {
    const auto remark = [&](std::string_view lead, const std::string& message) {
      if (!message.empty()) text += fmt::format("Task {}: {}{}\n", number, lead, message);
    };
    ++number;
    const v1::Standing& standing = task.standing();
    if (!standing.has_best() || remarks == Remarks::kOfEveryTask) remark("", task.message());
    if (!standing.has_vendor()) remark("no vendor time: ", task.vendor_message());
    remark("", standing.best().result().message());
  }
  for (const v1::JobStatus::Skipped& skipped : status.skipped()) {
    text += fmt::format("Skipped {}: {}\n", skipped.node(), skipped.reason());
  }
  return text.empty() ? text : "\n" + text;
}

}  // namespace

std::string results_table(const v1::JobStatus& status, const Operators& operators, Remarks remarks,
                          const std::optional<PredictedPass>& pass) {
  TextTable table({">#", "Nodes", "Shape", "Best", ">us", ">TFLOP/s", ">Vendor us", ">Speed-up",
                   status.job() != 0 ? "Trials" : ""});
  for (int task = 0; task < status.tasks_size(); ++task)
    table.add(task_row(task + 1, status.tasks(task), operators));
  return table.text() + totals_text(status) + (pass ? pass_text(status, *pass) : "") +
         remarks_text(status, remarks);
}

void print_json(const nlohmann::ordered_json& document) {
  fmt::print("{}\n",
             document.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace));
}

void print_outcome(const v1::JobStatus& status, const Operators& operators,
                   std::span<const Device> known, bool json, Remarks remarks,
                   const Source* source) {
  const auto device = std::ranges::find(known, status.device(), device_name);
  std::optional<PredictedPass> pass;
  if (source != nullptr && device != known.end()) pass = predict_pass(*source, status, *device);
  if (json) {
    nlohmann::ordered_json document = job_json(status);
    if (device != known.end()) add_rooflines(document, *device, operators);
    if (source != nullptr) add_pass(document, pass);
    print_json(document);
  } else {
    fmt::print("Job {} ({}) {}{}: {} new trials in {:.1f} s\n\n{}", status.job(), status.name(),
               to_text(status.state()), status.device().empty() ? "" : " on " + status.device(),
               status.new_trials(), status.elapsed_s(),
               results_table(status, operators, remarks, pass));
  }
  if (status.state() == v1::STATE_FAILED) {
    fail(ErrorKind::kFailed, "job {} failed: {}", status.job(), status.message());
  }
  if (status.state() == v1::STATE_CANCELLED) {
    fail(ErrorKind::kFailed, "job {} was cancelled; what it measured is kept", status.job());
  }
}

Remarks remarks_for(const v1::TuningOptions& tuning) {
  return tuning.template_name().empty() ? Remarks::kOfUnanswered : Remarks::kOfEveryTask;
}

std::string time_text(int64_t unix_ms) {
  return fmt::format("{:%F %T}", fmt::localtime(unix_ms / 1000));
}

}  // namespace hone
