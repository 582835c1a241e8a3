#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace hone {

/// Sleeps that long, or until a stop is requested.
inline void pause_unless_stopped(const std::stop_token& stop, std::chrono::nanoseconds length) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, length, [] { return false; });
}

}  // namespace hone
