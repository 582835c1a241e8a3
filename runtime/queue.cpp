#include "runtime/queue.h"

#include <cstring>

#include "runtime/timing.h"

namespace hone {
namespace {

class CpuRecording final : public Recording {
 public:
  explicit CpuRecording(std::vector<Work> steps) : steps_(std::move(steps)) {}

  void launch(void* stream) const override {
    for (const Work& step : steps_) step(stream);
  }
  /// A step finds its addresses each time that it runs.
  void rebind(size_t, const Kernel&, const DeviceAddresses&) override {}

 private:
  std::vector<Work> steps_;
};

class CpuQueue final : public Queue {
 public:
  void* stream() const override { return nullptr; }
  void copy(void* to, const void* from, int64_t bytes, void*) const override {
    if (bytes != 0) std::memmove(to, from, bytes);
  }
  bool is_local(const void*) const override { return true; }
  bool is_captured(void*) const override { return false; }
  std::unique_ptr<Recording> record(std::vector<Work> steps) const override {
    return std::make_unique<CpuRecording>(std::move(steps));
  }
  bool overlaps_steps() const override { return false; }

  std::vector<double> sample_us(const Work& work, int repeats, int count) const override {
    std::vector<double> samples(count);
    for (double& sample : samples)
      sample = time_calls_us([&] { work(nullptr); }, repeats) / repeats;
    return samples;
  }
};

}  // namespace

std::unique_ptr<Queue> open_queue(const Processor& processor) {
  const int gpu = processor.ordinal();
  return gpu < 0 ? std::make_unique<CpuQueue>() : open_cuda_queue(gpu);
}

}  // namespace hone
