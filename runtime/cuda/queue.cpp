#include "runtime/queue.h"

#include <array>

#include "runtime/cuda/recording.h"
#include "runtime/cuda/stream_timer.h"

namespace hone {
namespace {

class CudaQueue final : public Queue {
 public:
  explicit CudaQueue(int gpu) : gpu_(gpu) {}

  void* stream() const override { return stream_.get(); }

  void copy(void* to, const void* from, int64_t bytes, void* stream) const override {
    if (bytes == 0) return;
    HONE_CUDA(cuMemcpyAsync, reinterpret_cast<CUdeviceptr>(to), reinterpret_cast<CUdeviceptr>(from),
              static_cast<size_t>(bytes), static_cast<CUstream>(stream));
  }

  bool is_local(const void* address) const override {
    std::array asked{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0;  // It stays so for memory that CUDA does not know.
    int gpu = -1;
    std::array<void*, asked.size()> answers{&type, &gpu};
    HONE_CUDA(cuPointerGetAttributes, asked.size(), asked.data(), answers.data(),
              reinterpret_cast<CUdeviceptr>(address));
    return type == CU_MEMORYTYPE_DEVICE && gpu == gpu_;
  }

  bool is_captured(void* stream) const override {
    return is_capturing(static_cast<CUstream>(stream));
  }

  std::unique_ptr<Recording> record(std::vector<Work> steps) const override {
    return record_graph(std::move(steps), stream_.get());
  }

  bool overlaps_steps() const override { return true; }

  std::vector<double> sample_us(const Work& work, int repeats, int count) const override {
    const auto span = [&] {
      for (int i = 0; i < repeats; ++i) work(stream_.get());
    };
    // A span that is not timed warms the caches, and lets the host get ahead.
    StreamTimer timer(stream_.get(), [&](std::chrono::microseconds) { span(); });
    std::vector<double> samples = timer.time_spans(span, count, 1);
    for (double& sample : samples) sample /= repeats;
    return samples;
  }

 private:
  int gpu_;
  CudaOwner<CUstream> stream_ = make_stream();
};

}  // namespace

std::unique_ptr<Queue> open_cuda_queue(int gpu) { return std::make_unique<CudaQueue>(gpu); }

}  // namespace hone
