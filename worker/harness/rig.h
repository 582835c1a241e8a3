// What the harness needs of a device. Work is queued in order; whatever returns a value waits.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "catalogue/catalogue.h"
#include "runtime/discovery.h"
#include "runtime/launcher.h"
#include "runtime/timing.h"
#include "worker/binary_cache.h"
#include "worker/kernels/inspection.h"
#include "workload/reference.h"
#include "workload/trial.h"

namespace hone {

struct Allocation {
  uint64_t address = 0;  ///< Aligned as its size is, up to 256 bytes.
  std::shared_ptr<void> owner;
};

/// Queues one call of a workload.
using Call = std::function<void()>;

/// Many calls, recorded to be timed again and again.
class Replay {
 public:
  virtual ~Replay() = default;
  /// Microseconds for one call, in each of up to `count` replays. Never empty.
  virtual std::vector<double> sample(int count) = 0;
};

class Rig {
 public:
  virtual ~Rig() = default;

  virtual int64_t memory_bytes() const = 0;
  /// Throws kUnavailable if memory is short. A touch past the end of a fenced allocation faults.
  virtual Allocation allocate(int64_t bytes, bool fenced) = 0;
  virtual void set_bytes(uint64_t address, unsigned char value, int64_t bytes) = 0;
  virtual void write(uint64_t address, const void* from, size_t bytes) = 0;
  virtual void read(void* to, uint64_t address, size_t bytes) = 0;

  virtual void fill(const portable::Fill& job) = 0;
  virtual void compute_reference(const Reference& reference, const portable::Buffers& buffers) = 0;
  /// `comparison` may be null.
  virtual portable::Findings inspect(const portable::Comparison* comparison,
                                     const portable::Ranges& ranges) = 0;

  virtual void* stream() = 0;
  virtual void synchronise() = 0;
  /// A rough time, in microseconds.
  virtual double time_once(const Call& call) = 0;
  /// Makes the call exactly once. The time leaves out the host's delays, such as loading a kernel.
  virtual double time_first(const Call& call) = 0;
  /// What `call` uses must outlive the result.
  virtual std::unique_ptr<Replay> record(const Call& call, int launches, CacheMode cache) = 0;
  /// Makes the call directly behind a kernel that lets it start early, and only then writes.
  virtual void call_behind(const portable::LateWrite& writes, const Call& call) = 0;

  /// The error that has made the device useless to this process, or an empty string.
  virtual std::string damage() = 0;
  /// What may be slowing the device just now, or an empty string.
  virtual std::string disturbance() = 0;

  /// Lets the calling thread use `damage` and `vendor`.
  virtual void attach_thread() = 0;
  /// Opens the library at its first use. Throws kUnavailable if it is missing.
  virtual Vendor& vendor(RecipeKind library) = 0;
};

std::unique_ptr<Rig> make_cpu_rig();
std::unique_ptr<Rig> make_cuda_rig(const LocalDevice& gpu, const BinaryCache& cache,
                                   const Catalogue& catalogue);

inline constexpr const char *kOwnKernels = "", *kOtherLayer = "hone_other_layer";
/// What a GPU's harness compiles, each by itself so that all can be at once: its own kernels, the
/// one that stands for other layers, and each reference under the name of its entry.
std::map<std::string, Recipe> harness_kernels(int compute_capability, const Operators& operators);
/// The text of a file of worker/kernels/, by its path under worker/.
std::string_view harness_source(std::string_view path);

}  // namespace hone
