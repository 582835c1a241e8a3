#include "server/jobs/job_wire.h"

#include "common/error.h"
#include "common/text.h"
#include "graph/import.h"
#include "schedule_db/wire.h"
#include "workload/wire.h"

namespace hone::server {
namespace {

/// Ignoring an option from a later client would tune something else than it asked for.
void refuse_unknown_fields(const google::protobuf::Message& message) {
  if (message.GetReflection()->GetUnknownFields(message).empty()) return;
  bad_input("the request has options that this server does not know; upgrade the server");
}

ImportOptions read_import_options(const v1::ImportOptions& message) {
  refuse_unknown_fields(message);
  ImportOptions options;
  for (const std::string& text : message.inputs()) add_input(options, text);
  options.batches.assign(message.batches().begin(), message.batches().end());
  for (const std::string& text : message.batch_ranges()) add_batches(options, text);
  if (!message.precision().empty()) options.precision = parse_precision(message.precision());
  if (!message.layout().empty()) options.layout = parse_layout(message.layout());
  for (const std::string& text : message.precision_for()) {
    options.precision_for.push_back(parse_precision_rule(text));
  }
  check(options);
  return options;
}

TuningOptions read_tuning_options(const v1::TuningOptions& message) {
  refuse_unknown_fields(message);
  refuse_unknown_fields(message.timing());
  TuningOptions options{.time_s = message.time_s(),
                        .trials = message.trials(),
                        .seed = message.seed(),
                        .early_stop = message.early_stop(),
                        .retune = message.retune(),
                        .only = {message.only().begin(), message.only().end()},
                        .template_name = message.template_name(),
                        .no_vendor = message.no_vendor(),
                        .no_fusions = message.no_fusions(),
                        .timing = from_proto(message.timing())};
  if (!message.tuner().empty()) options.strategy = tuner::parse_strategy(message.tuner());
  if (!message.config().empty()) options.config = parse_config(message.config());
  return options;
}

JobPlan plan_without_tasks(const v1::JobSpec& spec, const Catalogue& catalogue) {
  refuse_unknown_fields(spec);
  JobPlan plan{.name = clean_text(spec.name(), kMaxLabelBytes),
               .device = clean_text(spec.device(), kMaxLabelBytes),
               .options = read_tuning_options(spec.tuning()),
               .spec = spec.SerializeAsString(),
               .created_unix_ms = now_unix_ms()};
  check(plan.options, catalogue.templates);
  return plan;
}

void write_task(const TaskRun& task, const Standing& standing, v1::TaskStatus& message) {
  const PlannedTask& plan = task.plan();
  message.set_workload(to_text(plan.workload));
  message.set_flops(plan.workload.flops());
  for (const std::string& node : plan.nodes) message.add_nodes(node);
  message.set_calls(plan.calls);
  const TaskProgress& progress = task.progress();
  message.set_state(static_cast<v1::State>(progress.state));
  message.set_message(clean_text(progress.message, kMaxMessageBytes));
  *message.mutable_standing() = to_proto(standing);
  for (const int64_t count : progress.outcomes) message.add_trials_by_outcome(count);
  message.set_new_trials(progress.new_trials);
  message.set_vendor_trials(progress.vendor_trials);
  message.set_leader_us(progress.leader_us);
  if (!standing.vendor) {
    message.set_vendor_message(clean_text(progress.vendor_message, kMaxMessageBytes));
  }
}

}  // namespace

JobPlan plan_job(const v1::JobSpec& spec, std::string_view source, const Catalogue& catalogue) {
  JobPlan plan = plan_without_tasks(spec, catalogue);
  if (source.empty() == spec.workloads().empty()) {
    bad_input("a job needs either a source file that is not empty, or workloads");
  }
  std::string lines;
  for (const std::string& text : spec.workloads()) {
    catalogue.operators.parse(
        text);  // The importer gets the text itself, and would read it as a whole file.
    lines += text + "\n";
  }
  const ImportOptions options = read_import_options(spec.import_options());
  add_tasks(plan, import_tasks(source.empty() ? lines : source, options, catalogue.operators));
  return plan;
}

JobPlan restore_plan(const StoredJob& job, const Catalogue& catalogue) {
  v1::JobSpec spec;
  v1::JobStatus status;
  if (!spec.ParseFromString(job.spec) || !status.ParseFromString(job.status)) {
    bad_input("its stored plan is damaged");
  }
  JobPlan plan = plan_without_tasks(spec, catalogue);
  if (!status.device().empty()) plan.device = status.device();
  plan.created_unix_ms = status.created_unix_ms();
  plan.spent_s = status.elapsed_s();
  for (const auto* tasks : {&status.tasks(), &status.fusions()}) {
    for (const v1::TaskStatus& task : *tasks) {
      plan.tasks.push_back({catalogue.operators.parse(task.workload()),
                            {task.nodes().begin(), task.nodes().end()},
                            task.calls(),
                            tasks == &status.fusions()});
    }
  }
  for (const auto& node : status.skipped()) plan.skipped.push_back({node.node(), node.reason()});
  plan.notices.assign(status.notices().begin(), status.notices().end());
  plan.conversions.assign(status.conversions().begin(), status.conversions().end());
  return plan;
}

v1::JobStatus status_of(const Job& job) {
  const JobPlan& plan = job.plan();
  v1::JobStatus message;
  message.set_job(job.id());
  message.set_state(static_cast<v1::State>(job.state()));
  message.set_message(clean_text(job.message(), kMaxMessageBytes));
  message.set_name(plan.name);
  message.set_device(job.device());
  message.set_created_unix_ms(plan.created_unix_ms);
  message.set_elapsed_s(job.elapsed_s());
  message.set_progress(job.progress());
  int converged = 0, with_first_picks = 0;
  for (const TaskRun& task : job.tasks()) {
    write_task(task, job.has_lost_results() ? Standing{} : task.standing(),
               task.plan().is_fusion ? *message.add_fusions() : *message.add_tasks());
    message.set_new_trials(message.new_trials() + task.progress().new_trials);
    converged += task.was_converged() && !task.plan().is_fusion ? 1 : 0;
    with_first_picks += task.has_only_first_picks() ? 1 : 0;
  }
  for (const SkippedNode& node : plan.skipped) {
    v1::JobStatus::Skipped& skipped = *message.add_skipped();
    skipped.set_node(node.node);
    skipped.set_reason(node.reason);
  }
  for (const std::string& notice : plan.notices) message.add_notices(notice);
  if (converged > 0 && has_ended(job.state())) {
    message.add_notices(fmt::format("{} of {} searches had converged before; --retune searches on",
                                    converged, message.tasks_size()));
  }
  if (with_first_picks > 0 && has_ended(job.state())) {
    message.add_notices(
        fmt::format("the vendor's time is of its first picks in {} of {} tasks, where it could not "
                    "be served or was far behind; --trials or --time tries all its engines",
                    with_first_picks, message.tasks_size()));
  }
  if (std::ranges::any_of(job.tasks(), &TaskRun::left_vendor_out) && has_ended(job.state())) {
    message.add_notices(
        "of a layer's ranges, only the greatest has the vendor's time, since none can be served "
        "its call; --trials or --time times them all");
  }
  for (const std::string& conversion : plan.conversions) message.add_conversions(conversion);
  return message;
}

}  // namespace hone::server
