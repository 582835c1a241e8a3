// How tasks and their best records are shown, as a table and as JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>

#include "report/job_json.h"
#include "tunectl/jobs/predicted_pass.h"

namespace hone {

/// Whose messages are shown under a table.
enum class Remarks { kOfUnanswered, kOfEveryTask };

/// A row for each task, then the total, the speed-ups, and why any task or node has no answer.
std::string results_table(const v1::JobStatus& status, const Operators& operators,
                          Remarks remarks = Remarks::kOfUnanswered,
                          const std::optional<PredictedPass>& pass = {});

void print_json(const nlohmann::ordered_json& document);
/// Prints the table or the JSON, then throws if the job failed or was cancelled. The job's device
/// is looked for among the `known`. With its `source`, a model's pass is predicted.
void print_outcome(const v1::JobStatus& status, const Operators& operators,
                   std::span<const Device> known, bool json,
                   Remarks remarks = Remarks::kOfUnanswered, const Source* source = nullptr);

/// With --template the table's best may be another's, and a task's message has what was asked for.
Remarks remarks_for(const v1::TuningOptions& tuning);

/// Such as "2026-03-01 14:05:09", in the local time zone.
std::string time_text(int64_t unix_ms);

}  // namespace hone
