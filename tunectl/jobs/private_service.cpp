#include "tunectl/jobs/private_service.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "common/error.h"
#include "common/exit_code.h"
#include "tunectl/jobs/interruption.h"

namespace hone {
namespace {

constexpr std::chrono::seconds kStopLimit(5);

void throw_if_ended(std::string_view name, std::optional<TiedProcess>& process) {
  const std::optional<int> status = process ? process->status() : std::nullopt;
  if (!status) return;
  const bool bad_usage =
      WIFEXITED(*status) && WEXITSTATUS(*status) == exit_code(ErrorKind::kBadInput);
  fail(bad_usage ? ErrorKind::kBadInput : ErrorKind::kFailed, "{} {}", name,
       describe_status(*status));
}

std::string socket_address(const std::filesystem::path& folder) {
  const std::string path = std::filesystem::absolute(folder) / "socket";
  if (path.size() >= sizeof(sockaddr_un::sun_path)) {
    fail(ErrorKind::kFailed, "{} is too long for a socket; set TMPDIR to a shorter folder", path);
  }
  return "unix:" + path;
}

}  // namespace

TiedProcess::TiedProcess(std::vector<std::string> command, int output_descriptor,
                         int orphan_signal) {
  command[0] = std::filesystem::read_symlink("/proc/self/exe").replace_filename(command[0]);
  if (access(command[0].c_str(), X_OK) != 0) {
    fail(ErrorKind::kUnavailable, "{} is missing; it belongs beside tunectl", command[0]);
  }
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  const pid_t parent = getpid();
  id_ = fork();
  if (id_ < 0) fail(ErrorKind::kFailed, "cannot start {}: {}", command[0], std::strerror(errno));
  if (id_ > 0) return;
  // Other threads may hold locks, so until the exec there are only system calls.
  signal(SIGTERM, SIG_DFL);
  setsid();
  prctl(PR_SET_PDEATHSIG, orphan_signal);
  dup2(output_descriptor, STDOUT_FILENO);
  if (getppid() == parent) execv(words[0], words.data());
  _exit(127);
}

TiedProcess::~TiedProcess() {
  if (status()) return;
  kill(id_, SIGTERM);
  const auto deadline = std::chrono::steady_clock::now() + kStopLimit;
  while (!status()) {
    if (std::chrono::steady_clock::now() > deadline) kill(id_, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

std::optional<int> TiedProcess::status() {
  int status = 0;
  if (!status_ && waitpid(id_, &status, WNOHANG) != 0) status_ = status;
  return status_;
}

PrivateService::PrivateService(const std::string& database, const std::string& worker_device,
                               bool verbose)
    : address_(socket_address(folder_.path())) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    fail(ErrorKind::kFailed, "cannot make a pipe: {}", std::strerror(errno));
  }
  const Descriptor server_output(ends[0]);
  const std::string level = verbose ? "info" : "warn";
  {
    const Descriptor write_end(ends[1]);
    // Left alone, the server still stops cleanly, which marks its job as cancelled.
    server_.emplace(std::vector<std::string>{"hone-server", "--private", "--db", database,
                                             "--listen", address_, "--log-level", level},
                    write_end.get(), SIGTERM);
  }
  std::vector<std::string> worker{"hone-worker", "--private", "--allow-authored-kernels",
                                  "--server",    address_,    "--log-level",
                                  level};
  if (!worker_device.empty()) worker.insert(worker.end(), {"--device", worker_device});
  worker_.emplace(std::move(worker), STDERR_FILENO, SIGKILL);
  wait_until_listening(server_output);
}

/// The server writes one line to its output when it listens, and nothing else.
void PrivateService::wait_until_listening(const Descriptor& server_output) {
  constexpr int kPollMs = 50;
  for (char byte = 0; byte != '\n';) {
    if (was_interrupted()) fail(ErrorKind::kFailed, "interrupted before the job began");
    check_alive();
    pollfd output{.fd = server_output.get(), .events = POLLIN};
    if (poll(&output, 1, kPollMs) > 0 && read(output.fd, &byte, 1) <= 0) std::this_thread::yield();
  }
}

void PrivateService::check_alive() {
  throw_if_ended("hone-server", server_);
  throw_if_ended("hone-worker", worker_);
}

}  // namespace hone
