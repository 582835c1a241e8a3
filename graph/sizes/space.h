// The shapes that a model's inputs may have together, in terms of a few variables.
#pragma once

#include "graph/model/graph.h"
#include "graph/sizes/size.h"

namespace hone::sizes {

struct Variable {
  ExtentRange range;
  bool is_batch = false;
  bool counts_cached = false;  ///< The tokens in the caches, which no input gives.
  int64_t own_batch = 0;       ///< The model's, if that is fixed and this overrides it.
};

/// `fixed` plus the variables.
struct Extent {
  Dim fixed;
  std::vector<size_t> variables;

  Size in(const Box& box) const;
};

/// A decoder's keys or values: an input that is only given more tokens, and is then an output.
struct Past {
  TensorId input = kAbsent, present = kAbsent;
  size_t axis = 0;
};

struct Space {
  std::vector<Variable> variables;
  std::map<TensorId, std::vector<Extent>> inputs;  ///< Those whose shapes are known.
  std::vector<Past> caches;                        ///< The pasts that stay on the device.
  std::vector<std::string> notices;

  Box box() const;
  std::vector<ExtentRange> ranges_of(TensorId input, const Box& box) const;
  std::vector<InputShape> top_shapes(const Graph& graph, const Box& box) const;
  /// Such as "ids=1..32x1..512, mask=1..32x1..512", for the first few inputs.
  std::string text(const Graph& graph, const Box& box) const;
};

/// By TensorId.
std::vector<bool> needed_tensors(const Graph& graph, std::span<const TensorId> outputs);

/// One for each listed shape and batch. `data` settles the extents that are still open, and keeps a
/// past that it names an ordinary input.
std::vector<Space> make_spaces(const Graph& graph, std::span<const TensorId> outputs,
                               const ImportOptions& options, std::span<const InputShape> data);

}  // namespace hone::sizes
