#include "schedule_db/host_claim.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <fstream>
#include <system_error>

#include "common/error.h"
#include "common/pause.h"
#include "common/text.h"

namespace hone {
namespace {

constexpr std::chrono::seconds kClaimRenewal(5);
constexpr std::chrono::seconds kClaimLife(60);
constexpr std::chrono::milliseconds kClaimPoll(200);

/// Opening a file also makes NFS ask its server, where a stat may answer from a cache.
std::string first_line_of(const std::filesystem::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

/// Equal for the processes that know each other by the same ids.
std::string process_space() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  std::error_code ignored;
  return fmt::format("{} {} {} ", host.data(), first_line_of("/proc/sys/kernel/random/boot_id"),
                     std::filesystem::read_symlink("/proc/self/ns/pid", ignored).string());
}

}  // namespace

HostClaim::HostClaim(std::filesystem::path file)
    : file_(std::move(file)), holder_(process_space() + std::to_string(getpid())) {}

HostClaim::~HostClaim() {
  if (descriptor_ < 0) return;
  renewer_ = {};
  close(descriptor_);
  if (is_held()) unlink(file_.c_str());
}

bool HostClaim::take(bool waits) {
  while (!create()) {
    if (has_lapsed() && unlink(file_.c_str()) == 0) continue;
    if (!waits) return false;
    std::this_thread::sleep_for(kClaimPoll);
  }
  start_renewing();
  return true;
}

bool HostClaim::is_held() const { return first_line_of(file_) == holder_; }

bool HostClaim::create() {
  const int made = open(file_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
  if (made < 0 && errno == EEXIST) return false;
  if (made >= 0 && dprintf(made, "%s\n", holder_.c_str()) > 0 && fsync(made) == 0) {
    descriptor_ = made;
    return true;
  }
  const std::string cause = std::generic_category().message(errno);
  if (made >= 0) {
    close(made);
    unlink(file_.c_str());
  }
  fail(ErrorKind::kFailed, "cannot write {}: {}", file_.string(), cause);
}

bool HostClaim::has_lapsed() const {
  const std::string holder = first_line_of(file_);
  if (const std::string space = process_space(); holder.starts_with(space)) {
    const std::optional<int64_t> process = parse_integer(holder.substr(space.size()));
    if (process && kill(static_cast<pid_t>(*process), 0) != 0 && errno == ESRCH) return true;
  }
  std::error_code error;
  const auto renewed = std::filesystem::last_write_time(file_, error);
  return !error && std::chrono::file_clock::now() - renewed > kClaimLife;
}

void HostClaim::start_renewing() {
  // The thread inherits this mask, and so takes no signal that the program means to wait for.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  renewer_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      futimens(descriptor_, nullptr);
      pause_unless_stopped(stop, kClaimRenewal);
    }
  });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace hone
