// A template is a family of kernels: it says where it applies, which knobs it has, and what each
// config costs and launches. Templates hold no state, and any thread may call them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "workload/config.h"
#include "workload/device.h"
#include "workload/recipe.h"
#include "workload/workload.h"

namespace hone {

struct Knob {
  std::string name;
  std::vector<int64_t> values;  ///< Ascending.
};

/// What can be said of a config without compiling it. The fields mean the same in every family,
/// so one cost model serves them all.
struct Estimate {
  double latency_us = 0;  ///< From an analytic model: good for a first ranking, never reported.
  double blocks = 0;
  double threads = 0;  ///< In a block.
  double shared_bytes = 0;
  double registers = 0;        ///< For a thread, roughly.
  double resident_blocks = 0;  ///< That fit one multiprocessor at once.
  double waves = 0;            ///< Blocks over the blocks that fit the device at once.
  double tile_m = 0, tile_n = 0, tile_k = 0;
  double steps = 0;  ///< Main-loop iterations of a block, for one tile.
  double stages = 0;
  double split = 0;          ///< Ways in which a sum is divided.
  double useful_share = 0;   ///< Of the multiplications done; the rest is tile waste.
  double traffic_bytes = 0;  ///< Between the multiprocessors and the L2 cache.
  double arithmetic_us = 0, traffic_us = 0;  ///< Parts of the analytic model.
};

/// In the estimates of a template that does not predict times.
inline constexpr double kUnknownLatencyUs = 1e9;

/// Why something cannot be done, or nothing if it can.
using Objection = std::optional<std::string>;

class Template {
 public:
  virtual ~Template() = default;

  virtual std::string_view name() const = 0;
  /// Of its kernel source, shared headers and flags. Records of another hash are stale.
  virtual const std::string& hash() const = 0;
  /// Raised when a wrong result is mended: records below it are not served until validated again.
  virtual int epoch() const { return 1; }
  /// If not, its estimates give only the launch, and a search learns from its own trials alone.
  virtual bool predicts_time() const { return true; }

  /// Whether, for a ranged workload, its kernels take the sizes at run time and its recipes have
  /// the rules for them. If not, it is never given one.
  virtual bool takes_ranges() const { return false; }
  /// False if it is for another operator altogether, so that a message need not name it.
  virtual bool knows_operator_of(const Workload& /*workload*/) const { return true; }
  /// Ask `why_not_for`, which knows of ranges too.
  virtual Objection why_not_applicable(const Workload& workload, const Device& device) const = 0;
  Objection why_not_for(const Workload& workload, const Device& device) const {
    if (Objection objection = why_not_applicable(workload, device)) return objection;
    if (workload.is_ranged() && !takes_ranges()) return "it takes no range of sizes";
    return std::nullopt;
  }

  // The rest need a workload and device that the template applies to.

  /// A search lists their whole product, so keep it within a few hundred thousand configs, of
  /// which some thousands are legal.
  virtual std::vector<Knob> knobs(const Workload& workload, const Device& device) const = 0;
  /// For one that does not predict times, and has too many configs to list: some legal ones, the
  /// same each time.
  virtual std::vector<Config> sample(const Workload& /*workload*/, const Device& /*device*/) const {
    return {};
  }
  /// Needs a config that gives each knob one of its values; see why_illegal for any other.
  virtual Objection check(const Workload& workload, const Device& device,
                          const Config& config) const = 0;
  /// Needs a legal config.
  virtual Estimate estimate(const Workload& workload, const Device& device,
                            const Config& config) const = 0;
  /// Needs a legal config. The recipe has its source and no binary.
  virtual Recipe recipe(const Workload& workload, const Device& device,
                        const Config& config) const = 0;
};

}  // namespace hone
