#include "schedule_db/serving.h"

#include <algorithm>

#include "authored/kernel_operator.h"
#include "common/error.h"
#include "common/hash.h"
#include "common/text.h"
#include "schedule_db/compatibility.h"
#include "schedule_db/covering.h"
#include "schedule_db/device_choice.h"
#include "schedule_db/unconfirmed.h"
#include "schedule_db/wire.h"
#include "workload/range.h"
#include "workload/wire.h"

namespace hone {
namespace {

/// gRPC's clients refuse a message of over 4 MiB, unless they are told otherwise.
constexpr size_t kReplyRecipeBytes = size_t{3} << 20;

using Mismatch = std::optional<std::string>;

Recipe stored_recipe(const ScheduleReader& db, const Record& record) {
  const std::optional<std::string> bytes = db.artifact(record.artifact_hash);
  if (!bytes) fail(ErrorKind::kFailed, "the artifact of record {} is missing", record.id);
  Recipe recipe = parse_artifact(*bytes);
  if (db.catalogue().operators.parse(recipe.workload) != record.key.workload) {
    fail(ErrorKind::kFailed, "the artifact of record {} is another workload's", record.id);
  }
  return recipe;
}

/// Makes an outdated record describe the kernel of today's template, so that no client's cache
/// takes it for the stored one.
Recipe rebuild_in_place(const ScheduleReader& db, Record& record) {
  Recipe recipe = db.rebuilt(record).value();
  record.artifact_hash = content_hash(to_artifact(recipe));
  record.deterministic = recipe.deterministic;
  record.workspace_bytes = recipe.workspace_bytes;
  record.arithmetic = recipe.arithmetic;
  return recipe;
}

bool is_retired(const ScheduleReader& db, const Record& record) {
  return record.key.imported && FailedKernels(db, record.key).retires(record);
}

std::string outdated_message(const Record& record) {
  return fmt::format("record {} was checked before its template or the validator was mended; {}",
                     record.id, kOutdatedAdvice);
}

Mismatch why_unwanted(const v1::QueryOptions& options, bool deterministic, int64_t workspace) {
  if (options.deterministic_only() && !deterministic) return "it is not deterministic";
  if (options.has_max_workspace_bytes() && workspace > options.max_workspace_bytes()) {
    return fmt::format("it needs {} bytes of workspace", workspace);
  }
  return std::nullopt;
}

Mismatch why_unwanted(const v1::QueryOptions& options, const std::string& template_name, bool stale,
                      bool deterministic, int64_t workspace) {
  if (options.generated_only() && is_vendor_library(template_name)) return "it is the vendor's";
  if (options.fresh_only() && stale) return "its template has changed since";
  return why_unwanted(options, deterministic, workspace);
}

class Answering {
 public:
  Answering(const ScheduleReader& db, const v1::GetBestRequest& request)
      : db_(db), request_(request), options_(request.options()), covering_(db) {}

  /// The workload's own record, else that of a range which covers it.
  bool serve_record(const TaskKey& key, v1::Answer& answer) {
    const auto serve = [&](const TaskKey& own) { return serve_from(own, key.workload, answer); };
    if (serve(key) || std::ranges::any_of(covering_.of(key), serve)) return true;
    if (answer.message().empty()) answer.set_message("there is no record");
    return false;
  }

  Standing standing(const TaskKey& key) {
    Standing own = served_standing(db_, key);
    if (own.best) return own;
    for (const TaskKey& range : covering_.of(key)) {
      Standing other = served_standing(db_, range);
      if (other.best) return standing_for(std::move(other), key.workload);
    }
    return own;
  }

  void serve_fallback(const TaskKey& key, const Device& device, v1::Answer& answer) {
    try {
      if (authored::is_authored(key.workload))
        bad_input("an authored kernel is served only once it has been checked");
      const NamedRecipe made = sound_fallback(key, device);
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

  /// To an answer that has its record. False unless a stored recipe suits the request.
  bool add_recipe(v1::Answer& answer) {
    const v1::Record& known = answer.record();
    if (!known.range().empty()) return false;
    const Record record{.id = known.id(),
                        .key = {.workload = db_.catalogue().operators.parse(known.workload())},
                        .toolchain = known.toolchain(),
                        .artifact_hash = known.artifact_hash()};
    std::optional<Recipe> recipe;
    if (why_no_recipe(record, recipe)) return false;
    attach(recipe.value(), answer);
    return true;
  }

 private:
  /// The pin, then the local final, then the imported one.
  bool serve_from(const TaskKey& key, const Workload& asked, v1::Answer& answer) {
    const auto offered = [&](const Record& record) { return offer(record, asked, answer); };
    const auto unless_retired = [&](const Record& record) {
      return !is_retired(db_, record) && offered(record);
    };
    if (db_.offer_standing(key, unless_retired)) return true;
    if (std::ranges::any_of(imported_standing(db_, key).entries, offered)) return true;
    if (answer.message().empty()) answer.set_message(why_outdated(db_, key));
    return false;
  }

  /// What was tuned before an epoch was raised comes ahead of any guess.
  NamedRecipe sound_fallback(const TaskKey& key, const Device& device) {
    std::vector<TaskKey> tuned = covering_.of(key);
    tuned.insert(tuned.begin(), key);
    for (const TaskKey& each : tuned) {
      for (const Record& record : rebuildable_records(db_, each)) {
        Recipe recipe = recipe_at(db_.rebuilt(record).value(), key.workload);
        if (why_unwanted(options_, recipe.deterministic, recipe.workspace_bytes)) continue;
        if (!why_unlaunchable(recipe))
          return {record.template_name, record.config, std::move(recipe)};
      }
    }
    constexpr size_t kMostRefused = 16;
    const FailedKernels failed(db_, key);
    std::vector<Recipe> refused;
    while (refused.size() < kMostRefused) {
      NamedRecipe made =
          db_.catalogue().fallback_recipe(key.workload, device, [&](const Recipe& recipe) {
            return !why_unwanted(options_, recipe.deterministic, recipe.workspace_bytes) &&
                   std::ranges::count(refused, recipe) == 0;
          });
      if (!failed.has(made.template_name, made.config)) return made;
      refused.push_back(std::move(made.recipe));
    }
    bad_input("the {} likeliest kernels have all failed", kMostRefused);
  }

  bool offer(Record record, const Workload& asked, v1::Answer& answer) {
    if (!record.is_servable()) return false;
    std::optional<Recipe> recipe;
    if (record.outdated) recipe = rebuild_in_place(db_, record);
    if (const Mismatch mismatch = why_passed_over(record, recipe)) {
      if (!answer.message().empty()) return false;
      answer.set_message(
          fmt::format("no record fits; the best is {}, but {}", record.id, *mismatch));
      return false;
    }
    answer.clear_message();
    if (recipe && record.key.workload != asked) recipe = recipe_at(std::move(*recipe), asked);
    *answer.mutable_record() = to_proto(record_for(std::move(record), asked));
    if (recipe) attach(*recipe, answer);
    return true;
  }

  /// Reads the recipe only if the request needs it.
  Mismatch why_passed_over(const Record& record, std::optional<Recipe>& recipe) const {
    if (Mismatch mismatch = why_unwanted(options_, record.template_name, record.stale,
                                         record.deterministic, record.workspace_bytes)) {
      return mismatch;
    }
    return needs_recipes(request_) ? why_no_recipe(record, recipe) : std::nullopt;
  }

  /// Reads the recipe unless it is given, and fits it to the environment.
  Mismatch why_no_recipe(const Record& record, std::optional<Recipe>& recipe) const {
    try {
      if (!recipe) recipe = stored_recipe(db_, record);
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
  CoveringKeys covering_;
  size_t recipe_bytes_ = 0;
};

void fill_reply(const ScheduleReader& db, const v1::GetBestRequest& request,
                v1::GetBestReply& reply) {
  std::optional<Device> device = device_meant(db, request.device());
  if (!device && request.has_description()) {
    device = from_proto(request.description());
    check_plausible(*device);
  }
  if (device) *reply.mutable_device() = to_proto(*device);
  TaskKey key{.device = reply.device().name(), .cache = static_cast<CacheMode>(request.cache())};
  Answering answering(db, request);
  for (const std::string& text : request.workloads()) {
    key.workload = db.catalogue().operators.parse(text);
    if (request.with_standings()) *reply.add_standings() = to_proto(answering.standing(key));
    v1::Answer& answer = *reply.add_answers();
    if (!device) {
      answer.set_message(fmt::format("no device matches \"{}\"; `tunectl devices` lists them",
                                     clean_text(request.device(), 80)));
    } else if (!answering.serve_record(key, answer) && request.allow_fallback()) {
      answering.serve_fallback(key, *device, answer);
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
  if (!pinned || is_retired(db, *pinned)) return standing;
  // Times from different finals are never compared.
  const auto is_pinned = [&](const Record& entry) { return entry.id == pinned->id; };
  if (std::ranges::none_of(standing.entries, is_pinned)) standing = {.entries = {*pinned}};
  standing.best = standing.pinned = pinned;
  if (!is_vendor_library(pinned->template_name)) standing.best_generated = pinned;
  return standing;
}

std::string why_outdated(const ScheduleReader& db, const TaskKey& key) {
  const std::vector<Record> records = rebuildable_records(db, key);
  return records.empty() ? "" : outdated_message(records.front());
}

// An import must not change what "cuda", or no name at all, means to a team with other devices.
std::optional<Device> device_meant(const ScheduleReader& db, const std::string& wanted) {
  const std::vector<Device> all = db.devices();
  std::vector<Device> own = all;
  if (all.size() > 1 && wanted.find('-') == std::string::npos) {
    std::erase_if(own, [&](const Device& each) { return db.is_only_imported(device_name(each)); });
  }
  const std::optional<Device> device = choose_device(own, wanted);
  return device ? device : choose_device(all, wanted);
}

// Ignoring a demand from a later client would serve a kernel that it cannot use.
void check_query(const v1::GetBestRequest& request) {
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

bool suits(const v1::QueryOptions& options, const v1::Record& record) {
  return !why_unwanted(options, record.template_name(), record.stale(), record.deterministic(),
                       record.workspace_bytes());
}

bool needs_recipes(const v1::GetBestRequest& request) {
  return request.with_recipes() || request.options().has_environment();
}

bool add_recipes(const ScheduleReader& db, const v1::GetBestRequest& request,
                 v1::GetBestReply& reply) {
  Answering answering(db, request);
  return std::ranges::all_of(*reply.mutable_answers(),
                             [&](v1::Answer& answer) { return answering.add_recipe(answer); });
}

v1::GetBestReply answer_query(const ScheduleReader& db, const v1::GetBestRequest& request) {
  check_query(request);
  v1::GetBestReply reply;
  db.at_one_moment([&] { fill_reply(db, request, reply); });
  return reply;
}

v1::Answer answer_of_trial(const ScheduleReader& db, int64_t id) {
  Record trial = db.trials({.id = id}).at(0);
  if (trial.withheld) trial.invalid = "its kernel is not allowed";
  v1::Answer answer;
  *answer.mutable_record() = to_proto(trial);
  return answer;
}

v1::Answer answer_by_id(const ScheduleReader& db, int64_t id, bool with_recipe) {
  Record record = db.finalist(id);
  v1::Answer answer;
  if (record.invalid.empty() && is_retired(db, record)) {
    record.invalid = "it was imported, and failed on a worker here";
  }
  if (with_recipe && record.outdated && !record.key.imported && db.rebuilt(record) &&
      !FailedKernels(db, record.key).retires(record)) {
    record.invalid.clear();
    answer.set_unmeasured(true);
    answer.set_message(outdated_message(record));
  }
  if (!record.invalid.empty()) {
    answer.set_message(fmt::format("record {} is invalid: {}", id, record.invalid));
  } else if (with_recipe) {
    *answer.mutable_recipe() =
        to_proto(record.outdated ? rebuild_in_place(db, record) : stored_recipe(db, record));
  }
  *answer.mutable_record() = to_proto(record);
  if (answer.unmeasured()) answer.mutable_record()->clear_result();
  answer.set_recheck(static_cast<v1::Answer::Recheck>(db.recheck(id)));
  return answer;
}

}  // namespace hone
