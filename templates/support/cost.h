// The analytic model behind every GPU family's Estimate. Its coefficients, here and in the
// families, are fitted to sweeps on an H100: see docs/templates.md.
#pragma once

#include "catalogue/template.h"
#include "templates/support/problem.h"

namespace hone {

/// What one tile of work costs its multiprocessor.
struct TileCost {
  double tiles = 1;
  /// Cycles for which the tile occupies the arithmetic units, shared memory and the schedulers.
  double arithmetic_cycles = 0, shared_cycles = 0, issue_cycles = 0;
  double load_bytes = 0, store_bytes = 0;
  /// Cycles for which the tile waits however idle the rest is; other resident tiles can hide them.
  double serial_cycles = 0;
  /// Cycles of work that runs before the predecessor ends, if both kernels fit at once.
  double prologue_cycles = 0;
  double early_bytes = 0;       ///< Of load_bytes, those that the prologue fetches.
  double cluster = 1;           ///< Blocks that must start together.
  double concurrent_tiles = 1;  ///< For each resident block.
  double extra_us = 0;          ///< For other kernels of the same call.
};

template <class Number>
double real(Number value) {
  return static_cast<double>(value);
}

/// Multiply-adds that a multiprocessor does in a cycle, at the precision's peak.
double multiply_adds_per_cycle(const Device& device, Precision precision);
/// Likewise with mma.sync, counting the three products of strict fp32 as one.
double mma_multiply_adds_per_cycle(const Device& device, Precision precision);

/// Instructions that take one sum to its output.
double epilogue_instructions(const Problem& problem);

/// That fit one multiprocessor at once, by the estimate's threads, registers and shared memory.
double resident_blocks(const Estimate& estimate, const Device& device);
/// Of times that overlap, though never perfectly.
double overlapped(std::initializer_list<double> times);

/// A kernel that only moves these bytes.
double pass_us(const Device& device, double bytes);

/// A cluster lies in one group of multiprocessors, so large ones leave some unused.
double usable_multiprocessors(const Device& device, double cluster_blocks);

/// Fills in occupancy, traffic and times, from the launch shape that `estimate` already has.
void complete_estimate(Estimate& estimate, const TileCost& cost, const Problem& problem,
                       const Device& device);

}  // namespace hone
