#include "tuner/knob_features.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace hone::tuner {
namespace {

constexpr size_t kLeastReports = 6, kMostReports = 64, kScalingSample = 256;
constexpr double kWarpThreads = 32, kRegistersOfMultiprocessor = 65536, kMostResidentBlocks = 32;

float log_above_one(double figure) { return static_cast<float>(std::log1p(std::max(figure, 0.0))); }

std::array<float, 3> logs_of(const CompilerReport& report) {
  return {log_above_one(report.registers), log_above_one(report.local_bytes),
          log_above_one(report.shared_bytes)};
}

/// Sizes that are multiples of a large power of two tend to suit the hardware alike.
float evenness(int64_t value) {
  return value == 0 ? -1 : static_cast<float>(std::countr_zero(static_cast<uint64_t>(value)));
}

}  // namespace

KnobFeatures::KnobFeatures(const SearchSpace& space, const TrialLog& log,
                           std::span<const Point> tried, std::span<const Point> others)
    : space_(space), log_(log), knobs_(space.families()[space.family_of(tried.front())].knobs) {
  std::vector<FeatureRow> reported;
  std::array<std::vector<float>, 3> figures;
  for (const Point point : tried) {
    if (log.report(point).registers == 0 || reported.size() == kMostReports) continue;
    reported.push_back(ranks(point));
    for (size_t i = 0; i < figures.size(); ++i) figures[i].push_back(logs_of(log.report(point))[i]);
  }
  for (size_t i = 0; i < figures.size() && reported.size() >= kLeastReports; ++i) {
    report_.emplace_back(reported, figures[i]);
  }

  std::vector<FeatureRow> rows;
  for (const std::span<const Point> points : {tried, others}) {
    for (const Point point : points.first(std::min(points.size(), kScalingSample)))
      rows.push_back(unscaled(point));
  }
  std::vector<FeatureRow> kept;
  for (size_t feature = 0; feature < rows.front().size(); ++feature) {
    FeatureRow column;
    for (const FeatureRow& row : rows) column.push_back(row[feature]);
    const auto [least, greatest] = std::ranges::minmax(column);
    if (greatest - least < 1e-3F) continue;
    for (float& value : column) value = (value - least) / (greatest - least);
    const auto repeats = [&](const FeatureRow& other) {
      return std::ranges::equal(column, other,
                                [](float a, float b) { return std::abs(a - b) < 0.02F; });
    };
    if (std::ranges::any_of(kept, repeats)) continue;
    kept.push_back(std::move(column));
    scales_.push_back({feature, 1 / (greatest - least)});
  }
}

FeatureRow KnobFeatures::operator()(Point point) const {
  const FeatureRow all = unscaled(point);
  FeatureRow row;
  row.reserve(scales_.size());
  for (const auto& [feature, factor] : scales_) row.push_back(all[feature] * factor);
  return row;
}

FeatureRow KnobFeatures::ranks(Point point) const {
  const Levels levels = space_.levels(point);
  FeatureRow row;
  for (size_t i = 0; i < levels.size(); ++i) {
    row.push_back(static_cast<float>(levels[i]) /
                  std::max(static_cast<float>(knobs_[i].values.size() - 1), 1.0F));
  }
  return row;
}

FeatureRow KnobFeatures::unscaled(Point point) const {
  FeatureRow row = ranks(point);
  const Levels levels = space_.levels(point);
  for (size_t i = 0; i < levels.size(); ++i) row.push_back(evenness(knobs_[i].values[levels[i]]));
  const Estimate& launch = space_.estimate(point);
  row.insert(row.end(),
             {static_cast<float>(std::log2(std::max(launch.threads, 1.0))),
              static_cast<float>(std::log2(std::max(launch.blocks, 1.0))),
              log_above_one(launch.threads * launch.blocks), log_above_one(launch.shared_bytes)});
  if (!report_.empty()) append_report(point, row);
  return row;
}

void KnobFeatures::append_report(Point point, FeatureRow& row) const {
  std::array<float, 3> logs = logs_of(log_.report(point));
  if (log_.report(point).registers == 0) {
    const FeatureRow place = ranks(point);
    for (size_t i = 0; i < logs.size(); ++i) logs[i] = std::max(report_[i](place), 0.0F);
  }
  const Device& device = space_.device();
  const Estimate& launch = space_.estimate(point);
  const double threads = kWarpThreads * std::ceil(launch.threads / kWarpThreads);
  const double resident_blocks = std::floor(std::min(
      {kMostResidentBlocks, device.threads_per_multiprocessor / threads,
       kRegistersOfMultiprocessor / (threads * std::exp(logs[0])),
       device.shared_bytes_per_multiprocessor / (launch.shared_bytes + std::exp(logs[2]))}));
  row.insert(row.end(), logs.begin(), logs.end());
  row.push_back(log_above_one(std::max(resident_blocks, 1.0) * threads));
}

}  // namespace hone::tuner
