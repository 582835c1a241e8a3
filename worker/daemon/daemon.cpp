#include "worker/daemon/daemon.h"

#include <spdlog/spdlog.h>

#include <future>

#include "common/arithmetic.h"
#include "worker/daemon/agent.h"
#include "worker/daemon/registration.h"

namespace hone {

void run_worker(const std::string& server_address, const PipelineOptions& options,
                const std::stop_token& drain) {
  ServerLink server(server_address);
  Pipeline pipeline(options);
  const auto capacity =
      static_cast<int>(ceil_div(pipeline.capacity(), std::ssize(options.devices)));
  std::vector<Agent> agents;
  for (const LocalDevice& local : options.devices) {
    v1::RegisterRequest registration = registration_for(local, capacity, options.catalogue);
    registration.set_allows_authored_kernels(options.allow_authored_kernels);
    agents.emplace_back(server, pipeline, agents.size(), std::move(registration));
  }

  // When one agent is turned away, the others drain too.
  std::stop_source stop;
  const std::stop_callback forward(drain, [&] { stop.request_stop(); });
  const auto serve = [&](Agent& agent) {
    try {
      agent.run(stop.get_token());
    } catch (...) {
      stop.request_stop();
      throw;
    }
  };
  std::vector<std::future<void>> running;
  for (Agent& agent : agents) {
    running.push_back(std::async(std::launch::async, serve, std::ref(agent)));
  }
  for (std::future<void>& agent : running) agent.get();
  spdlog::info("{}", to_text(pipeline.counters()));
}

}  // namespace hone
