// Which record a query gets. A server and a client that reads a file both answer from here.
#pragma once

#include "schedule_db/reader.h"

namespace hone {
namespace v1 {
class Answer;
class GetBestReply;
class GetBestRequest;
class QueryOptions;
class Record;
}  // namespace v1

inline constexpr int kMaxQueryWorkloads = 10'000;
inline constexpr int kMaxFallbackWorkloads = 256;

/// The local standing, else the imported one, with the pinned record as its best.
Standing served_standing(const ScheduleReader& db, TaskKey key);

/// Ends the message of a miss that is due to a raised epoch.
inline constexpr std::string_view kOutdatedAdvice =
    "`tunectl submit`, or the device's next worker, confirms it with no search";

/// For a key that has no best: that it had one before an epoch was raised. Otherwise empty.
std::string why_outdated(const ScheduleReader& db, const TaskKey& key);

/// The one that a request's `device` names. Throws kBadInput if several fit.
std::optional<Device> device_meant(const ScheduleReader& db, const std::string& wanted);

/// Throws kBadInput for one past a limit, or with what this version does not know.
void check_query(const v1::GetBestRequest& request);

/// Whether the record fits all options but the environment, which takes its recipe.
bool suits(const v1::QueryOptions& options, const v1::Record& record);

/// To send, or to hold against an environment.
bool needs_recipes(const v1::GetBestRequest& request);

/// Completes a reply whose records are known to be the best. False, and the reply is of no use, if
/// one has no stored recipe of its own that suits the request.
bool add_recipes(const ScheduleReader& db, const v1::GetBestRequest& request,
                 v1::GetBestReply& reply);

/// Does all that the request asks, but for queueing jobs.
v1::GetBestReply answer_query(const ScheduleReader& db, const v1::GetBestRequest& request);

/// Any trial, with no recipe. It is invalid if it is withheld.
v1::Answer answer_of_trial(const ScheduleReader& db, int64_t id);

/// Throws kNotFound unless `id` is a finalist. With its recipe, an outdated one comes rebuilt.
v1::Answer answer_by_id(const ScheduleReader& db, int64_t id, bool with_recipe);

}  // namespace hone
