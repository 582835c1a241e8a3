#include "server/fleet/leases.h"

#include <utility>

#include "common/error.h"

namespace hone::server {

Worker& Leases::add(WorkerInfo info, double now_s) {
  const int64_t id = next_number_++;
  std::string device = device_name(info.device);
  return workers_[id] = {
             .id = id, .info = std::move(info), .device = std::move(device), .last_seen_s = now_s};
}

Worker& Leases::hear_from(int64_t worker, double now_s) {
  const auto found = workers_.find(worker);
  if (found == workers_.end()) {
    fail(ErrorKind::kNotFound, "worker {} is not known here; register again", worker);
  }
  found->second.last_seen_s = now_s;
  return found->second;
}

const Lease& Leases::grant(Worker& worker, Lease lease) {
  const int64_t fence = next_number_++;
  lease.item.fence = fence;
  return worker.leases[fence] = std::move(lease);
}

std::vector<Lease> Leases::reconcile(Worker& worker, std::span<const int64_t> held) {
  std::map<int64_t, Lease> kept;
  worker.withdrawn.clear();
  for (const int64_t fence : held) {
    kept.insert(worker.leases.extract(fence));
    if (!kept.contains(fence)) worker.withdrawn.push_back(fence);
  }
  std::vector<Lease> lost;
  for (auto& [fence, lease] : worker.leases) lost.push_back(std::move(lease));
  worker.leases = std::move(kept);
  return lost;
}

std::vector<Worker> Leases::remove_departed(double now_s) {
  std::vector<Worker> departed;
  for (auto next = workers_.begin(); next != workers_.end();) {
    Worker& worker = next->second;
    if (now_s - worker.last_seen_s > expiry_s_ || (worker.draining && worker.leases.empty())) {
      departed.push_back(std::move(worker));
      next = workers_.erase(next);
    } else {
      ++next;
    }
  }
  return departed;
}

Fleet Leases::fleet(std::string_view device, bool for_authored) const {
  Fleet fleet;
  for (const auto& [id, worker] : workers_) {
    if (worker.draining || worker.device != device || !worker.takes(for_authored)) continue;
    if (!worker.checks.benched().empty()) {
      fleet.benched = fmt::format("{} is benched: {}", worker.info.label, worker.checks.benched());
      continue;
    }
    fleet.labels.emplace(id, worker.info.label);
    fleet.toolchains.insert(worker.info.toolchain);
    fleet.libraries.insert(worker.info.libraries.begin(), worker.info.libraries.end());
  }
  return fleet;
}

std::vector<Device> Leases::devices(bool for_authored) const {
  std::vector<Device> devices;
  for (const auto& [id, worker] : workers_) {
    if (!worker.draining && worker.takes(for_authored)) devices.push_back(worker.info.device);
  }
  return devices;
}

}  // namespace hone::server
