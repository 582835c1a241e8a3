// The linear algebra behind a search that has only its own trials to learn from.
#pragma once

#include <span>
#include <vector>

namespace hone::tuner {

using FeatureRow = std::vector<float>;

/// Two rows covary by exp(-sum of each weight times their difference in its feature).
struct Relevance {
  std::vector<float> weights;
  float noise = 0.01F;  ///< The variance of one value.
};

/// The relevance under which the values are likeliest, given that few features matter much. The
/// features run from 0 to 1, and the values have mean 0 and variance 1. It starts from `earlier`
/// if that has as many features.
Relevance fit_relevance(std::span<const FeatureRow> rows, std::span<const float> values,
                        const Relevance& earlier);

/// A sum of one function of each feature, each straight between the rows that it was fitted to.
class AdditiveFit {
 public:
  AdditiveFit(std::vector<FeatureRow> rows, std::span<const float> values);
  float operator()(const FeatureRow& row) const;

 private:
  std::vector<FeatureRow> rows_;
  std::vector<float> shares_;
  float mean_ = 0;
};

}  // namespace hone::tuner
