#include "worker/daemon/gpu_claims.h"

#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "common/error.h"

namespace hone {
namespace {

constexpr std::chrono::milliseconds kClaimRetry{100};
/// A killed worker's claim ends at once, and its runner leaves the GPU a little later.
constexpr int kRetriesAfterAWorker = 50;

/// The claim is a name among the abstract sockets. Unlike a lock file, that is one name for all
/// users and under any private /tmp. Returns -1 if it is taken.
int bind_gpu_name(const std::string& uuid) {
  sockaddr_un address{.sun_family = AF_UNIX};
  ("hone-gpu-" + uuid).copy(address.sun_path + 1, sizeof(address.sun_path) - 1);
  const int claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (claim >= 0 && bind(claim, reinterpret_cast<sockaddr*>(&address), sizeof(address)) == 0) {
    return claim;
  }
  const int error = errno;
  if (claim >= 0) close(claim);
  if (error == EADDRINUSE) return -1;
  fail(ErrorKind::kFailed, "cannot claim GPU {}: {}", uuid, std::generic_category().message(error));
}

}  // namespace

GpuClaims::GpuClaims(std::span<const LocalDevice> offered, const IsBusy& is_busy,
                     const std::stop_token& stop) {
  int retries = 0;
  for (bool first = true; !stop.stop_requested(); first = false) {
    for (const LocalDevice& local : offered) {
      if (try_to_take(local, is_busy, first)) retries = kRetriesAfterAWorker;
    }
    if (!devices_.empty()) return;
    if (retries-- == 0) {
      fail(ErrorKind::kUnavailable,
           "every GPU is busy with other work; to use one all the same, pass --device cuda:N");
    }
    if (first) spdlog::warn("waiting for another Hone worker to leave its GPU");
    std::this_thread::sleep_for(kClaimRetry);
  }
}

GpuClaims::~GpuClaims() {
  for (const int claim : sockets_) close(claim);
}

bool GpuClaims::try_to_take(const LocalDevice& local, const IsBusy& is_busy, bool explain) {
  if (local.device.kind != DeviceKind::kCpu) {
    const int claim = bind_gpu_name(local.uuid);
    if (claim < 0) {
      if (explain) spdlog::warn("cuda:{} has another Hone worker", local.ordinal);
      return true;
    }
    if (is_busy(local)) {
      close(claim);
      if (explain) spdlog::warn("skipping cuda:{}, which is busy with other work", local.ordinal);
      return false;
    }
    sockets_.push_back(claim);
  }
  devices_.push_back(local);
  return false;
}

}  // namespace hone
