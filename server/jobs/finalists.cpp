#include "server/jobs/finalists.h"

#include <algorithm>
#include <map>
#include <utility>

#include "common/error.h"

namespace hone::server {
namespace {

/// Of the generated kernels, and of each library and role; apart for deterministic kernels. It is
/// more than a final takes, so that there are others to call on when entries fail.
constexpr int kLeadersKept = 8;
/// Of each template besides, in case all the leaders fail for one template's flaw.
constexpr int kLeadersOfTemplate = 2;

bool is_candidate(const Record& record) { return record.role == RecordRole::kCandidate; }

}  // namespace

Finalists::Finalists(ScheduleWriter& db, TaskKey key, bool runs_authored)
    : db_(db), key_(std::move(key)), runs_authored_(runs_authored), standing_(db.standing(key_)) {
  for (const Record& record : standing_.entries) {
    if (record.timing_version == kTimingVersion) last_final_.insert(record.artifact_hash);
  }
}

void Finalists::offer(Record record, std::string artifact) {
  if (dropped_.contains(record.artifact_hash)) return;
  const auto place = std::ranges::upper_bound(
      leaders_, record.result.latency_us, {},
      [](const Leader& leader) { return leader.record.result.latency_us; });
  leaders_.insert(place, {std::move(record), std::move(artifact)});
  prune();
}

void Finalists::prune() {
  std::map<std::tuple<std::string, RecordRole, bool>, int> ahead;
  for (auto next = leaders_.begin(); next != leaders_.end();) {
    const Record& record = next->record;
    const auto rank_among = [&](const std::string& group) {
      return ahead[{group, record.role, record.deterministic}]++;
    };
    const int own_rank = rank_among(record.template_name);
    const int rank = is_vendor_library(record.template_name) ? own_rank : rank_among("");
    const bool is_kept = rank < kLeadersKept || own_rank < kLeadersOfTemplate ||
                         forced_.contains(record.artifact_hash);
    next = is_kept ? next + 1 : leaders_.erase(next);
  }
}

bool Finalists::has_candidate() const {
  return standing_.best || std::ranges::any_of(leaders_, is_candidate, &Leader::record);
}

bool Finalists::has(std::string_view template_name, const Config& config) const {
  return std::ranges::any_of(leaders_, [&](const Leader& leader) {
    return leader.record.template_name == template_name && leader.record.config == config;
  });
}

std::vector<Record> Finalists::select_entries(FinalSize size) const {
  std::vector<Record> entries;
  const auto enter = [&](const Record& record) {
    if (dropped_.contains(record.artifact_hash) || (record.is_authored() && !runs_authored_))
      return;
    const auto same = std::ranges::find(entries, record.artifact_hash, &Record::artifact_hash);
    if (same == entries.end()) {
      entries.push_back(record);
    } else if (!is_candidate(*same) && is_candidate(record)) {
      *same = record;
    }
  };
  const auto enter_leaders = [&](int count, const auto& is_eligible) {
    std::set<std::string_view> seen;  // A first pick is measured again in its whole sweep.
    for (const Leader& leader : leaders_) {
      if (!is_eligible(leader.record) || !seen.insert(leader.record.artifact_hash).second) continue;
      if (count-- > 0) enter(leader.record);
    }
  };
  const auto is_vendor = [](const Record& record) {
    return is_vendor_library(record.template_name);
  };
  for (const auto* incumbent : {&standing_.best, &standing_.best_generated, &standing_.vendor}) {
    if (*incumbent) enter(**incumbent);
  }
  enter_leaders(size.generated, [&](const Record& each) { return !is_vendor(each); });
  // An author's kernel may not be served, or may lose: the best of each kind is timed in any case.
  enter_leaders(1, [&](const Record& each) { return !is_vendor(each) && !each.is_authored(); });
  enter_leaders(1, [](const Record& each) { return each.is_authored(); });
  enter_leaders(size.vendor,
                [&](const Record& each) { return is_vendor(each) && is_candidate(each); });
  enter_leaders(size.vendor, [](const Record& each) { return !is_candidate(each); });
  enter_leaders(1, [](const Record& each) { return is_candidate(each) && each.deterministic; });
  for (const Leader& leader : leaders_) {
    if (forced_.contains(leader.record.artifact_hash)) enter(leader.record);
  }
  return entries;
}

size_t Finalists::entries_due(FinalSize size) const {
  const std::vector<Record> entries = select_entries(size);
  const auto is_new = [&](const Record& record) {
    return !last_final_.contains(record.artifact_hash);
  };
  return std::ranges::any_of(entries, is_new) ? entries.size() : 0;
}

bool Finalists::ensure_stored(const Record& record) {
  const std::string& hash = record.artifact_hash;
  if (stored_.contains(hash)) return true;
  const auto holder = std::ranges::find_if(leaders_, [&](const Leader& leader) {
    return leader.record.artifact_hash == hash && !leader.artifact.empty();
  });
  if (holder != leaders_.end()) {
    db_.put_artifact(std::exchange(holder->artifact, {}));
  } else {
    try {
      if (!db_.artifact(hash)) return false;
    } catch (const Error&) {
      return false;
    }
  }
  stored_.insert(hash);
  return true;
}

std::vector<Record> Finalists::prepare_final(FinalSize size) {
  while (true) {
    std::vector<Record> entries = select_entries(size);
    const auto damaged =
        std::ranges::find_if(entries, [&](const Record& record) { return !ensure_stored(record); });
    if (damaged == entries.end()) return entries;
    drop(damaged->artifact_hash);
  }
}

void Finalists::drop(const std::string& hash) {
  dropped_.insert(hash);
  std::erase_if(leaders_,
                [&](const Leader& leader) { return leader.record.artifact_hash == hash; });
}

int64_t Finalists::record_final(int64_t job, std::string_view toolchain,
                                std::span<const FinalEntry> entries) {
  const int64_t id = db_.add_final(key_, job, toolchain, entries);
  standing_ = db_.standing(key_);
  last_final_.clear();
  forced_.clear();
  for (const FinalEntry& entry : entries) {
    last_final_.insert(entry.artifact_hash);
    // Asking the database also finds an entry that passed, but that an earlier final revoked.
    const auto valid = std::ranges::find(standing_.entries, entry.trial, &Record::id);
    if (valid == standing_.entries.end()) drop(entry.artifact_hash);
  }
  return id;
}

}  // namespace hone::server
