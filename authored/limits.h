// The limits on a kernel that a user writes. docs/kernels.md states them.
#pragma once

#include <cstddef>

namespace hone::authored {

inline constexpr size_t kMaxFileBytes = size_t{1} << 20;   ///< kernel.toml, or a T1 file.
inline constexpr size_t kMaxCodeBytes = size_t{4} << 20;   ///< A source with its headers.
inline constexpr size_t kMaxDataBytes = size_t{48} << 20;  ///< All .npy files together.
inline constexpr size_t kMaxNameLength = 40;
inline constexpr int kMaxSizes = 16;
inline constexpr int kMaxKnobs = 32;
inline constexpr int kMaxKnobValues = 1024;
inline constexpr double kMaxConfigs = 1e18;
inline constexpr int kMaxArguments = 48;
inline constexpr int kMaxArrays = 22;
inline constexpr int kMaxAxes = 8;
inline constexpr int kMaxRules = 64;  ///< And as many flags.
inline constexpr size_t kMaxExpressionLength = 1000;
inline constexpr int kMaxExpressionDepth = 16;
inline constexpr int kMaxKernelsInJob = 8;

}  // namespace hone::authored
