#include "worker/harness/cuda/replay.h"

#include <algorithm>

#include "common/arithmetic.h"
#include "common/error.h"

namespace hone {
namespace {

constexpr int kInterludesAlone = 24;
constexpr std::chrono::milliseconds kLongestDrift(100);

std::vector<double> time_graph(StreamTimer& timer, CUgraphExec graph, int count) {
  return timer.time_spans([&] { HONE_CUDA(cuGraphLaunch, graph, timer.stream()); }, count, 3);
}

class GraphReplay : public Replay {
 public:
  GraphReplay(StreamTimer& timer, CudaOwner<CUgraphExec> graph, int launches, Interlude& interlude,
              int64_t interludes)
      : timer_(timer),
        graph_(std::move(graph)),
        launches_(launches),
        interlude_(interlude),
        interludes_(interludes) {}

  std::vector<double> sample(int count) override {
    const double others_us = static_cast<double>(interludes_) * interlude_.own_us();
    std::vector<double> samples = time_graph(timer_, graph_.get(), count);
    for (double& sample : samples) sample = (sample - others_us) / launches_;
    return samples;
  }

 private:
  StreamTimer& timer_;
  CudaOwner<CUgraphExec> graph_;
  int launches_;
  Interlude& interlude_;
  int64_t interludes_;
};

}  // namespace

CudaOwner<CUgraphExec> capture_patiently(CUstream stream, const Call& enqueue) {
  for (int attempts = 3;;) {
    try {
      return capture_graph(stream, enqueue);
    } catch (const Error&) {
      if (--attempts == 0) throw;
    }
  }
}

Interlude::Interlude(StreamTimer& timer, Call work, int period)
    : timer_(timer), work_(std::move(work)), period_(period) {
  work_();  // Nothing may be loaded during a capture.
  alone_ = capture_patiently(timer.stream(), [&] {
    for (int i = 0; i < kInterludesAlone; ++i) work_();
  });
}

std::unique_ptr<Replay> Interlude::record(const Call& call, int launches) {
  CudaOwner<CUgraphExec> graph = capture_patiently(timer_.stream(), [&] {
    for (int i = 0; i < launches; ++i) {
      if (i % period_ == 0) work_();
      call();
    }
  });
  return std::make_unique<GraphReplay>(timer_, std::move(graph), launches, *this,
                                       ceil_div(launches, period_));
}

double Interlude::own_us() {
  const auto now = std::chrono::steady_clock::now();
  if (own_us_ == 0 || now - measured_ > kLongestDrift) {
    // A disturbance adds time, and to take that off would make kernels look quicker than they are.
    own_us_ = std::ranges::min(time_graph(timer_, alone_.get(), 4)) / kInterludesAlone;
    measured_ = now;
  }
  return own_us_;
}

}  // namespace hone
