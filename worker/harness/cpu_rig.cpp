#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <ctime>

#include "common/arithmetic.h"
#include "common/error.h"
#include "worker/harness/rig.h"

namespace hone {
namespace {

double thread_time_us() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) * 1e-3;
}

void flush_cpu_caches() {
  constexpr size_t kBytes = size_t{128} << 20, kLineBytes = 64;
  static const std::vector<char> other_data(kBytes, 1);
  const volatile char* bytes = other_data.data();
  for (size_t i = 0; i < kBytes; i += kLineBytes) static_cast<void>(bytes[i]);
}

class CpuReplay : public Replay {
 public:
  CpuReplay(Call call, int launches, CacheMode cache)
      : call_(std::move(call)), cold_(cache == CacheMode::kCold), launches_(cold_ ? 1 : launches) {}

  std::vector<double> sample(int count) override {
    std::vector<double> samples;
    for (int i = 0; i < count; ++i) {
      if (cold_) flush_cpu_caches();
      samples.push_back(time_calls_us(call_, launches_) / launches_);
    }
    return samples;
  }

 private:
  Call call_;
  bool cold_;
  int launches_;
};

class CpuRig : public Rig {
 public:
  int64_t memory_bytes() const override { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

  /// Fences cost nothing here, so every allocation has one at each end.
  Allocation allocate(int64_t bytes, bool) override {
    const int64_t page = sysconf(_SC_PAGESIZE);
    const int64_t usable = round_up(bytes, page);
    const auto mapped = static_cast<size_t>(usable + 2 * page);
    void* base = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base != MAP_FAILED) {
      const std::shared_ptr<void> owner(base, [mapped](void* start) { munmap(start, mapped); });
      char* first = static_cast<char*>(base) + page;
      madvise(base, mapped, MADV_HUGEPAGE);  // Page faults take longer than a plain reference.
      if (mprotect(first, static_cast<size_t>(usable), PROT_READ | PROT_WRITE) == 0) {
        return {reinterpret_cast<uint64_t>(first + usable - bytes), owner};
      }
    }
    fail(ErrorKind::kUnavailable, "there is not enough memory for {} bytes", bytes);
  }

  void set_bytes(uint64_t address, unsigned char value, int64_t bytes) override {
    std::memset(reinterpret_cast<void*>(address), value, static_cast<size_t>(bytes));
  }
  void write(uint64_t address, const void* from, size_t bytes) override {
    std::memcpy(reinterpret_cast<void*>(address), from, bytes);
  }
  void read(void* to, uint64_t address, size_t bytes) override {
    std::memcpy(to, reinterpret_cast<const void*>(address), bytes);
  }

  void fill(const portable::Fill& job) override {
    for (portable::Index i = 0; i < job.tensor.span; ++i) portable::fill_element(job, i);
  }

  void compute_reference(const Reference& reference, const portable::Buffers& buffers) override {
    reference.code->on_host(reference.job.data(), buffers);
  }

  portable::Findings inspect(const portable::Comparison* comparison,
                             const portable::Ranges& ranges) override {
    portable::Findings findings{};
    for (portable::Index i = 0; comparison != nullptr && i < comparison->output.span; ++i) {
      portable::compare_element(*comparison, i, findings.tally);
    }
    for (int i = 0; i < ranges.count; ++i) {
      const portable::Range range = ranges.items[i];
      portable::Word digest = 0;
      for (portable::Word address = range.begin / 8 * 8; address < range.end; address += 8) {
        digest += portable::digest_word(range, address);
      }
      findings.digests[i] = digest;
    }
    return findings;
  }

  void* stream() override { return nullptr; }
  void synchronise() override {}
  double time_first(const Call& call) override { return time_once(call); }
  /// Leaves out any time for which another process had the core.
  double time_once(const Call& call) override {
    const double start_us = thread_time_us();
    const double wall_us = time_calls_us(call, 1);
    return std::min(wall_us, thread_time_us() - start_us);
  }
  std::unique_ptr<Replay> record(const Call& call, int launches, CacheMode cache) override {
    return std::make_unique<CpuReplay>(call, launches, cache);
  }
  void call_behind(const portable::LateWrite& writes, const Call& call) override {
    for (int i = 0; i < writes.count; ++i) fill(writes.fills[i]);
    call();
  }

  std::string damage() override { return {}; }
  std::string disturbance() override { return {}; }
  void attach_thread() override {}
  Vendor& vendor(RecipeKind) override {
    fail(ErrorKind::kUnavailable, "the vendor libraries need a GPU");
  }
};

}  // namespace

std::unique_ptr<Rig> make_cpu_rig() { return std::make_unique<CpuRig>(); }

}  // namespace hone
