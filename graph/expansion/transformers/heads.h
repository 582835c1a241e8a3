// The nodes that the attention operators have in common.
#pragma once

#include "graph/expansion/expansion.h"

namespace hone {

/// A tensor of [batch][head][token][column].
struct Heads {
  TensorId tensor = kAbsent;
  int64_t count = 1, tokens = 1, columns = 1;
};

/// `whole` over `parts`, which must divide it.
int64_t size_of_part(int64_t whole, int64_t parts);

/// From [batch][token][head and column], which `shape` describes.
Heads split_heads(Expansion& e, TensorId x, const Integers& shape, int64_t count);
TensorId join_heads(Expansion& e, const Heads& heads);
/// An input that has the four axes.
Heads input_heads(Expansion& e, size_t slot);
Heads after_past(Expansion& e, const Heads& past, Heads present);

/// As a scalar.
TensorId token_count(Expansion& e, const Heads& heads);
/// A value for each sample, as int64 and shaped to broadcast over scores.
TensorId for_each_sample(Expansion& e, TensorId values);

/// `cos` and `sin` have `pairs` columns, and broadcast over the heads.
Heads rotated(Expansion& e, Heads x, TensorId cos, TensorId sin, int64_t pairs, bool interleaved);

/// Scores from queries and keys, changed step by step, and then the values that they weigh.
class Scores {
 public:
  /// The scale is the node's own, unless it is left out or `zero_is_default`.
  Scores(Expansion& e, const Heads& query, const Heads& key, DataType type, bool zero_is_default);

  TensorId tensor = kAbsent;

  /// Does nothing for 0.
  void cap(float limit);
  void add(TensorId bias);
  /// Adds `fill` where `visible` is false.
  void hide(TensorId visible, Scalar fill = -HUGE_VALL);
  /// The first query is at position `first`. A negative reach is no limit.
  void keep_window(TensorId first, int64_t reach_back, int64_t reach_ahead);
  /// `comparison` is of a key's position with `bound`.
  TensorId keys_that_are(std::string_view comparison, TensorId bound);

  /// A row that is all minus infinity becomes zeros if `guarded`.
  void normalise(DataType precision, bool guarded);
  Heads weigh(const Heads& value);

 private:
  TensorId repeated(const Heads& heads);

  Expansion& e_;
  Heads query_, key_;
  DataType type_;
};

}  // namespace hone
