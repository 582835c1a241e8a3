#include "server/program.h"

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <thread>

#include "common/daemon_flags.h"
#include "server/rpc/rpc_server.h"
#include "server/web/dashboard.h"
#include "server/web/operations.h"
#include "tuner/recorded.h"

namespace hone::server {
namespace {

constexpr unsigned kFewCores = 4;

struct Flags {
  std::string database;
  std::string listen = "127.0.0.1:7461";
  std::string http;
  std::string access;
  double expiry_s = Settings{}.expiry_s;
  double check_period_s = 30;
  bool is_private = false;
  bool insecure = false;
};

void declare_flags(CLI::App& app, Flags& flags) {
  app.footer("Example: hone-server --db hone.db --listen 127.0.0.1:7461");
  app.add_option("--db", flags.database, "The database; it is created if need be")->required();
  app.add_option("--listen", flags.listen, "HOST:PORT (port 0 picks one) or unix:PATH")
      ->capture_default_str();
  app.add_option("--http", flags.http, "HOST:PORT for the dashboard and metrics (default: none)");
  app.add_flag("--insecure", flags.insecure,
               "Serve every user, on any address, with no encryption or login");
  app.add_option("--access", flags.access, "Use TLS and tokens, from `tunectl access init DIR`")
      ->type_name("DIR");
  app.add_flag("--private", flags.is_private,
               "Serve one command: wait for the database, and resume no other job");
  app.add_option("--worker-expiry", flags.expiry_s,
                 "Seconds of silence that lose a worker its work")
      ->check(CLI::Range(0.1, 3600.0))
      ->capture_default_str();
  app.add_option("--worker-checks", flags.check_period_s,
                 "Seconds between a busy worker's runs of a known-good kernel; 0 for none")
      ->check(CLI::Range(0.0, 3600.0))
      ->capture_default_str();
}

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

ListenAddress allowed_address(const std::string& text, const Flags& flags) {
  ListenAddress address = parse_listen_address(text);
  if (address.is_unix() && !flags.access.empty()) {
    bad_input(
        "--access needs HOST:PORT; with --insecure, a unix socket serves all whom its permissions "
        "let in");
  }
  if (!address.is_local() && flags.access.empty() && !flags.insecure) {
    bad_input(
        "other machines could reach {}, and anyone could read jobs and store kernels; pass "
        "--access DIR (see `tunectl access init`), or --insecure on a network that you trust",
        text);
  }
  return address;
}

void serve(const Flags& flags, const Catalogue& catalogue) {
  if (flags.insecure && !flags.access.empty()) bad_input("pass --access or --insecure, not both");
  const ListenAddress address = allowed_address(flags.listen, flags);
  const std::optional<ListenAddress> http_address =
      flags.http.empty() ? std::nullopt : std::optional(allowed_address(flags.http, flags));
  const std::unique_ptr<Gate> gate =
      flags.access.empty() ? nullptr : std::make_unique<Gate>(AccessFolder(flags.access));
  const std::unique_ptr<OwnerGate> owner_gate =
      gate || flags.insecure ? nullptr : std::make_unique<OwnerGate>();
  std::once_flag prior_read;
  std::vector<tuner::History> prior;
  const Settings settings{
      .database = flags.database,
      .catalogue = catalogue,
      .prior =
          [&] {
            std::call_once(prior_read, [&] { prior = tuner::read_prior(catalogue); });
            return std::span<const tuner::History>(prior);
          },
      .now_s = steady_seconds,
      .is_private = flags.is_private,
      .expiry_s = flags.expiry_s,
      // With its one worker benched, a command would wait for ever.
      .check_period_s = flags.is_private ? 0 : flags.check_period_s,
      .queries_first = !flags.is_private && std::thread::hardware_concurrency() <= kFewCores};
  std::function<void()> before_waiting;
  if (flags.is_private) {
    before_waiting = [&] {
      fmt::print(stderr, "waiting for another process to finish with {}\n", flags.database);
    };
  }
  ScheduleWriter db(settings.database, settings.catalogue, before_waiting);

  // Until here a signal just ends the process. Threads inherit the mask, so they start after it.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  Coordinator coordinator(settings, db);
  Metrics metrics(settings.database, coordinator);
  const RpcServer server(address, settings, coordinator, metrics, gate.get(), owner_gate.get());
  std::optional<HttpServer> http;
  if (http_address) {
    http.emplace(
        *http_address,
        operations_handler(coordinator, metrics, gate.get(), owner_gate.get(),
                           dashboard_handler(settings, coordinator)),
        gate ? HttpTls{gate->folder().certificate_file(), gate->folder().key_file()} : HttpTls{});
  }
  fmt::print("listening on {}\n", server.address().text());
  if (http) fmt::print("dashboard on {}\n", http->url());
  std::fflush(stdout);
  int received = 0;
  sigwait(&stop_signals, &received);
  coordinator.stop();
}

/// Each caller takes one, and the usual limit of 1,024 is below the most workers and streams.
void allow_most_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

int run_server_program(int argc, char** argv, const Catalogue& catalogue) {
  CLI::App app("Hone's server: it plans tuning jobs, hands trials to workers and answers queries.",
               "hone-server");
  Flags flags;
  declare_flags(app, flags);
  // A closed pipe and a file that may not grow are errors to report, not reasons to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  allow_most_descriptors();
#ifdef M_ARENA_MAX
  // By default each of the many threads that serve calls keeps freed memory of its own. With
  // fewer heaps than cores, the threads that import a range's buckets wait for each other.
  mallopt(M_ARENA_MAX, std::max(4, static_cast<int>(std::thread::hardware_concurrency())));
#endif
  return run_daemon(app, argc, argv, [&] { serve(flags, catalogue); });
}

}  // namespace hone::server
