// What measuring a candidate gives.
#pragma once

#include <string>
#include <string_view>

namespace hone {

/// Raised when a change to the harness makes old times incomparable with new ones. Older records
/// are served until their task's next final.
inline constexpr int kTimingVersion = 2;
/// Raised when the validator is mended, so that what it passed before is checked again.
inline constexpr int kValidatorEpoch = 2;

enum class Outcome {
  kOk,
  kCompileError,  ///< Holds only for the toolchain that gave it.
  kLaunchError,
  kRuntimeError,
  kWrongResult,
  kTimeout,
  kUnsupported,  ///< Holds only for the toolchain that gave it.
};
inline constexpr int kOutcomeCount = 7;

enum class CacheMode { kWarm, kCold };

inline constexpr int kMaxSamples = 1000;

struct TimingOptions {
  CacheMode cache = CacheMode::kWarm;
  double timeout_s = 0;      ///< For one trial's launches; 0 for the worker's default.
  int repeat = 0;            ///< Timed samples; 0 for the worker's default.
  double min_repeat_ms = 0;  ///< The least length of a sample; 0 for the worker's default.
  bool operator==(const TimingOptions&) const = default;
};

struct TrialResult {
  Outcome outcome = Outcome::kOk;
  std::string message;    ///< Why it failed. For an ok trial, a doubt about its timing, if any.
  double latency_us = 0;  ///< The median of one call. Positive and finite when ok.
  double spread = 0;      ///< The samples' interquartile range over their median.
  double error = 0;       ///< |output - reference| / |reference|.
  double compile_ms = 0;  ///< 0 when the binary came from the cache.
  int registers = 0;      ///< For a thread of the largest kernel; 0 if unknown.
  int local_bytes = 0;    ///< Likewise: stack and spills.
  int shared_bytes = 0;   ///< Likewise, static, for a block. It is not stored.
  bool operator==(const TrialResult&) const = default;
};

std::string_view to_text(Outcome outcome);
std::string_view to_text(CacheMode mode);
Outcome parse_outcome(std::string_view text);
CacheMode parse_cache_mode(std::string_view text);

}  // namespace hone
