#include "templates/support/family.h"

#include <fmt/format.h>

#include "common/arithmetic.h"
#include "common/hash.h"
#include "common/text.h"

namespace hone {

std::set<std::string_view> files_behind(std::span<const std::string_view> files) {
  constexpr std::string_view kInclude = "#include \"templates/";
  std::vector<std::string_view> unread{
      "device/types.cuh",       "device/base.cuh",     "device/steps.cuh",    "device/problem.cuh",
      "device/activations.cuh", "device/epilogue.cuh", "device/prefetch.cuh", "support/problem.cpp",
      "support/program.cpp",    "support/family.cpp",  "support/sizes.cpp",   "support/extents.cpp",
      "device/sizes.cuh",       "cpu/sizes.inc"};
  unread.insert(unread.end(), files.begin(), files.end());
  std::set<std::string_view> found;
  while (!unread.empty()) {
    const std::string_view file = unread.back();
    unread.pop_back();
    if (!found.insert(file).second) continue;
    for (std::string_view line : split(kernel_file(file), "\n")) {
      if (!line.starts_with(kInclude)) continue;
      line.remove_prefix(kInclude.size());
      unread.push_back(line.substr(0, line.find('"')));
    }
  }
  return found;
}

std::string hash_of_files(std::span<const std::string_view> files) {
  std::string text;
  for (const std::string_view file : files_behind(files)) text += kernel_file(file);
  return content_hash(text);
}

Objection needs_linear(const Workload& workload) {
  if (workload.as<Linear>() == nullptr) return "it is for convolutions and dense layers";
  return std::nullopt;
}

Objection needs_gpu(const Device& device, int least_compute_capability) {
  if (device.kind != DeviceKind::kCuda) return "it needs a GPU";
  if (device.compute_capability < least_compute_capability) {
    return fmt::format("it needs sm_{} or later", least_compute_capability);
  }
  return std::nullopt;
}

Objection needs_tensor_cores(const Problem& problem, const Device& device) {
  const bool on_turing = problem.precision == Precision::kFp16 || problem.integer();
  return needs_gpu(device, on_turing ? 75 : 80);
}

std::string tensor_arithmetic(Precision precision) {
  return std::string(precision == Precision::kFp32 ? "3xtf32" : to_text(precision));
}

Objection check_launch(const Device& device, int64_t blocks, int64_t threads, int64_t shared_bytes,
                       int64_t registers) {
  if (blocks > kMaxExtent) {
    return fmt::format("it needs {} blocks; a grid holds {}", blocks, kMaxExtent);
  }
  if (threads > 1024) return fmt::format("it needs {} threads; a block holds 1024", threads);
  if (shared_bytes > device.shared_bytes_per_block) {
    return fmt::format("it needs {} bytes of shared memory; the device allows {}", shared_bytes,
                       device.shared_bytes_per_block);
  }
  // Each quarter of a multiprocessor has 512 registers for each lane, which its warps share.
  const int64_t allowed = std::min<int64_t>(255, 512 / ceil_div(threads, 128));
  if (registers > allowed) {
    return fmt::format("it needs about {} registers; {} threads may have {} each", registers,
                       threads, allowed);
  }
  return std::nullopt;
}

std::vector<int64_t> sizes_up_to(std::initializer_list<int64_t> sizes, int64_t extent) {
  std::vector<int64_t> kept;
  for (const int64_t size : sizes) {
    kept.push_back(size);
    if (size >= extent) break;
  }
  return kept;
}

}  // namespace hone
