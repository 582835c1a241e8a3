// Which workers there are, and what each holds.
#pragma once

#include <map>
#include <span>

#include "server/fleet/work.h"
#include "server/fleet/worker_checks.h"

namespace hone::server {

/// In place of a job: a check of the worker, and another try of a record that a client reported.
inline constexpr int64_t kCheckJob = 0;
inline constexpr int64_t kRecheckJob = -1;

struct Lease {
  LeaseItem item;
  int64_t job = 0;
  size_t task = 0;
  double granted_s = 0;
  std::map<int, TrialResult> received;  ///< By index.
};

struct Worker {
  int64_t id = 0;
  WorkerInfo info;
  std::string device;               ///< Its name.
  std::map<int64_t, Lease> leases;  ///< By fence.
  std::vector<int64_t> withdrawn;   ///< It has not been told of these.
  double last_seen_s = 0;
  double last_final_s = 0;  ///< When it last finished one.
  bool draining = false;
  int64_t trials = 0;
  std::string last_fault;
  WorkerChecks checks;

  bool takes(bool authored) const { return !authored || info.allows_authored_kernels; }
  int holding(WorkKind kind) const {
    int count = 0;
    for (const auto& [fence, lease] : leases) count += lease.item.work.kind() == kind ? 1 : 0;
    return count;
  }
};

class Leases {
 public:
  /// Workers and fences are numbered from `first_number`, which no earlier server may have reached.
  Leases(int64_t first_number, double expiry_s) : next_number_(first_number), expiry_s_(expiry_s) {}

  Worker& add(WorkerInfo info, double now_s);
  /// Notes that the worker is alive. Throws kNotFound if it has been forgotten.
  Worker& hear_from(int64_t worker, double now_s);

  /// Gives the lease a new fence.
  const Lease& grant(Worker& worker, Lease lease);
  /// Takes back, and returns, the leases that the worker does not know that it has. Fences that it
  /// holds in error are withdrawn.
  static std::vector<Lease> reconcile(Worker& worker, std::span<const int64_t> held);
  /// Forgets the workers that have drained or fallen silent, and returns them.
  std::vector<Worker> remove_departed(double now_s);

  /// Draining workers are left out of both, and benched ones out of the fleet.
  /// For a job with authored kernels, so are those that have not opted in.
  Fleet fleet(std::string_view device, bool for_authored = false) const;
  std::vector<Device> devices(bool for_authored = false) const;

  std::map<int64_t, Worker>& workers() { return workers_; }
  const std::map<int64_t, Worker>& workers() const { return workers_; }

 private:
  std::map<int64_t, Worker> workers_;
  int64_t next_number_;
  double expiry_s_;
};

}  // namespace hone::server
