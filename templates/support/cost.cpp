#include "templates/support/cost.h"

#include <algorithm>
#include <cmath>

namespace hone {
namespace {

constexpr double kLaunchUs = 0.58;
constexpr double kBytesPerCycle = 110.0;        // Between one multiprocessor and the L2 cache.
constexpr double kCrowdedBytesPerCycle = 52.0;  // Likewise, when all of them are at it.
constexpr double kStoreWeight = 1.8;            // Of a stored byte against a loaded one.
constexpr double kBlockStartCycles = 110.0;
constexpr double kSustainedShare = 0.82;  // Of the arithmetic peak, within the power limit.

/// Of the input that is read, and the weights.
double factor_bytes(const Problem& problem) {
  const double taps = real(problem.r * problem.s);
  const double pixels =
      real(problem.n) * std::min(real(problem.h * problem.w), real(problem.p * problem.q) * taps);
  return real(problem.groups * problem.c) * real(problem.input.bytes()) *
         (pixels + real(problem.k) * taps);
}

/// For the part of the operands that does not stay in the L2 cache.
double memory_us(const Problem& problem, const Device& device) {
  if (device.memory_gb_per_s <= 0) return 0;
  const double results = problem.has_step(StepKind::kResidual) ? 2 : 1;
  const double bytes = factor_bytes(problem) +
                       (problem.shortcut ? factor_bytes(*problem.shortcut) : 0) +
                       results * real(problem.outputs() * problem.output.bytes());
  const double missed = std::clamp((bytes / real(device.l2_bytes) - 0.46) * 2.3, 0.0, 1.0);
  return missed * bytes / (device.memory_gb_per_s * 850.0);
}

}  // namespace

double multiply_adds_per_cycle(const Device& device, Precision precision) {
  return native_tflops(device, precision) * 0.5e6 / device.multiprocessors /
         std::max(device.clock_mhz, 1);
}

double mma_multiply_adds_per_cycle(const Device& device, Precision precision) {
  const double share = device.compute_capability == 90 ? 0.45 : 1;  // The rest needs wgmma.
  if (precision != Precision::kFp32) return share * multiply_adds_per_cycle(device, precision);
  return share * multiply_adds_per_cycle(device, Precision::kTf32) / 3;
}

double epilogue_instructions(const Problem& problem) {
  double count = problem.integer() ? 8.6 : 2.2;
  for (const EpilogueStep& step : problem.epilogue) {
    count += step.kind < StepKind::kTanh ? 2.4 : problem.strict() ? 27.0 : 3.9;
  }
  return count;
}

double resident_blocks(const Estimate& estimate, const Device& device) {
  const double by_shared =
      device.shared_bytes_per_multiprocessor / (estimate.shared_bytes + kReservedSharedBytes);
  const double by_threads = device.threads_per_multiprocessor / estimate.threads;
  const double by_registers = 65536 / (estimate.threads * estimate.registers);
  return std::max(1.0, std::floor(std::min({by_shared, by_threads, by_registers, 32.0})));
}

double overlapped(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) sum += time * time * time * time;
  return std::sqrt(std::sqrt(sum));
}

double pass_us(const Device& device, double bytes) {
  return 1.1 + bytes / (std::max(device.memory_gb_per_s, 100) * 1100.0);
}

double usable_multiprocessors(const Device& device, double cluster_blocks) {
  return device.multiprocessors * (cluster_blocks > 2 ? 0.91 : 1);
}

void complete_estimate(Estimate& estimate, const TileCost& cost, const Problem& problem,
                       const Device& device) {
  const double multiprocessors = usable_multiprocessors(device, cost.cluster);
  const double clock_mhz = std::max(device.clock_mhz, 1);
  estimate.resident_blocks = resident_blocks(estimate, device);
  estimate.waves = cost.tiles / (multiprocessors * estimate.resident_blocks);
  estimate.traffic_bytes = cost.tiles * (cost.load_bytes + cost.store_bytes);

  const double turns = std::ceil(cost.tiles / multiprocessors);  // Of the busiest multiprocessor.
  const double blocks = std::ceil(estimate.blocks / multiprocessors);
  const double at_once =
      std::min(turns, std::min(blocks, estimate.resident_blocks) * cost.concurrent_tiles);
  // How far the prologue runs beside the previous kernel, which is taken to be like this one.
  const double room = multiprocessors * estimate.resident_blocks / estimate.blocks - 1;
  const double early = device.compute_capability >= 90 ? std::clamp(room * 0.43, 0.0, 1.0) : 0;

  const double bytes =
      turns * (cost.load_bytes + kStoreWeight * cost.store_bytes) - 0.78 * early * cost.early_bytes;
  const double crowd = std::min(1.0, cost.tiles / turns / device.multiprocessors);
  const double traffic_cycles = bytes * std::max(1 / kBytesPerCycle, crowd / kCrowdedBytesPerCycle);
  const double arithmetic_cycles = turns * cost.arithmetic_cycles / kSustainedShare;
  const double busy_cycles = overlapped(
      {arithmetic_cycles, turns * cost.shared_cycles, turns * cost.issue_cycles, traffic_cycles});
  const double rounds = std::ceil(turns / at_once);
  const double exposed = at_once > 1 ? 0.5 : 0.9;
  const double later_cycles = (rounds - 1) * cost.serial_cycles;
  const double working_cycles =
      std::max(busy_cycles + exposed * later_cycles, later_cycles + busy_cycles / at_once);
  const double cycles = cost.serial_cycles + (1 - early) * cost.prologue_cycles +
                        blocks * kBlockStartCycles +
                        overlapped({working_cycles, memory_us(problem, device) * clock_mhz});
  estimate.arithmetic_us = arithmetic_cycles / clock_mhz;
  estimate.traffic_us = traffic_cycles / clock_mhz;
  estimate.latency_us = kLaunchUs + cycles / clock_mhz + cost.extra_us;
}

}  // namespace hone
