// What passes between the server and its workers, as plain values. worker_service.proto documents
// the fields.
#pragma once

#include <map>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "catalogue/catalogue.h"
#include "schedule_db/record.h"
#include "server/fleet/item_faults.h"
#include "workload/device.h"

namespace hone::server {

inline constexpr size_t kMaxLabelBytes = 256;

using Names = std::set<std::string, std::less<>>;

struct WorkerInfo {
  Device device;
  std::string label;
  std::string toolchain;
  Names libraries;
  int search_slots = 1;
  int sweep_slots = 0;
  bool allows_authored_kernels = false;
};

/// The workers of one device.
struct Fleet {
  std::map<int64_t, std::string> labels;  ///< By id.
  Names toolchains;
  Names libraries;
  std::string benched;  ///< Names one that is left out, and why.
};

/// The point of a config that is being confirmed, before any search.
inline constexpr int kNoPoint = -1;

struct SearchWork {
  int point = 0;  ///< In the task's search space.
  std::string template_name;
  Config config;
  double leader_us = 0;
  bool afresh = false;
};

struct SweepWork {
  std::string library;
  bool first_picks_only = false;
};

struct FinalWork {
  std::vector<Record> entries;
};

enum class WorkKind { kSearch, kSweep, kFinal };

struct Work {
  WorkKind kind() const { return static_cast<WorkKind>(what.index()); }

  std::variant<SearchWork, SweepWork, FinalWork> what;
  ItemFaults faults;
  bool was_doubted = false;  ///< It failed once, on a worker whose compiler was in doubt.
};

struct LeaseItem {
  int64_t fence = 0;
  Workload workload;
  TimingOptions timing;
  Work work;
  std::vector<std::string> kernels;  ///< The hashes of the definitions that its job came with.
};

struct Grant {
  std::vector<LeaseItem> items;
  std::vector<int64_t> withdrawn;
};

/// A serialised recipe, with what the server needs to know of it.
struct Artifact {
  std::string bytes;
  std::string hash;
  Workload workload;
  bool deterministic = true;
  int64_t workspace_bytes = 0;
  std::string arithmetic;
};

struct TrialReport {
  int index = 0;
  TrialResult result;
  Artifact artifact;
  Config config;
  RecordRole role = RecordRole::kCandidate;
};

struct ItemReport {
  int64_t fence = 0;
  std::vector<TrialReport> trials;
  bool done = false;
  std::string fault;
};

/// Throws kBadInput if the bytes are no recipe, or too many.
Artifact read_artifact(std::string bytes, const Operators& operators);

/// Why a report cannot be a true answer to the item, or empty if it can.
std::string find_flaw(const ItemReport& report, const LeaseItem& item);

}  // namespace hone::server
