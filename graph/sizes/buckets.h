// Covers all the shapes that a model's inputs may have with static graphs.
#pragma once

#include <any>

#include "graph/sizes/pad.h"

namespace hone::sizes {

struct BucketOptions {
  std::vector<TensorId> outputs;
  bool drops_presents = true;    ///< Whether those of caches are left out of the outputs.
  std::vector<InputShape> data;  ///< As make_spaces takes it.
  bool coarse = false;           ///< A few dozen at most, where each is slow to compile.
};

struct Buckets {
  std::vector<std::any> results;  ///< With the greatest sizes of the last listed shape last.
  std::vector<std::string> notices;
  /// For messages: the shapes that each input may have, such as "1..32x1..512".
  std::map<std::string, std::vector<std::string>> input_shapes;
};

/// `use` gets each bucket, on any thread, and may be given some that go unused. Throws kBadInput,
/// with the node and the cause, if there would be too many.
Buckets make_buckets(Graph model, const ImportOptions& sizes, BucketOptions options,
                     const std::function<std::any(std::unique_ptr<Bucket>)>& use);

}  // namespace hone::sizes
