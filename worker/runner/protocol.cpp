#include "worker/runner/protocol.h"

#include "common/error.h"
#include "worker/runner/runner.pb.h"
#include "workload/wire.h"

namespace hone {
namespace {

[[noreturn]] void refuse_runner_message() {
  fail(ErrorKind::kFailed, "a message of hone-runner is damaged; is it of another build?");
}

template <class Message>
Message parse_runner_message(const std::string& bytes) {
  Message message;
  if (!message.ParseFromString(bytes)) refuse_runner_message();
  return message;
}

Verdict read_verdict(const runner::Verdict& message) {
  Verdict verdict{.only_baseline = message.only_baseline(),
                  .spent = {.runner_starts = message.runner_starts(),
                            .start_s = message.start_s(),
                            .reference_s = message.reference_s(),
                            .load_s = message.load_s(),
                            .validate_s = message.validate_s(),
                            .time_s = message.time_s()}};
  if (message.has_fatal_entry()) verdict.fatal_entry = message.fatal_entry();
  for (const auto& result : message.results()) verdict.results.push_back(from_proto(result));
  return verdict;
}

PlanAnswer read_plan_answer(const runner::PlanAnswer& message) {
  PlanAnswer answer{message.refusal()};
  for (const auto& choice : message.choices()) {
    answer.choices.push_back({parse_config(choice.config()), static_cast<VendorRole>(choice.role()),
                              choice.slow_build()});
  }
  if (message.has_recipe()) answer.recipe = from_proto(message.recipe());
  return answer;
}

}  // namespace

std::string serialize(const Setup& setup) {
  runner::Setup message;
  message.set_part(static_cast<int>(setup.part));
  message.set_ordinal(setup.ordinal);
  message.set_cache_directory(setup.cache_directory);
  message.set_cache_bytes(setup.cache_bytes);
  message.set_scratch_directory(setup.scratch_directory);
  return message.SerializeAsString();
}

Setup parse_setup(const std::string& bytes) {
  const auto message = parse_runner_message<runner::Setup>(bytes);
  return {static_cast<Setup::Part>(message.part()), message.ordinal(), message.cache_directory(),
          message.cache_bytes(), message.scratch_directory()};
}

std::string serialize(const MeasureJob& job) {
  runner::MeasureJob message;
  message.set_workload(to_text(job.workload));
  *message.mutable_timing() = to_proto(job.timing);
  message.set_leader_us(job.leader_us);
  message.set_final_round(job.final);
  message.set_dependent_launch(job.dependent_launch);
  message.set_definition(job.definition);
  for (const Finalist& entry : job.entries) {
    runner::MeasureJob::Entry& added = *message.add_entries();
    *added.mutable_recipe() = to_proto(entry.recipe);
    added.set_role(static_cast<int>(entry.role));
  }
  return message.SerializeAsString();
}

MeasureJob parse_measure_job(const std::string& bytes, const Operators& operators) {
  const auto message = parse_runner_message<runner::MeasureJob>(bytes);
  MeasureJob job{operators.parse(message.workload()), from_proto(message.timing()),
                 message.leader_us(), message.final_round(), message.dependent_launch()};
  job.definition = message.definition();
  for (const auto& entry : message.entries()) {
    job.entries.push_back({from_proto(entry.recipe()), static_cast<Role>(entry.role())});
  }
  return job;
}

std::string serialize(const PlanRequest& request) {
  runner::PlanRequest message;
  message.set_library(static_cast<int>(request.library));
  message.set_workload(to_text(request.workload));
  if (request.config) message.set_config(to_text(*request.config));
  return message.SerializeAsString();
}

PlanRequest parse_plan_request(const std::string& bytes, const Operators& operators) {
  const auto message = parse_runner_message<runner::PlanRequest>(bytes);
  PlanRequest request{static_cast<RecipeKind>(message.library()),
                      operators.parse(message.workload())};
  if (message.has_config()) request.config = parse_config(message.config());
  return request;
}

std::string serialize(const std::exception& fault) {
  runner::Reply reply;
  reply.set_fault(fault.what());
  return reply.SerializeAsString();
}

std::string serialize(const Announcement& announcement) {
  runner::Reply reply;
  reply.mutable_announcement()->set_activity(static_cast<int>(announcement.activity));
  reply.mutable_announcement()->set_entry(announcement.entry);
  return reply.SerializeAsString();
}

std::string serialize(const CachedCompilation& answer) {
  runner::Reply reply;
  runner::Compilation& message = *reply.mutable_compilation();
  message.set_ok(answer.compilation.ok);
  message.set_binary(answer.compilation.binary);
  message.set_log(answer.compilation.log);
  message.set_hit(answer.hit);
  return reply.SerializeAsString();
}

std::string serialize(const Verdict& verdict) {
  runner::Reply reply;
  runner::Verdict& message = *reply.mutable_verdict();
  for (const TrialResult& result : verdict.results) *message.add_results() = to_proto(result);
  message.set_only_baseline(verdict.only_baseline);
  if (verdict.fatal_entry) message.set_fatal_entry(*verdict.fatal_entry);
  message.set_runner_starts(verdict.spent.runner_starts);
  message.set_start_s(verdict.spent.start_s);
  message.set_reference_s(verdict.spent.reference_s);
  message.set_load_s(verdict.spent.load_s);
  message.set_validate_s(verdict.spent.validate_s);
  message.set_time_s(verdict.spent.time_s);
  return reply.SerializeAsString();
}

std::string serialize(const PlanAnswer& answer) {
  runner::Reply reply;
  runner::PlanAnswer& message = *reply.mutable_plan();
  message.set_refusal(answer.refusal);
  for (const VendorChoice& choice : answer.choices) {
    runner::PlanAnswer::Choice& added = *message.add_choices();
    added.set_config(to_text(choice.config));
    added.set_role(static_cast<int>(choice.role));
    added.set_slow_build(choice.slow_build);
  }
  if (answer.recipe) *message.mutable_recipe() = to_proto(*answer.recipe);
  return reply.SerializeAsString();
}

Reply parse_reply(const std::string& bytes) {
  const auto reply = parse_runner_message<runner::Reply>(bytes);
  if (reply.has_fault()) fail(ErrorKind::kUnavailable, "{}", reply.fault());
  if (reply.has_verdict()) return read_verdict(reply.verdict());
  if (reply.has_plan()) return read_plan_answer(reply.plan());
  if (reply.has_announcement()) {
    return Announcement{static_cast<Activity>(reply.announcement().activity()),
                        reply.announcement().entry()};
  }
  if (!reply.has_compilation()) refuse_runner_message();
  const runner::Compilation& message = reply.compilation();
  return CachedCompilation{{message.ok(), message.binary(), message.log()}, message.hit()};
}

}  // namespace hone
