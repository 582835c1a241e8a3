#include "tuner/cost_model.h"

#include <xgboost/c_api.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "common/error.h"
#include "tuner/features.h"

namespace hone::tuner {
namespace {

constexpr int kRounds = 60;
constexpr size_t kLeastRows = 24;
/// Few enough that their features stay in the cache.
constexpr int kPredictedAtOnce = 1024;
/// Trees start from the analytic estimate, at this much score for a unit of log time.
constexpr float kScoreForLogTime = 3;
/// A failure counts as this much slower than its workload's best, in log time; nothing is slower.
constexpr float kWorstLogRatio = 2;

/// In each round, a trial is compared with so many others of its workload.
constexpr int kRivals = 4;

/// XGBoost only grows the trees. Its own "rank:pairwise" picks and weighs pairs differently in 1.7,
/// 2 and 3, and no parameter makes 2 rank as the others can.
constexpr std::pair<const char*, const char*> kParameters[] = {{"objective", "reg:squarederror"},
                                                               {"base_score", "0"},
                                                               {"tree_method", "hist"},
                                                               {"max_bin", "64"},
                                                               {"max_depth", "6"},
                                                               {"eta", "0.25"},
                                                               {"lambda", "1"},
                                                               {"min_child_weight", "0.5"},
                                                               {"colsample_bytree", "0.7"},
                                                               {"nthread", "1"},
                                                               {"seed", "0"},
                                                               {"seed_per_iteration", "1"},
                                                               {"verbosity", "0"}};

void check_xgboost(int code) {
  if (code != 0) fail(ErrorKind::kFailed, "XGBoost failed: {}", XGBGetLastError());
}

std::shared_ptr<void> to_matrix(const FeatureTable& table) {
  DMatrixHandle handle = nullptr;
  check_xgboost(XGDMatrixCreateFromMat(table.values().data(), table.rows(), table.columns(),
                                       std::numeric_limits<float>::quiet_NaN(), &handle));
  std::shared_ptr<void> matrix(handle, XGDMatrixFree);
  std::vector<float> start = table.analytic();
  for (float& value : start) value *= -kScoreForLogTime;
  check_xgboost(XGDMatrixSetFloatInfo(handle, "base_margin", start.data(), start.size()));
  return matrix;
}

/// Higher is faster.
std::vector<float> scores_of(BoosterHandle booster, DMatrixHandle matrix) {
  const char* options =
      R"({"type": 1, "training": false, "iteration_begin": 0, "iteration_end": 0, )"
      R"("strict_shape": false})";
  const bst_ulong* shape = nullptr;
  bst_ulong dimensions = 0;
  const float* scores = nullptr;
  check_xgboost(
      XGBoosterPredictFromDMatrix(booster, matrix, options, &shape, &dimensions, &scores));
  return {scores, scores + shape[0]};
}

struct TrainingSet {
  FeatureTable features;
  std::vector<float> relevance;  ///< kWorstLogRatio for a workload's best, down to 0.
  std::vector<unsigned> group_sizes;
  std::vector<float> group_weights;

  void add(const History& history, float weight) {
    if (history.examples.size() < 2) return;
    double best_us = std::numeric_limits<double>::infinity();
    for (const Example& example : history.examples) {
      best_us = std::min(best_us, example.latency_us.value_or(best_us));
    }
    features.begin_workload(history.workload, history.device);
    const size_t before = relevance.size();
    for (const auto& [candidate, latency_us] : history.examples) {
      if (!candidate.family->predicts_time()) continue;
      features.add(candidate,
                   candidate.family->estimate(history.workload, history.device, candidate.config));
      const double log_ratio = latency_us ? std::log(*latency_us / best_us) : kWorstLogRatio;
      relevance.push_back(std::max(kWorstLogRatio - static_cast<float>(log_ratio), 0.0F));
    }
    if (relevance.size() == before) return;
    group_sizes.push_back(relevance.size() - before);
    group_weights.push_back(weight);
  }
};

/// A Newton step on the logistic loss of ranking random pairs, posed as weighted least squares.
void aim_next_tree(DMatrixHandle matrix, const TrainingSet& set, std::vector<float> scores,
                   std::mt19937& random) {
  constexpr float kLeastCurvature = 1e-6F;
  std::vector<float> pulls(scores.size()), curvatures(scores.size(), kLeastCurvature);
  const float mean_weight =
      std::accumulate(set.group_weights.begin(), set.group_weights.end(), 0.0F) /
      static_cast<float>(set.group_weights.size());
  size_t begin = 0;
  for (size_t group = 0; group < set.group_sizes.size(); ++group) {
    const size_t size = set.group_sizes[group];
    const float weight = set.group_weights[group] / mean_weight / kRivals;
    for (size_t pair = 0; pair < size * kRivals; ++pair) {
      size_t faster = begin + pair % size, slower = begin + random() % size;
      if (set.relevance[faster] == set.relevance[slower]) continue;
      if (set.relevance[faster] < set.relevance[slower]) std::swap(faster, slower);
      const float upset = 1 / (1 + std::exp(scores[faster] - scores[slower]));
      pulls[faster] += weight * upset;
      pulls[slower] -= weight * upset;
      for (const size_t row : {faster, slower}) curvatures[row] += 2 * weight * upset * (1 - upset);
    }
    begin += size;
  }
  for (size_t row = 0; row < scores.size(); ++row) scores[row] += pulls[row] / curvatures[row];
  check_xgboost(XGDMatrixSetFloatInfo(matrix, "label", scores.data(), scores.size()));
  check_xgboost(XGDMatrixSetFloatInfo(matrix, "weight", curvatures.data(), curvatures.size()));
}

/// Ranking gives scores no unit. This is the slope of log time on score within workloads.
float fit_log_time_for_score(const TrainingSet& set, const std::vector<float>& scores) {
  double covariance = 1;  // These two keep a small set near the starting scale.
  double variance = kScoreForLogTime;
  ptrdiff_t begin = 0;
  for (const unsigned size : set.group_sizes) {
    const auto first = scores.begin() + begin;
    const double mean = std::accumulate(first, first + size, 0.0) / size;
    for (ptrdiff_t row = begin; row < begin + size; ++row) {
      covariance += (scores[row] - mean) * set.relevance[row];
      variance += (scores[row] - mean) * (scores[row] - mean);
    }
    begin += size;
  }
  return static_cast<float>(std::max(covariance / variance, 0.01));
}

}  // namespace

int64_t next_training_after(int64_t proposals) {
  return proposals + std::max<int64_t>(proposals / 2, kLeastRows);
}

CostModel::CostModel(std::span<const History> histories, const Device& device) {
  TrainingSet set;
  for (const History& history : histories) {
    const double apart = distance(history.device, device);
    if (std::isfinite(apart))
      set.add(under_todays_knobs(history), static_cast<float>(1 / (1 + apart)));
  }
  if (set.features.rows() < kLeastRows) return;

  const std::shared_ptr<void> matrix = to_matrix(set.features);
  DMatrixHandle data = matrix.get();
  BoosterHandle booster = nullptr;
  check_xgboost(XGBoosterCreate(&data, 1, &booster));
  booster_ = {booster, XGBoosterFree};
  for (const auto& [name, value] : kParameters) {
    check_xgboost(XGBoosterSetParam(booster, name, value));
  }
  std::mt19937 random(0);
  for (int round = 0; round < kRounds; ++round) {
    aim_next_tree(data, set, scores_of(booster, data), random);
    check_xgboost(XGBoosterUpdateOneIter(booster, round, data));
  }
  log_time_for_score_ = fit_log_time_for_score(set, scores_of(booster, data));
}

std::vector<float> CostModel::predict(const SearchSpace& space) const {
  std::vector<float> predictions;
  for (Point first = 0; first < space.size(); first += kPredictedAtOnce) {
    FeatureTable table;
    table.begin_workload(space.workload(), space.device());
    for (Point point = first; point < std::min(first + kPredictedAtOnce, space.size()); ++point) {
      table.add(space.candidate(point), space.estimate(point));
    }
    if (!booster_) {
      predictions.insert(predictions.end(), table.analytic().begin(), table.analytic().end());
      continue;
    }
    for (const float score : scores_of(booster_.get(), to_matrix(table).get())) {
      predictions.push_back(-log_time_for_score_ * score);
    }
  }
  return predictions;
}

}  // namespace hone::tuner
