#include "worker/harness/cuda/kernels.h"

#include <algorithm>

#include "common/arithmetic.h"
#include "worker/harness/rig.h"

namespace hone {

HarnessKernels::HarnessKernels(Binaries binaries, Device device, CUstream stream)
    : device_(std::move(device)), stream_(stream), binaries_(std::move(binaries)) {}

HarnessKernels::Grid HarnessKernels::grid_for(int64_t items, int64_t rows) const {
  Grid grid{.rows = rows};
  const int64_t most = int64_t{device_.multiprocessors} * device_.threads_per_multiprocessor;
  grid.columns = ceil_div(std::clamp<int64_t>(items, 1, most), grid.threads);
  return grid;
}

CUfunction HarnessKernels::function(const std::string& entry) {
  if (const auto known = functions_.find(entry); known != functions_.end()) return known->second;
  const bool is_own = !binaries_.contains(entry);
  CUmodule module =
      modules_.emplace_back(load_module(binaries_.at(is_own ? kOwnKernels : entry).get())).get();
  if (!is_own) return functions_[entry] = find_function(module, entry);
  // All at once, so that none is loaded during a capture.
  for (const char* name :
       {"hone_fill", "hone_hold", "hone_write_late", "hone_compare", "hone_digest"}) {
    functions_[name] = find_function(module, name);
  }
  return functions_.at(entry);
}

void HarnessKernels::launch(const std::string& entry, Grid grid, void* first, void* second) {
  CUlaunchAttribute dependent{.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
  dependent.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig config{.gridDimX = static_cast<unsigned>(grid.columns),
                              .gridDimY = static_cast<unsigned>(grid.rows),
                              .gridDimZ = 1,
                              .blockDimX = static_cast<unsigned>(grid.threads),
                              .blockDimY = 1,
                              .blockDimZ = 1,
                              .sharedMemBytes = static_cast<unsigned>(grid.shared_bytes),
                              .hStream = stream_,
                              .attrs = &dependent,
                              .numAttrs = grid.dependent_launch ? 1U : 0U};
  std::array arguments{first, second};
  HONE_CUDA(cuLaunchKernelEx, &config, function(entry), arguments.data(), nullptr);
}

void HarnessKernels::fill(portable::Fill job) {
  launch("hone_fill", grid_for(job.tensor.span), &job);
}

void HarnessKernels::hold(std::chrono::microseconds length) {
  int64_t cycles = length.count() * device_.clock_mhz;
  launch("hone_hold", {.threads = 1}, &cycles);
}

void HarnessKernels::run_other_layer(double least_us) {
  constexpr double kBusyUs = 1.5;
  const bool overlaps = device_.compute_capability >= 90;
  // As a layer does, it leaves room for the next. With any more room, its copies would be spread
  // unevenly when it is timed alone, and too much time would be taken off.
  const int shared_bytes = overlaps ? device_.shared_bytes_per_multiprocessor / 2 - 4096 : 0;
  if (!functions_.contains(kOtherLayer)) {
    CUfunction loaded = function(kOtherLayer);
    HONE_CUDA(cuFuncSetAttribute, loaded, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              shared_bytes);
    HONE_CUDA(cuFuncSetAttribute, loaded, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
              CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
  }
  auto code_cycles = static_cast<int64_t>((least_us - kBusyUs) * device_.clock_mhz);
  auto busy_cycles = static_cast<int64_t>(kBusyUs * device_.clock_mhz);
  launch(kOtherLayer,
         {.columns = device_.multiprocessors,
          .shared_bytes = shared_bytes,
          .dependent_launch = overlaps},
         &code_cycles, &busy_cycles);
}

void HarnessKernels::write_late(portable::LateWrite job) {
  constexpr int64_t kDelayUs = 300;
  int64_t cycles = kDelayUs * device_.clock_mhz;
  // Most multiprocessors stay empty, so that the next kernel can start whatever it needs.
  launch("hone_write_late", {.columns = ceil_div(device_.multiprocessors, 4), .threads = 512}, &job,
         &cycles);
}

void HarnessKernels::reference(Reference job, portable::Buffers buffers) {
  launch(job.code->entry(), grid_for(job.threads), job.job.data(), &buffers);
}

void HarnessKernels::compare(portable::Comparison job, uint64_t tally_address) {
  constexpr int64_t kElementsPerThread = 8;  // Fewer warps make fewer atomic additions.
  launch("hone_compare", grid_for(job.output.span / kElementsPerThread), &job, &tally_address);
}

void HarnessKernels::digest(portable::Ranges ranges, uint64_t digests_address) {
  constexpr int64_t kBytesPerThread = 128;
  int64_t longest = 0;
  for (int i = 0; i < ranges.count; ++i) {
    longest = std::max(longest, static_cast<int64_t>(ranges.items[i].end - ranges.items[i].begin));
  }
  launch("hone_digest", grid_for(longest / kBytesPerThread, ranges.count), &ranges,
         &digests_address);
}

}  // namespace hone
