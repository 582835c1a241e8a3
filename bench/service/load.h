// The parts of hone-load, which measures a server with no GPU. bench/service/run drives it.
#pragma once

#include <cstdint>
#include <string>

#include "workload/device.h"
#include "workload/workload.h"

namespace hone::load {

inline constexpr int kTrialsOfStoredTask = 100;

inline Device stored_device() { return typical_device(90); }
/// A different one for each index.
Workload stored_workload(int64_t index);

/// Makes a database of tasks that each have had a final.
void fill(const std::string& file, int64_t trials);

/// Prints the rates and times of queries and of empty calls. The server's database was filled with
/// so many trials.
void measure_queries(const std::string& address, int64_t trials);
/// Asks the same until there is something to read on the standard input.
void measure_queries_meanwhile(const std::string& address, int64_t trials);

struct Simulation {
  int workers = 64;
  int trials_a_task = 200;
  double most_trials_a_second = 0;  ///< Of all workers together; 0 for no limit.
};

struct Throughput {
  int64_t trials = 0;
  double seconds = 0;
};

/// Tunes the prior's workloads with workers that only look times up, and times the job.
Throughput simulate_workers(const std::string& address, const Simulation& simulation);

}  // namespace hone::load
