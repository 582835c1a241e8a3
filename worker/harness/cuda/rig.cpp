#include "worker/harness/rig.h"

#include <cstddef>
#include <future>
#include <map>
#include <mutex>

#include "common/error.h"
#include "worker/harness/cuda/kernels.h"
#include "worker/harness/cuda/replay.h"
#include "worker/harness/gpu_monitor.h"

namespace hone {
namespace {

class CudaRig : public Rig {
 public:
  CudaRig(const LocalDevice& gpu, HarnessKernels::Binaries binaries, OpenVendor open_vendor)
      : gpu_(gpu),
        open_vendor_(open_vendor),
        context_(gpu.ordinal),
        stream_(make_stream()),
        kernels_(std::move(binaries), gpu.device, stream_.get()),
        timer_(kernels_.stream(), [this](auto length) { kernels_.hold(length); }),
        findings_(sizeof(portable::Findings)) {}

  int64_t memory_bytes() const override { return int64_t{gpu_.device.memory_gib} << 30; }

  Allocation allocate(int64_t bytes, bool fenced) override {
    constexpr auto kMappable = CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED;
    if (fenced && device_attribute(context_.device(), kMappable) != 0) {
      const auto memory = std::make_shared<FencedDeviceMemory>(context_.device(), bytes);
      return {memory->end() - static_cast<uint64_t>(bytes), memory};
    }
    const auto memory = std::make_shared<DeviceMemory>(bytes);
    return {memory->address(), memory};
  }

  void set_bytes(uint64_t address, unsigned char value, int64_t bytes) override {
    if (bytes == 0) return;
    HONE_CUDA(cuMemsetD8Async, address, value, static_cast<size_t>(bytes), stream_.get());
  }
  void write(uint64_t address, const void* from, size_t bytes) override {
    HONE_CUDA(cuMemcpyHtoDAsync, address, from, bytes, stream_.get());
    synchronise();
  }
  void read(void* to, uint64_t address, size_t bytes) override {
    // A copy to pageable memory may hold the driver's lock while it waits, which stalls planners.
    synchronise();
    HONE_CUDA(cuMemcpyDtoHAsync, to, address, bytes, stream_.get());
    synchronise();
  }

  void fill(const portable::Fill& job) override { kernels_.fill(job); }
  void compute_reference(const Reference& reference, const portable::Buffers& buffers) override {
    kernels_.reference(reference, buffers);
  }

  portable::Findings inspect(const portable::Comparison* comparison,
                             const portable::Ranges& ranges) override {
    portable::Findings findings{};
    set_bytes(findings_.address(), 0, sizeof(findings));
    if (comparison != nullptr) kernels_.compare(*comparison, findings_.address());
    if (ranges.count != 0) kernels_.digest(ranges, digests_address());
    read(&findings, findings_.address(), sizeof(findings));
    return findings;
  }

  void* stream() override { return stream_.get(); }
  void synchronise() override { HONE_CUDA(cuStreamSynchronize, stream_.get()); }
  double time_once(const Call& call) override { return timer_.time_spans(call, 1, 2).front(); }
  double time_first(const Call& call) override { return timer_.time_single_span(call); }

  std::unique_ptr<Replay> record(const Call& call, int launches, CacheMode cache) override {
    if (cache == CacheMode::kCold) {
      if (!flushes_) flushes_.emplace(timer_, cache_flush(), 1);
      return flushes_->record(call, launches);
    }
    // In a model, a kernel's code is cold at its first call, and warm in the blocks that repeat it.
    if (!other_layers_) other_layers_.emplace(timer_, other_layer(), 2);
    return other_layers_->record(call, launches);
  }

  void call_behind(const portable::LateWrite& writes, const Call& call) override {
    // In a graph, no delay of the host can come between the two.
    const auto graph = capture_patiently(stream_.get(), [&] {
      kernels_.write_late(writes);
      call();
    });
    HONE_CUDA(cuGraphLaunch, graph.get(), stream_.get());
    synchronise();
  }

  std::string damage() override { return sticky_cuda_error(); }
  std::string disturbance() override { return gpu_disturbance(gpu_.uuid); }
  void attach_thread() override { context_.make_current(); }

  Vendor& vendor(RecipeKind library) override {
    if (open_vendor_ == nullptr)
      fail(ErrorKind::kUnavailable, "this program has no vendor libraries");
    const std::scoped_lock lock(vendors_mutex_);
    std::unique_ptr<Vendor>& opened = vendors_[library];
    if (!opened) opened = open_vendor_(library);
    return *opened;
  }

 private:
  uint64_t digests_address() const {
    return findings_.address() + offsetof(portable::Findings, digests);
  }

  /// One that always takes as long. Were it quicker behind some kernels, they would get the credit.
  Call other_layer() {
    constexpr double kMostUs = 16;  // Should the measurement be disturbed.
    const Call unpadded = [this] { kernels_.run_other_layer(0); };
    const double least_us = std::min(Interlude(timer_, unpadded, 1).own_us(), kMostUs);
    return [this, least_us] { kernels_.run_other_layer(least_us); };
  }

  /// Reading other data empties the L2 cache, and leaves nothing for the next kernel to write back.
  Call cache_flush() {
    const int64_t bytes = 2 * gpu_.device.l2_bytes;
    other_data_ = allocate(bytes, false);
    set_bytes(other_data_.address, portable::kPoison, bytes);
    const uint64_t begin = other_data_.address;
    const portable::Ranges ranges{.items = {{begin, begin + static_cast<uint64_t>(bytes)}},
                                  .count = 1};
    return [this, ranges] { kernels_.digest(ranges, digests_address()); };
  }

  LocalDevice gpu_;
  OpenVendor open_vendor_;
  CudaContext context_;
  CudaOwner<CUstream> stream_;
  HarnessKernels kernels_;
  StreamTimer timer_;
  DeviceMemory findings_;
  Allocation other_data_;
  std::optional<Interlude> flushes_, other_layers_;
  std::mutex vendors_mutex_;
  std::map<RecipeKind, std::unique_ptr<Vendor>> vendors_;
};

std::string compile_harness(const Device& device, const Recipe& recipe, BinaryCache cache) {
  Compilation kernels = cache.compile(recipe).compilation;
  if (!kernels.ok) {
    fail(ErrorKind::kUnavailable, "NVRTC cannot compile the harness for {}: {}", device.model,
         kernels.log);
  }
  return std::move(kernels.binary);
}

}  // namespace

std::unique_ptr<Rig> make_cuda_rig(const LocalDevice& gpu, const BinaryCache& cache,
                                   const Catalogue& catalogue) {
  // Meanwhile the context is made, and the vendor libraries can start to plan.
  HarnessKernels::Binaries binaries;
  for (const auto& [name, recipe] :
       harness_kernels(gpu.device.compute_capability, catalogue.operators)) {
    binaries[name] = std::async(std::launch::async, compile_harness, gpu.device, recipe, cache);
  }
  return std::make_unique<CudaRig>(gpu, std::move(binaries), catalogue.vendors.open);
}

}  // namespace hone
