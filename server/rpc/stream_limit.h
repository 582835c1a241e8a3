#pragma once

#include <grpcpp/support/status.h>

#include <atomic>

#include "server/overload.h"

namespace hone::server {

/// Each open stream holds a thread, so only so many of a kind are served at once.
class StreamLimit {
 public:
  StreamLimit(int most, const char* kind) : most_(most), kind_(kind) {}

  /// `serve` returns a status, and does not throw.
  template <class Serve>
  grpc::Status admit(Serve serve) {
    grpc::Status status =
        ++open_ <= most_ ? serve()
                         : grpc::Status(grpc::RESOURCE_EXHAUSTED, Overload(most_, kind_).what());
    --open_;
    return status;
  }

 private:
  int most_;
  const char* kind_;
  std::atomic<int> open_ = 0;
};

}  // namespace hone::server
