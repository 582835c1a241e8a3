// The legal configs of one workload on one device, across templates. One that is shared never
// changes, so any thread may read it. Of a family with too many configs it holds a sample, which a
// search adds to in a copy of its own.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "catalogue/catalogue.h"

namespace hone::tuner {

/// A config's index in its space.
using Point = int;

/// For each knob of a family, the index of a value.
using Levels = std::vector<int>;

class SearchSpace {
 public:
  struct Family {
    const Template* source = nullptr;
    std::vector<Knob> knobs;
    bool is_sampled = false;
    std::unordered_map<int64_t, Point> points;  ///< By their levels, as one mixed-radix number.
  };

  /// Every legal config of those templates that apply.
  SearchSpace(Workload workload, Device device, std::span<const Template* const> templates);
  /// Those of the candidates that are legal.
  SearchSpace(Workload workload, Device device, std::span<const Candidate> candidates);

  const Workload& workload() const { return workload_; }
  const Device& device() const { return device_; }
  int size() const { return static_cast<int>(entries_.size()); }
  const std::vector<Family>& families() const { return families_; }

  int family_of(Point point) const { return entries_[point].family; }
  const Estimate& estimate(Point point) const { return entries_[point].estimate; }
  bool has_estimate(Point point) const {
    return families_[family_of(point)].source->predicts_time();
  }
  /// Whether any family lacks them.
  bool lacks_estimates() const;
  bool is_sampled() const;
  Levels levels(Point point) const;
  Candidate candidate(Point point) const;

  std::optional<Point> find(int family, const Levels& levels) const;
  std::optional<Point> find(std::string_view template_name, const Config& config) const;
  /// The config of that template that is most like one from another workload.
  std::optional<Point> nearest(std::string_view template_name, const Config& config) const;
  /// The configs that differ in one knob.
  std::vector<Point> neighbours(Point point) const;
  /// Levels that differ from the point's in up to three knobs, legal or not, and the same each
  /// time.
  std::vector<Levels> variants(Point point) const;

  /// These two add legal configs to a family that is sampled.
  void add_variants(Point point);
  void admit(std::string_view template_name, const Config& config);

 private:
  struct Entry {
    int family = 0;
    int64_t code = 0;
    Estimate estimate;
  };

  std::optional<int> find_family(std::string_view name) const;
  void add(const Template& source, const Config& config);
  Config config_at(int family, const Levels& levels) const;

  Workload workload_;
  Device device_;
  std::vector<Family> families_;
  std::vector<Entry> entries_;
};

using SharedSpace = std::shared_ptr<const SearchSpace>;

}  // namespace hone::tuner
