// One node as its padding rule sees it. A rule says where the live elements of the node's results
// lie, and adds what makes those right. Whatever it cannot show throws Unproven.
#pragma once

#include "graph/sizes/padding_writer.h"

namespace hone::sizes {

/// The model can run only where `excess` is 0.
struct Requirement {
  Size excess;
  std::string node;
};

/// What is known of one of the model's tensors.
struct Facts {
  Operand operand;
  /// Its elements, if it is computed from sizes and some vary. The graph folds it to their tops.
  std::vector<Size> values;
  /// Whether it may differ from what the model gives at the top of the box.
  bool is_rewritten = false;

  bool follows_sizes() const { return operand.is_padded() || !values.empty(); }
};

/// The state of one bucket's pass.
struct Padder {
  const Graph& model;
  const ShapedGraph& shaped;  ///< At the top of the box.
  PaddingWriter& write;
  std::vector<Facts> facts;  ///< By TensorId.
  std::vector<Requirement> requirements;

  /// With its true values in each pass.
  Operand data(TensorId id);
};

class Site {
 public:
  Site(Padder& pass, const Node& called);

  const Node& node;
  PaddingWriter& write;
  Padder& padder;

  bool has(size_t slot) const { return node.input(slot) != kAbsent; }
  const TensorInfo& info(size_t slot) const { return padder.shaped.info(node.input(slot)); }
  /// Of an output.
  Integers tops(size_t output = 0) const;
  size_t axis(int64_t fallback, size_t rank) const;

  /// The node reads what this holds when the rule ends. A padded input that no rule takes, by this
  /// or by `sizes`, leaves the node unproven.
  Operand& operand(size_t slot);
  /// An input that decides shapes. The node reads its values at the top of the box.
  std::vector<Size> sizes(size_t slot);
  /// From the input or else the attribute. Empty for neither.
  std::vector<Size> sizes(std::string_view attribute, size_t slot);
  /// The same, where they must not vary.
  Integers constants(std::string_view attribute, size_t slot);

  /// Sizes at which they differ are refused in a pass, as the model cannot run there.
  void require_equal(const Size& left, const Size& right);
  /// The one axis that these axes of operands are, after it has made them lie alike.
  Axis unify(const std::vector<std::pair<Operand*, size_t>>& places, bool broadcasts);
  /// The same for all axes, lined up from the last but for `ignored` last ones.
  Axes broadcast(const std::vector<Operand*>& operands, size_t ignored = 0);
  void require_full(const Axis& axis) const;

  /// The node stays, and this output has these axes.
  void keep(Axes axes, size_t output = 0);
  /// The node goes.
  void replace(const Operand& result);
  /// Writes the node, and gives the outputs' facts to the padder.
  void finish(const std::vector<bool>& needed);

 private:
  void describe(TensorId id, Axes axes, bool is_rewritten);

  std::map<size_t, Operand> operands_;
  std::set<size_t> shaping_;
  std::map<size_t, Axes> results_;
  TensorId replacement_ = kAbsent;
  int64_t requests_before_;
};

Axes full_axes(const Integers& extents);

}  // namespace hone::sizes
