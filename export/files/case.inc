// How one task is checked. Addresses are left at 0, and are filled in when it runs.
#pragma once

#include "device.h"

/// A `slot` counts the pointers of hone_buffers.
struct Allocation {
  int slot;
  size_t bytes;
};

struct Input {
  int slot;
  Fill fill;
};

/// Is written over an input's values.
struct Patch {
  int slot;
  size_t offset_bytes;
  std::vector<unsigned char> bytes;
};

struct Output {
  int slot;
  Tensor tensor;
  Index elements;
  int element_bytes;
  /// An element may be off by absolute + relative * |reference|, and the errors' root mean square
  /// may be noise * max(least_size, size) + rounding * size, where size is that of the reference.
  double absolute, relative, noise, least_size, rounding;
  bool counts_steps;               ///< For 8-bit outputs: instead, few may be off at all.
  Index spread_begin, spread_end;  ///< The elements that may be NaN whatever is wanted.
  bool scales_with_reference;      ///< `absolute` is a share of the usual size of an answer.
};

struct Round {
  const char* label;
  std::vector<Input> inputs;
  std::vector<Patch> patches;
  std::vector<Output> outputs;
};

struct Case {
  const hone_task* task;
  const char* kernel;
  int nodes;
  double recorded_us;  ///< 0 if there is no time to compare with.
  std::vector<Allocation> allocations;
  std::vector<Round> rounds;  ///< The first is timed.
  std::function<void(Device&, const Buffers&)> compute_reference;
  /// In place of that one, for an authored kernel. Each list has an item for each allocation.
  void (*set_values)(void* const* arrays) = nullptr;
  void (*compute_answers)(void* const* arrays, void* const* answers, double* sizes) = nullptr;
  hone_function* launch = task->launch;
  std::vector<Case> smaller;  ///< Other sizes of a range, which are not timed.
};

/// Those of host_reference.cpp, if there is one.
void set_host_values(void* const* arrays);
void compute_host_answers(void* const* arrays, void* const* answers, double* sizes);

/// `words` are the bytes of the reference's job.
template <class Job>
auto reference_of(void (*entry)(Job, Buffers), const std::vector<Word>& words) {
  Job job;
  std::memcpy(&job, words.data(), sizeof job);
  return [=](Device& device, const Buffers& buffers) { device.compute(entry, job, buffers); };
}
