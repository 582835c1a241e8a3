// Serves one processor: leases its work from the server, runs it in the pipeline, and reports.
#pragma once

#include <deque>
#include <stop_token>

#include "worker/daemon/holdings.h"
#include "worker/daemon/server_link.h"
#include "worker/pipeline.h"

namespace hone {

class Agent {
 public:
  /// `device` indexes the pipeline's devices.
  Agent(ServerLink& server, Pipeline& pipeline, size_t device, v1::RegisterRequest registration);

  /// Outlasts any outage of the server. Once `drain` is requested it finishes and reports what it
  /// holds, and returns. Throws if the server turns it away.
  void run(const std::stop_token& drain);

 private:
  /// False once there is nothing left to drain.
  bool lease_once(bool draining);
  void start(const v1::LeaseItem& item);
  Ticket submit(const v1::LeaseItem& item);
  /// Throws unless the worker has opted in, whatever the server sends.
  std::vector<authored::SharedKernel> kernels_of(const v1::LeaseItem& item);
  void withdraw(int64_t fence);
  void forget_registration();
  void report_until(const std::stop_token& stop);

  ServerLink& server_;
  Pipeline& pipeline_;
  size_t device_;
  v1::RegisterRequest registration_;
  std::optional<v1::RegisterReply> registered_;
  std::deque<authored::SharedKernel> recent_kernels_;
  /// Shared with the pipeline's callbacks, which may come after this object is gone.
  std::shared_ptr<Holdings> holdings_ = std::make_shared<Holdings>();
};

}  // namespace hone
