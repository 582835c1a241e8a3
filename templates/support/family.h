// Makes a Template from a plan class, which works out all that follows from one config:
//
//   static constexpr std::string_view kName;
//   static constexpr std::array kFiles;  // Its kernel and .cpp files, beside the shared ones.
//   static constexpr int kMends;         // Wrong results mended in those. Each raises its epoch.
//   static Objection why_not_applicable(const Problem&, const Device&);
//   static std::vector<Knob> knobs(const Problem&, const Device&);
//   Plan(const Problem&, const Device&, const Config&);
//   Objection objection() const;
//   Estimate estimate() const;
//   void build(Program&) const;          // With Problem::extents for all that follows a size.
#pragma once

#include <algorithm>
#include <set>
#include <span>

#include "catalogue/template.h"
#include "templates/support/problem.h"
#include "templates/support/program.h"

namespace hone {

/// Wrong results mended in the files that all families share. Each raises every epoch.
inline constexpr int kSharedMends = 1;

/// All that shapes a family's kernels: its own `files`, the shared ones, and what they include.
std::set<std::string_view> files_behind(std::span<const std::string_view> files);
/// The hash of all those.
std::string hash_of_files(std::span<const std::string_view> files);

/// Objects to anything but a convolution or a dense layer.
Objection needs_linear(const Workload& workload);

/// Objects to anything but a GPU of at least this architecture.
Objection needs_gpu(const Device& device, int least_compute_capability);

/// Objects if mma.sync has no form for the problem's precision on this device.
Objection needs_tensor_cores(const Problem& problem, const Device& device);

/// What tensor cores do for a precision, as a recipe names it.
std::string tensor_arithmetic(Precision precision);

/// Objects to a launch past the device's limits.
Objection check_launch(const Device& device, int64_t blocks, int64_t threads, int64_t shared_bytes,
                       int64_t registers);

/// Those of the ascending `sizes` up to the first that covers `extent`.
std::vector<int64_t> sizes_up_to(std::initializer_list<int64_t> sizes, int64_t extent);

template <size_t... kSizes>
constexpr auto joined(const std::array<std::string_view, kSizes>&... lists) {
  std::array<std::string_view, (kSizes + ...)> all;
  auto next = all.begin();
  ((next = std::copy(lists.begin(), lists.end(), next)), ...);
  return all;
}

/// Names mostly differ in length, which makes this quicker than the map's own search.
inline int64_t knob(const Config& config, std::string_view name) {
  return std::ranges::find(config, name, &Config::value_type::first)->second;
}

/// What the families of convolutions and dense layers share. Each other operator has such a class.
struct LinearFamilies {
  static constexpr int kMends = 0;  ///< In files of these families alone.

  static Objection why_not_for(const Workload& workload) { return needs_linear(workload); }
  /// What a plan is made from.
  static Problem subject(const Workload& workload) { return lower(workload); }
  static Recipe recipe(const auto& plan, const Workload& workload, const Device& device) {
    Recipe recipe{.workload = to_text(workload)};
    Program program(recipe, device);
    plan.build(program);
    return recipe;
  }
};

/// For those that take a FusedConv too.
struct FusedFamilies : LinearFamilies {
  static Objection why_not_for(const Workload& workload) {
    return workload.as<FusedConv>() != nullptr ? std::nullopt : needs_linear(workload);
  }
};

template <class Plan, class Families>
class Family final : public Template {
 public:
  std::string_view name() const override { return Plan::kName; }
  const std::string& hash() const override { return hash_; }
  int epoch() const override { return 1 + kSharedMends + Families::kMends + Plan::kMends; }
  bool takes_ranges() const override { return true; }

  bool knows_operator_of(const Workload& workload) const override {
    return !Families::why_not_for(workload);
  }
  Objection why_not_applicable(const Workload& workload, const Device& device) const override {
    if (Objection objection = Families::why_not_for(workload)) return objection;
    return Plan::why_not_applicable(Families::subject(workload), device);
  }
  std::vector<Knob> knobs(const Workload& workload, const Device& device) const override {
    return Plan::knobs(Families::subject(workload), device);
  }
  Objection check(const Workload& workload, const Device& device,
                  const Config& config) const override {
    return Plan(Families::subject(workload), device, config).objection();
  }
  Estimate estimate(const Workload& workload, const Device& device,
                    const Config& config) const override {
    return Plan(Families::subject(workload), device, config).estimate();
  }
  Recipe recipe(const Workload& workload, const Device& device,
                const Config& config) const override {
    return Families::recipe(Plan(Families::subject(workload), device, config), workload, device);
  }

 private:
  std::string hash_ = hash_of_files(Plan::kFiles);
};

template <class Plan, class Families = LinearFamilies>
const Template& family_of() {
  static const Family<Plan, Families> family;
  return family;
}

}  // namespace hone
