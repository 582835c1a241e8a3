#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "bench/service/load.h"
#include "hone/v1/query_service.grpc.pb.h"
#include "hone/v1/tuning_service.grpc.pb.h"
#include "rpc/channel.h"

namespace hone::load {
namespace {

/// Of the stored tasks, evenly spread: what a team's compilers ask for again and again.
constexpr int64_t kAskedTasks = 10'000;
/// Kinds of call take turns of this many, so that a change in the machine's load hits each alike.
constexpr int kCallsInTurn = 200;

class CallTimes {
 public:
  template <class Call>
  void take_turn(Call call) {
    for (int i = 0; i < kCallsInTurn; ++i) {
      const auto begun = std::chrono::steady_clock::now();
      call();
      const std::chrono::duration<double, std::micro> length =
          std::chrono::steady_clock::now() - begun;
      times_us_.push_back(length.count());
    }
  }

  void print(std::string_view name) {
    std::ranges::sort(times_us_);
    const double total_us = std::accumulate(times_us_.begin(), times_us_.end(), 0.0);
    fmt::print("{:<34}{:7.0f} a second   median {:5.0f} us   p99 {:5.0f} us\n", name,
               1e6 * static_cast<double>(times_us_.size()) / total_us,
               times_us_[times_us_.size() / 2], times_us_[times_us_.size() * 99 / 100]);
  }

 private:
  std::vector<double> times_us_;
};

class Asker {
 public:
  Asker(const std::string& address, int64_t tasks)
      : address_(address), channel_(open_channel(address)), query_(channel_), tuning_(channel_) {
    for (int64_t i = 0; i < kAskedTasks; ++i) {
      v1::GetBestRequest& request = requests_.emplace_back();
      request.set_device(device_name(stored_device()));
      request.add_workloads(to_text(stored_workload(i * tasks / kAskedTasks)));
    }
  }

  /// Each round asks for every task once, in a new order.
  void ask() {
    if (asked_ % requests_.size() == 0) std::ranges::shuffle(requests_, dice_);
    grpc::ClientContext context;
    v1::GetBestReply reply;
    check_status(query_.GetBest(&context, requests_[asked_++ % requests_.size()], &reply),
                 address_);
    if (!reply.answers(0).has_record()) fail(ErrorKind::kFailed, "a stored task was a miss");
  }

  void add_an_option() {
    for (v1::GetBestRequest& request : requests_)
      request.mutable_options()->set_generated_only(true);
  }

  /// Recipes are not read ahead.
  void ask_for_recipes() {
    for (v1::GetBestRequest& request : requests_) request.set_with_recipes(true);
  }

  /// With no worker, both messages are empty and the handler has nothing to do.
  void call_emptily() {
    grpc::ClientContext context;
    v1::WorkerList reply;
    check_status(tuning_.ListWorkers(&context, {}, &reply), address_);
  }

 private:
  std::string address_;
  std::shared_ptr<grpc::Channel> channel_;
  v1::QueryService::Stub query_;
  v1::TuningService::Stub tuning_;
  std::vector<v1::GetBestRequest> requests_;
  size_t asked_ = 0;
  std::mt19937 dice_{1};
};

void compare_with_empty_calls(Asker& asker, int rounds, std::string_view name) {
  CallTimes empty;
  CallTimes queries;
  for (int64_t calls = 0; calls < rounds * kAskedTasks; calls += kCallsInTurn) {
    empty.take_turn([&] { asker.call_emptily(); });
    queries.take_turn([&] { asker.ask(); });
  }
  empty.print("empty call");
  queries.print(name);
}

bool has_input() {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  return poll(&input, 1, 0) > 0;
}

}  // namespace

void measure_queries(const std::string& address, int64_t trials) {
  Asker asker(address, trials / kTrialsOfStoredTask);
  compare_with_empty_calls(asker, 1, "query, asked for the first time");
  asker.add_an_option();
  compare_with_empty_calls(asker, 1, "with an option, the first time");
  asker.ask_for_recipes();
  compare_with_empty_calls(asker, 1, "with a recipe, the first time");
  compare_with_empty_calls(asker, 3, "with a recipe, asked before");
}

void measure_queries_meanwhile(const std::string& address, int64_t trials) {
  Asker asker(address, trials / kTrialsOfStoredTask);
  CallTimes queries;
  do {
    queries.take_turn([&] { asker.ask(); });
  } while (!has_input());
  queries.print("query, while results stream in");
}

}  // namespace hone::load
