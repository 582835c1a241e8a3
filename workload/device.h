#pragma once

#include <cstdint>
#include <string>

#include "workload/workload.h"

namespace hone {

enum class DeviceKind { kCpu, kCuda };

/// A model of processor. Two cards of one model are one device; a MIG slice is not its card.
struct Device {
  DeviceKind kind = DeviceKind::kCpu;
  std::string model;           ///< As the driver or the processor reports it.
  int compute_capability = 0;  ///< 90 for sm_90; 0 for a CPU.
  int multiprocessors = 1;     ///< 1 for a CPU, whose kernels run on one core.
  int memory_gib = 0;          ///< Rounded to the nearest GiB; 0 for a CPU.

  // The rest describes the device and is no part of its identity.
  int shared_bytes_per_block = 0;  ///< With the opt-in.
  int shared_bytes_per_multiprocessor = 0;
  int threads_per_multiprocessor = 0;
  int64_t l2_bytes = 0;
  int clock_mhz = 0;
  int memory_gb_per_s = 0;
  int vector_bytes =
      0;  ///< CPU only, and part of its identity: 16, 32 (AVX2, FMA) or 64 (AVX-512).

  bool operator==(const Device&) const = default;
};

/// What the driver keeps of a multiprocessor's shared memory for each block on it.
inline constexpr int kReservedSharedBytes = 1024;

/// The stable name that keys records, such as "h100-80gb-hbm3-sm90-132sm-79g".
std::string device_name(const Device& device);

/// What a recipe for this CPU names as its target, such as "x86-64-v256".
std::string cpu_target(const Device& device);

/// Throws kBadInput for a description that no real processor has, and that templates cannot take.
void check_plausible(const Device& device);

/// A typical card of an architecture, for work with no GPU. Throws kBadInput for an unknown one.
Device typical_device(int compute_capability);

/// What the precision's own arithmetic units can do at most, from the architecture and the clock.
double native_tflops(const Device& device, Precision precision);
/// The same, except where fp32 is faster as three tf32 products.
double peak_tflops(const Device& device, Precision precision);

/// The larger of the times that arithmetic and device memory need. Operands that stay in the L2
/// cache, and algorithms that save multiplications, can beat it.
double roofline_us(const Workload& workload, const Device& device);

}  // namespace hone
