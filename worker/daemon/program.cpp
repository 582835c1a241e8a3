#include "worker/daemon/program.h"

#include <csignal>
#include <thread>

#include "common/daemon_flags.h"
#include "runtime/libraries.h"
#include "worker/daemon/daemon.h"
#include "worker/daemon/gpu_claims.h"
#include "worker/harness/gpu_monitor.h"

namespace hone {
namespace {

/// The first SIGTERM or SIGINT asks for a drain, and a second ends the process. Call it before any
/// thread starts, so that all of them leave these signals to it.
std::stop_token drain_on_signal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::stop_source drain;
  std::thread([signals, drain]() mutable {
    int signal = 0;
    sigwait(&signals, &signal);
    spdlog::info("finishing the trials at hand; signal again to stop at once");
    drain.request_stop();
    sigwait(&signals, &signal);
    std::_Exit(1);
  }).detach();
  return drain.get_token();
}

/// A private server is started at the same time as its worker, and may have to wait for its
/// database. Until it listens, no GPU must be kept from the command that has that database.
void wait_for_socket(std::string_view address, const std::stop_token& drain) {
  constexpr std::string_view kScheme = "unix:";
  if (!address.starts_with(kScheme)) return;
  std::error_code ignored;
  while (!std::filesystem::exists(address.substr(kScheme.size()), ignored) &&
         !drain.stop_requested()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void work(const std::string& server, const std::string& choice, bool is_private,
          PipelineOptions options) {
  const std::stop_token drain = drain_on_signal();
  // To load the libraries takes about as long as to start the driver.
  const std::jthread libraries([&] {
    if (choice == "cpu" || !find_library(Library::kDriver).found()) return;
    for (const Library each : {Library::kNvrtc, Library::kCublasLt, Library::kCudnn})
      find_library(each);
  });
  const std::vector<LocalDevice> offered = choose_devices(choice);
  if (is_private) wait_for_socket(server, drain);
  const bool is_named = (is_private || !choice.empty()) && offered.size() == 1;
  const auto is_busy = [&](const LocalDevice& gpu) {
    return !is_named && gpu_process_count(gpu.uuid) > 0;
  };
  const GpuClaims claims(offered, is_busy, drain);
  options.devices = claims.devices();
  if (!options.devices.empty()) run_worker(server, options, drain);
}

}  // namespace

int run_worker_program(int argc, char** argv, const Catalogue& catalogue) {
  std::string server;
  std::string device;
  bool is_private = false;
  PipelineOptions options{.catalogue = catalogue, .cache_directory = default_cache_directory()};

  CLI::App app("Compiles, validates and times kernels for a Hone server.", "hone-worker");
  app.add_option("--server", server, "Where hone-server listens")
      ->type_name("HOST:PORT")
      ->envname("HONE_SERVER")
      ->required();
  app.add_option("--device", device, "cpu, cuda or cuda:N (default: every free GPU, else the CPU)");
  app.add_option("--compilers", options.compilers, "Compilers at once (default: one for each core)")
      ->check(CLI::Range(1, 1024));
  app.add_option("--cache-dir", options.cache_directory, "Where compiled kernels are kept")
      ->type_name("DIR");
  app.add_flag("--allow-authored-kernels", options.allow_authored_kernels,
               "Run code that the server's authors send, with all the rights of this process");
  app.add_flag("--private", is_private, "Serve one command: take the only GPU, even if it is busy");
  app.footer("Example:\n  hone-worker --server 127.0.0.1:7461 --device cuda");
  return run_daemon(app, argc, argv, [&] { work(server, device, is_private, options); });
}

}  // namespace hone
