#include "schedule_db/serving.h"

#include <algorithm>
#include <set>

#include "common/error.h"
#include "common/text.h"
#include "schedule_db/compatibility.h"
#include "schedule_db/device_choice.h"
#include "schedule_db/wire.h"
#include "workload/wire.h"

namespace hone {
namespace {

/// gRPC's clients refuse a message of over 4 MiB, unless they are told otherwise.
constexpr size_t kReplyRecipeBytes = size_t{3} << 20;

using Mismatch = std::optional<std::string>;

/// The configs of today's templates that have failed here, or were revoked, in either cache mode.
class FailedKernels {
 public:
  FailedKernels(const ScheduleReader& db, const TaskKey& key) {
    for (const Record& trial : db.trials({.device = key.device, .workload = key.workload})) {
      const Outcome outcome = trial.result.outcome;
      if (outcome == Outcome::kOk || outcome == Outcome::kCompileError) continue;
      // An imported finalist was built from our template, and failed here; a pack's word is less.
      const bool counts = trial.key.imported ? !trial.artifact_hash.empty() : !trial.stale;
      if (counts) failed_.emplace(trial.template_name, trial.config);
    }
  }
  bool has(const std::string& template_name, const Config& config) const {
    return failed_.contains({template_name, config});
  }

 private:
  std::set<std::pair<std::string, Config>> failed_;
};

Standing imported_standing(const ScheduleReader& db, TaskKey key) {
  key.imported = true;
  Standing standing = db.standing(key);
  if (standing.entries.empty()) return standing;
  const FailedKernels failed(db, key);
  std::erase_if(standing.entries,
                [&](const Record& entry) { return failed.has(entry.template_name, entry.config); });
  const auto first = std::ranges::find(standing.entries, RecordRole::kCandidate, &Record::role);
  standing.best = first == standing.entries.end() ? std::nullopt : std::optional(*first);
  standing.best_generated = standing.best;  // The vendor's are imported as baselines.
  return standing;
}

Recipe stored_recipe(const ScheduleReader& db, const Record& record) {
  const std::optional<std::string> bytes = db.artifact(record.artifact_hash);
  if (!bytes) fail(ErrorKind::kFailed, "the artifact of record {} is missing", record.id);
  return parse_artifact(*bytes);
}

Mismatch why_unwanted(const v1::QueryOptions& options, bool deterministic, int64_t workspace) {
  if (options.deterministic_only() && !deterministic) return "it is not deterministic";
  if (options.has_max_workspace_bytes() && workspace > options.max_workspace_bytes()) {
    return fmt::format("it needs {} bytes of workspace", workspace);
  }
  return std::nullopt;
}

/// Ignoring a demand from a later client would serve a kernel that it cannot use.
void check_request(const v1::GetBestRequest& request) {
  const auto has_unknown = [](const google::protobuf::Message& message) {
    return !message.GetReflection()->GetUnknownFields(message).empty();
  };
  if (has_unknown(request) || has_unknown(request.options())) {
    bad_input("the query has options that this server does not know; upgrade the server");
  }
  const int most = request.allow_fallback() ? kMaxFallbackWorkloads : kMaxQueryWorkloads;
  if (request.workloads_size() > most) bad_input("this query takes at most {} workloads", most);
  if (!v1::CacheMode_IsValid(request.cache())) bad_input("the cache mode is unknown");
  if (request.options().max_workspace_bytes() < 0) bad_input("the workspace cap is negative");
}

/// An import must not change what "cuda", or no name at all, means to a team with other devices.
std::optional<Device> device_meant(const ScheduleReader& db, const std::string& wanted) {
  const std::vector<Device> all = db.devices();
  std::vector<Device> own = all;
  if (all.size() > 1 && wanted.find('-') == std::string::npos) {
    std::erase_if(own, [&](const Device& each) { return db.is_only_imported(device_name(each)); });
  }
  const std::optional<Device> device = choose_device(own, wanted);
  return device ? device : choose_device(all, wanted);
}

class Answering {
 public:
  Answering(const ScheduleReader& db, const v1::GetBestRequest& request)
      : db_(db), request_(request), options_(request.options()) {}

  /// The pin, then the local final, then the imported one.
  bool serve_record(const TaskKey& key, v1::Answer& answer) {
    const auto offered = [&](const Record& record) { return offer(record, answer); };
    if (db_.offer_standing(key, offered)) return true;
    if (std::ranges::any_of(imported_standing(db_, key).entries, offered)) return true;
    if (answer.message().empty()) answer.set_message("there is no record");
    return false;
  }

  void serve_fallback(const TaskKey& key, const Device& device, FallbackMaker make_fallback,
                      v1::Answer& answer) {
    try {
      const NamedRecipe made = sound_fallback(key, device, make_fallback);
      if (const Mismatch lack = why_unlaunchable(made.recipe)) bad_input("{}", *lack);
      *answer.mutable_record() = to_proto(Record{.key = key,
                                                 .template_name = made.template_name,
                                                 .config = made.config,
                                                 .deterministic = made.recipe.deterministic,
                                                 .workspace_bytes = made.recipe.workspace_bytes,
                                                 .arithmetic = made.recipe.arithmetic});
      answer.mutable_record()->clear_result();
      answer.set_unmeasured(true);
      attach(made.recipe, answer);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kBadInput) throw;
      *answer.mutable_message() += fmt::format(", and no fallback: {}", error.what());
    }
  }

 private:
  NamedRecipe sound_fallback(const TaskKey& key, const Device& device, FallbackMaker make) const {
    constexpr size_t kMostRefused = 16;
    const FailedKernels failed(db_, key);
    std::vector<Recipe> refused;
    while (refused.size() < kMostRefused) {
      NamedRecipe made = make(key.workload, device, [&](const Recipe& recipe) {
        return !why_unwanted(options_, recipe.deterministic, recipe.workspace_bytes) &&
               std::ranges::count(refused, recipe) == 0;
      });
      if (!failed.has(made.template_name, made.config)) return made;
      refused.push_back(std::move(made.recipe));
    }
    bad_input("the {} likeliest kernels have all failed", kMostRefused);
  }

  bool offer(const Record& record, v1::Answer& answer) {
    if (record.role != RecordRole::kCandidate) return false;
    std::optional<Recipe> recipe;
    if (const Mismatch mismatch = why_passed_over(record, recipe)) {
      if (!answer.message().empty()) return false;
      answer.set_message(
          fmt::format("no record fits; the best is {}, but {}", record.id, *mismatch));
      return false;
    }
    answer.clear_message();
    *answer.mutable_record() = to_proto(record);
    if (recipe) attach(*recipe, answer);
    return true;
  }

  /// Reads the recipe only if the request needs it.
  Mismatch why_passed_over(const Record& record, std::optional<Recipe>& recipe) const {
    if (options_.generated_only() && is_vendor_library(record.template_name)) {
      return "it is the vendor's";
    }
    if (options_.fresh_only() && record.stale) return "its template has changed since";
    if (Mismatch mismatch = why_unwanted(options_, record.deterministic, record.workspace_bytes)) {
      return mismatch;
    }
    if (!request_.with_recipes() && !options_.has_environment()) return std::nullopt;
    try {
      recipe = stored_recipe(db_, record);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kUnavailable) throw;
      return error.what();
    }
    if (options_.has_environment() &&
        !loads_binaries_of(record.toolchain, options_.environment())) {
      recipe->binary.clear();
    }
    return why_unlaunchable(*recipe);
  }

  Mismatch why_unlaunchable(const Recipe& recipe) const {
    if (!options_.has_environment()) return std::nullopt;
    return why_incompatible(recipe, options_.environment());
  }

  void attach(const Recipe& recipe, v1::Answer& answer) {
    if (!request_.with_recipes()) return;
    const bool is_first = recipe_bytes_ == 0;
    recipe_bytes_ += recipe.source.size() + recipe.binary.size() + 1;
    if (is_first || recipe_bytes_ <= kReplyRecipeBytes) {
      *answer.mutable_recipe() = to_proto(recipe);
    } else {
      answer.set_recipe_deferred(true);
    }
  }

  const ScheduleReader& db_;
  const v1::GetBestRequest& request_;
  const v1::QueryOptions& options_;
  size_t recipe_bytes_ = 0;
};

void fill_reply(const ScheduleReader& db, const v1::GetBestRequest& request,
                FallbackMaker make_fallback, v1::GetBestReply& reply) {
  std::optional<Device> device = device_meant(db, request.device());
  if (!device && request.has_description()) {
    device = from_proto(request.description());
    check_plausible(*device);
  }
  if (device) *reply.mutable_device() = to_proto(*device);
  TaskKey key{.device = reply.device().name(), .cache = static_cast<CacheMode>(request.cache())};
  Answering answering(db, request);
  for (const std::string& text : request.workloads()) {
    key.workload = parse_workload(text);
    if (request.with_standings()) *reply.add_standings() = to_proto(served_standing(db, key));
    v1::Answer& answer = *reply.add_answers();
    if (!device) {
      answer.set_message(fmt::format("no device matches \"{}\"; `tunectl devices` lists them",
                                     clean_text(request.device(), 80)));
    } else if (!answering.serve_record(key, answer) && request.allow_fallback()) {
      answering.serve_fallback(key, *device, make_fallback, answer);
    }
  }
}

}  // namespace

Standing served_standing(const ScheduleReader& db, TaskKey key) {
  Standing standing = db.standing(key);
  const std::optional<Record> pinned = standing.pinned;
  if (!standing.best) {
    Standing imported = imported_standing(db, std::move(key));
    if (imported.best) standing = std::move(imported);
  }
  if (!pinned) return standing;
  // Times from different finals are never compared.
  const auto is_pinned = [&](const Record& entry) { return entry.id == pinned->id; };
  if (std::ranges::none_of(standing.entries, is_pinned)) standing = {.entries = {*pinned}};
  standing.best = standing.pinned = pinned;
  if (!is_vendor_library(pinned->template_name)) standing.best_generated = pinned;
  return standing;
}

v1::GetBestReply answer_query(const ScheduleReader& db, const v1::GetBestRequest& request,
                              FallbackMaker make_fallback) {
  check_request(request);
  v1::GetBestReply reply;
  db.at_one_moment([&] { fill_reply(db, request, make_fallback, reply); });
  return reply;
}

v1::Answer answer_by_id(const ScheduleReader& db, int64_t id, bool with_recipe) {
  const Record record = db.finalist(id);
  v1::Answer answer;
  *answer.mutable_record() = to_proto(record);
  answer.set_recheck(static_cast<v1::Answer::Recheck>(db.recheck(id)));
  if (!record.invalid.empty()) {
    answer.set_message(fmt::format("record {} is invalid: {}", id, record.invalid));
  } else if (with_recipe) {
    *answer.mutable_recipe() = to_proto(stored_recipe(db, record));
  }
  return answer;
}

}  // namespace hone
