// A model's plans: one for fixed sizes, and one for each bucket where they vary.
#pragma once

#include "engine/compiler/prediction.h"
#include "graph/sizes/ranges.h"

namespace hone::engine {

class Plans {
 public:
  /// `coarse` is as make_buckets takes it. Throws kBadInput.
  Plans(const std::filesystem::path& file, const ModelOptions& options, bool coarse);
  /// The same, from the file as read_source gives it.
  Plans(const std::filesystem::path& file, std::string_view source, const ModelOptions& options,
        bool coarse);

  /// Plans again, with the fusions that save time. Call it once.
  void take_fusions(const RecordTimes& records, const Device& device);

  /// With the greatest sizes last. All have the same ports, but for their shapes.
  const std::vector<const Plan*>& all() const { return plans_; }
  const Plan& last() const { return *plans_.back(); }
  /// The last plan's. Its weights are those of all.
  const Model& model() const { return *last().model; }

  /// The layers', and the ranges that stand for them. Taking fusions leaves them as they are.
  const sizes::RangeGrouper& workloads() const { return workloads_; }
  /// The same for the fusions that could be taken.
  const sizes::RangeGrouper& fusion_workloads() const { return fusion_workloads_; }
  const std::vector<std::string>& notices() const { return notices_; }
  /// What each input may be, such as "1..32x1..512". Empty for fixed sizes.
  const std::vector<std::string>& input_shapes() const { return input_shapes_; }

 private:
  struct Planned;
  void plan_buckets(const Model& unshaped, const ModelOptions& options, bool coarse);

  std::vector<std::shared_ptr<Planned>> owned_;
  std::vector<const Plan*> plans_;
  sizes::RangeGrouper workloads_, fusion_workloads_;
  std::vector<std::string> notices_, input_shapes_;
};

}  // namespace hone::engine
