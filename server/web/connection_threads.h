#pragma once

#include <httplib.h>

#include <future>
#include <list>

namespace hone::server {

/// The library holds a thread for as long as a connection is open. With its own small pool, a few
/// callers that connect and say nothing would keep all others waiting.
class ConnectionThreads final : public httplib::TaskQueue {
 public:
  /// Nothing in the library's earlier versions; in later ones, whether the connection was taken.
  using Taken = decltype(std::declval<httplib::TaskQueue>().enqueue({}));

  /// Past the limit it waits, and newer connections wait in the kernel.
  Taken enqueue(std::function<void()> serve) override {
    forget_ended();
    while (open_.size() >= kMostConnections) {
      open_.front().wait_for(std::chrono::milliseconds(10));
      forget_ended();
    }
    // If no thread can be started, the connection is served here.
    open_.push_back(std::async(std::launch::async | std::launch::deferred, std::move(serve)));
    if (status(open_.back()) == std::future_status::deferred) open_.back().wait();
    return static_cast<Taken>(true);
  }

  void shutdown() override { open_.clear(); }

 private:
  static constexpr size_t kMostConnections = 1'000;

  static std::future_status status(const std::future<void>& connection) {
    return connection.wait_for(std::chrono::seconds(0));
  }

  void forget_ended() {
    open_.remove_if([](const auto& each) { return status(each) == std::future_status::ready; });
  }

  std::list<std::future<void>> open_;
};

}  // namespace hone::server
