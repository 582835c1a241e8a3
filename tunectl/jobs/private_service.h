// A server and a worker of tunectl's own, which end when it does, however it ends.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "client/store_address.h"
#include "runtime/child_process.h"
#include "runtime/scratch_folder.h"

namespace hone {

/// A program from tunectl's own folder, out of reach of the terminal's signals.
class TiedProcess {
 public:
  /// Call it on the main thread: the kernel sends `orphan_signal` when the calling thread ends.
  TiedProcess(std::vector<std::string> command, int output_descriptor, int orphan_signal);
  TiedProcess(const TiedProcess&) = delete;
  TiedProcess& operator=(const TiedProcess&) = delete;
  /// Asks it to stop, and kills it if it does not.
  ~TiedProcess();

  /// As waitpid gives it; nothing while it runs.
  std::optional<int> status();

 private:
  pid_t id_ = 0;
  std::optional<int> status_;
};

class PrivateService {
 public:
  /// Returns once the server listens, which waits for any other writer of the database.
  /// With no `worker_device`, the worker takes the GPUs, or else the CPU.
  PrivateService(const std::string& database, const std::string& worker_device, bool verbose);

  StoreAddress address() const { return StoreAddress({.server = address_}); }
  /// Throws if either program has ended.
  void check_alive();

 private:
  void wait_until_listening(const Descriptor& server_output);

  ScratchFolder folder_;  ///< Holds the socket, where no other user can reach it.
  std::string address_;
  std::optional<TiedProcess> server_;
  std::optional<TiedProcess> worker_;
};

}  // namespace hone
