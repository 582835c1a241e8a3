#include "server/jobs/work_queue.h"

#include <algorithm>

namespace hone::server {
namespace {

bool has_libraries_for(const Work& work, const Names& libraries, const Fleet& fleet) {
  if (const auto* sweep = std::get_if<SweepWork>(&work.what)) {
    return libraries.contains(sweep->library);
  }
  const auto* round = std::get_if<FinalWork>(&work.what);
  return round == nullptr || std::ranges::none_of(round->entries, [&](const Record& entry) {
           return fleet.libraries.contains(entry.template_name) &&
                  !libraries.contains(entry.template_name);
         });
}

}  // namespace

Work WorkQueue::start(Work work) {
  ++unfinished_.at(static_cast<size_t>(work.kind()));
  return work;
}

std::optional<Work> WorkQueue::take(WorkKind kind, const Worker& worker, const Fleet& fleet,
                                    double now_s, bool first_picks_only) {
  const auto found = std::ranges::find_if(waiting_, [&](const Work& work) {
    const auto* sweep = std::get_if<SweepWork>(&work.what);
    if (first_picks_only && (sweep == nullptr || !sweep->first_picks_only)) return false;
    return work.kind() == kind && work.faults.allow(worker, fleet, now_s) &&
           has_libraries_for(work, worker.info.libraries, fleet);
  });
  if (found == waiting_.end()) return std::nullopt;
  Work work = std::move(*found);
  waiting_.erase(found);
  return work;
}

void WorkQueue::keep_only_finals() {
  only_finals_ = true;
  unfinished_ = {0, 0, unfinished(WorkKind::kFinal)};
  std::erase_if(waiting_, [&](const Work& work) { return !wants(work.kind()); });
}

void WorkQueue::drop_impossible_sweeps(const Fleet& fleet) {
  if (fleet.labels.empty()) return;
  const size_t dropped = std::erase_if(
      waiting_, [&](const Work& work) { return !has_libraries_for(work, fleet.libraries, fleet); });
  unfinished_[static_cast<size_t>(WorkKind::kSweep)] -= static_cast<int>(dropped);
}

}  // namespace hone::server
