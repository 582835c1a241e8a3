#include "pack/pack.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "schedule_db/serving.h"
#include "schedule_db/unconfirmed.h"
#include "workload/wire.h"

namespace hone {
namespace {

using KeyOrder = std::tuple<std::string, std::string, CacheMode>;
KeyOrder order_of(const TaskKey& key) { return {key.device, to_key(key.workload), key.cache}; }

/// Equal for the copies of one measurement, in whichever database.
auto identity_of(const Record& record) {
  return std::tuple(record.created_unix_ms, record.template_name, record.template_hash,
                    record.config, record.toolchain);
}
using Identity = decltype(identity_of(Record{}));

/// Local and imported alike.
std::vector<Record> trials_of(const ScheduleReader& db, const TaskKey& key) {
  return db.trials({.device = key.device, .workload = key.workload, .cache = key.cache});
}

/// A pack has no code, so what an epoch has outdated is as good in it as anything.
Standing standing_to_share(const ScheduleReader& db, const TaskKey& key) {
  Standing standing = served_standing(db, key);
  if (standing.best) return standing;
  standing = {.entries = db.outdated_records(key)};
  const FailedKernels failed(db, key);
  std::erase_if(standing.entries, [&](const Record& entry) { return failed.retires(entry); });
  for (const Record& entry : standing.entries) {
    auto& first =
        is_vendor_library(entry.template_name) ? standing.vendor : standing.best_generated;
    if (!first) first = entry;
  }
  return standing;
}

void gather_key(const ScheduleReader& db, const TaskKey& key, bool all, Pack& pack) {
  const Standing standing = standing_to_share(db, key);
  std::map<int64_t, TrialResult> finalists;
  for (const Record& entry : standing.entries) {
    const auto is_entry = [&](const std::optional<Record>& one) {
      return one && one->id == entry.id;
    };
    if (all || is_entry(standing.best) || is_entry(standing.best_generated) ||
        is_entry(standing.vendor)) {
      finalists[entry.id] = entry.result;
    }
  }
  for (Record& record : trials_of(db, key)) {
    const auto finalist = finalists.find(record.id);
    if (!all && finalist == finalists.end()) continue;
    const Template* family = db.catalogue().find_template(record.template_name);
    PackedTrial& trial = pack.trials.emplace_back(PackedTrial{std::move(record)});
    if (finalist == finalists.end()) continue;
    trial.final_result = finalist->second;
    if (family != nullptr && !trial.record.outdated) trial.template_epoch = family->epoch();
  }
}

/// A finalist's recipe, from our own template. The vendor's cannot be rebuilt here, and stay only
/// as times to compare with.
std::optional<Recipe> rebuild(const Catalogue& catalogue, const PackedTrial& trial,
                              const Device& device) {
  const Record& record = trial.record;
  const Workload& workload = record.key.workload;
  if (is_vendor_library(record.template_name)) {
    return Recipe{
        .kind = record.template_name == "cudnn" ? RecipeKind::kCudnn : RecipeKind::kCublasLt,
        .workload = to_text(workload),
        .workspace_bytes = record.workspace_bytes,
        .deterministic = record.deterministic,
        .arithmetic = record.arithmetic};
  }
  return catalogue.recipe(record.template_name, workload, device, record.config);
}

/// Imports the trials of one device, workload and cache mode.
class KeyImport {
 public:
  KeyImport(ScheduleWriter& db, const TaskKey& key, ImportCounts& counts)
      : db_(db), key_(key), counts_(counts) {
    for (const Record& stored : trials_of(db, key)) {
      (stored.key.imported ? imported_ : local_).emplace(identity_of(stored), stored.id);
    }
  }

  void run(const std::vector<const PackedTrial*>& trials, const Device& device) {
    std::vector<std::pair<const PackedTrial*, Recipe>> finalists;
    std::vector<const PackedTrial*> others;
    for (const PackedTrial* trial : trials) {
      std::optional<Recipe> recipe =
          trial->final_result ? rebuild(catalogue_for(db_, trial->record), *trial, device)
                              : std::nullopt;
      if (trial->final_result && !recipe) ++counts_.unusable;
      if (recipe) finalists.emplace_back(trial, std::move(*recipe));
      if (!recipe) others.push_back(trial);
    }
    if (std::ranges::all_of(finalists, [&](const auto& each) { return has_stood(*each.first); })) {
      counts_.known += std::ssize(finalists);
    } else {
      add_final(finalists);
    }
    for (const PackedTrial* trial : others) {
      if (local_.contains(identity_of(trial->record))) {
        ++counts_.known;
      } else {
        store(trial->record);
      }
    }
  }

 private:
  bool has_stood(const PackedTrial& trial) const {
    return std::ranges::any_of(std::array{&local_, &imported_}, [&](const auto* stored) {
      const auto same = stored->find(identity_of(trial.record));
      return same != stored->end() &&
             db_.has_final_entry({.trial = same->second, .result = *trial.final_result});
    });
  }

  int64_t store(Record record) {
    const auto [same, is_new] = imported_.try_emplace(identity_of(record));
    ++(is_new ? counts_.trials : counts_.known);
    record.role =
        is_vendor_library(record.template_name) ? RecordRole::kBaseline : RecordRole::kCandidate;
    if (is_new) same->second = db_.add_imported_trial(record);
    return same->second;
  }

  void add_final(const std::vector<std::pair<const PackedTrial*, Recipe>>& finalists) {
    std::vector<FinalEntry> entries;
    for (const auto& [trial, recipe] : finalists) {
      Record record = trial->record;
      record.deterministic = recipe.deterministic;
      record.workspace_bytes = recipe.workspace_bytes;
      record.arithmetic = recipe.arithmetic;
      const int64_t id = store(record);
      if (std::ranges::count(entries, id, &FinalEntry::trial) != 0) continue;
      // A record keeps its first kernel until an epoch is raised, whatever becomes of the template.
      const Record stored = db_.trials({.id = id}).at(0);
      const bool keeps = !stored.artifact_hash.empty() &&
                         (!stored.outdated || stored.result.outcome != Outcome::kOk);
      std::string artifact = keeps ? stored.artifact_hash : db_.put_artifact(to_artifact(recipe));
      entries.push_back({id, record.template_name, std::move(artifact), *trial->final_result});
    }
    const Record& first = finalists.front().first->record;
    db_.add_final(key_, 0, first.toolchain, entries, first.timing_version);
    ++counts_.workloads;
  }

  ScheduleWriter& db_;
  const TaskKey& key_;
  ImportCounts& counts_;
  std::map<Identity, int64_t> local_, imported_;
};

}  // namespace

Pack gather_pack(const ScheduleReader& db, std::vector<Device> devices, bool all) {
  std::map<KeyOrder, TaskKey> keys;
  for (TaskKey& key : db.keys(-1)) {
    key.imported = false;
    if (std::ranges::count(devices, key.device, device_name) != 0) keys[order_of(key)] = key;
  }
  Pack pack;
  for (const auto& [order, key] : keys) gather_key(db, key, all, pack);
  std::erase_if(devices, [&](const Device& device) {
    const std::string name = device_name(device);
    return std::ranges::none_of(
        pack.trials, [&](const PackedTrial& trial) { return trial.record.key.device == name; });
  });
  pack.devices = std::move(devices);
  return pack;
}

ImportCounts import_pack(ScheduleWriter& db, const Pack& pack) {
  // A description that a worker gave is trusted over the pack's.
  std::map<std::string, Device> devices;
  for (const Device& device : db.devices()) devices.emplace(device_name(device), device);
  for (const Device& device : pack.devices) {
    if (devices.emplace(device_name(device), device).second) db.put_device(device);
  }
  std::map<KeyOrder, std::vector<const PackedTrial*>> by_key;
  for (const PackedTrial& trial : pack.trials) by_key[order_of(trial.record.key)].push_back(&trial);
  ImportCounts counts;
  for (const auto& [order, trials] : by_key) {
    const TaskKey& key = trials.front()->record.key;
    KeyImport(db, key, counts).run(trials, devices.at(key.device));
  }
  return counts;
}

}  // namespace hone
