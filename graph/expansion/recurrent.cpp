// LSTM, GRU and RNN, step by step: one product for the whole input, and one or two for each step.
#include <algorithm>
#include <utility>

#include "graph/expansion/cells.h"
#include "graph/expansion/expanders.h"

namespace hone {
namespace {

class RecurrentLayer {
 public:
  explicit RecurrentLayer(Expansion& expansion)
      : e_(expansion),
        node_(e_.node),
        batch_first_(node_.integer("layout", 0) != 0),
        directions_(node_.text("direction") == "bidirectional" ? 2 : 1),
        states_(node_.op == "LSTM" ? 2 : 1) {
    check_shapes();
    e_.rewrite.check_room(Dim(steps_) * directions_ * (node_.op == "RNN" ? 5 : 14));
    sequence_ = batch_first_ ? e_.transpose(e_.input(0), {1, 0, 2}) : e_.input(0);
    if (e_.has(4) && e_.info(4).uniform_value() != steps_) mark_running_steps();
  }

  void expand() {
    const std::string_view usual = node_.op == "LSTM"  ? "Sigmoid,Tanh,Tanh"
                                   : node_.op == "GRU" ? "Sigmoid,Tanh"
                                                       : "Tanh";
    const std::vector<GateActivation> activations = gate_activations(node_, usual, directions_);
    const size_t each = activations.size() / directions_;
    std::vector<TensorIds> outputs(1 + states_);
    for (int64_t direction = 0; direction < directions_; ++direction) {
      Cell cell(e_, direction, std::span(activations).subspan(direction * each, each));
      const TensorIds own = run(cell, direction);
      for (size_t i = 0; i < own.size(); ++i) outputs[i].push_back(own[i]);
    }
    e_.give(0, e_.stack(outputs[0], batch_first_ ? 2 : 1));
    for (size_t i = 1; i < outputs.size(); ++i) e_.give(i, e_.stack(outputs[i], batch_first_));
  }

 private:
  void check_shapes() {
    const Integers x = e_.extents(0), r = e_.extents(2);
    if (x.size() != 3 || r.size() != 3) conflict("its input or its weights do not have 3 axes");
    steps_ = x[batch_first_ ? 1 : 0];
    hidden_ = node_.integer("hidden_size", r.back());
    if (steps_ == 0 || hidden_ != r.back()) conflict("it has no steps, or a wrong hidden_size");
    const int64_t batch = x[batch_first_ ? 0 : 1];
    const int64_t gates = hidden_ * (node_.op == "LSTM" ? 4 : node_.op == "GRU" ? 3 : 1);
    const Integers state = batch_first_ ? Integers{batch, directions_, hidden_}
                                        : Integers{directions_, batch, hidden_};
    std::vector<Integers> wanted{x,
                                 {directions_, gates, x[2]},
                                 {directions_, gates, hidden_},
                                 {directions_, 2 * gates},
                                 {batch},
                                 state};
    if (states_ == 2) wanted.insert(wanted.end(), {state, {directions_, 3 * hidden_}});
    for (size_t slot = 1; slot < node_.inputs.size(); ++slot) {
      if (e_.has(slot) && (slot >= wanted.size() || e_.extents(slot) != wanted[slot])) {
        conflict("its input {} does not fit it", slot + 1);
      }
    }
  }

  /// A length that is out of range makes the Gather fault.
  void mark_running_steps() {
    const TensorId zero = e_.constant(0), one = e_.constant(1), beyond = e_.constant(steps_ + 1);
    TensorId lengths = e_.cast(e_.input(4), DataType::kInt64);
    lengths = e_.add("Where", {e_.add("Less", {lengths, zero}), beyond, lengths});
    lengths = e_.add("Gather", {e_.add("Range", {zero, beyond, one}), lengths});
    const TensorId steps = e_.add("Range", {zero, e_.constant(steps_), one});
    running_ = e_.add("Less", {e_.add("Unsqueeze", {steps, e_.list({1, 2})}),
                               e_.add("Unsqueeze", {lengths, e_.list({1})})});
  }

  TensorId initial_state(size_t slot, int64_t direction) {
    if (e_.has(slot)) return e_.pick(e_.input(slot), batch_first_, direction);
    const TensorId batch =
        e_.add("Shape", {sequence_}, {with_integer("start", 1), with_integer("end", 2)});
    const TensorId shape = e_.add("Concat", {batch, e_.list({hidden_})}, {with_integer("axis", 0)});
    return e_.add("Expand", {e_.constant(0, e_.info(0).type), shape});
  }

  /// Gives the hidden values of all the steps, and then the last state.
  TensorIds run(Cell& cell, int64_t direction) {
    const bool backwards = direction == 1 || node_.text("direction") == "reverse";
    const TensorId projections = cell.projected(sequence_), zero = e_.constant(0, e_.info(0).type);
    CellState state;
    for (size_t i = 0; i < states_; ++i) state.push_back(initial_state(5 + i, direction));
    TensorIds results;
    for (int64_t turn = 0; turn < steps_; ++turn) {
      const int64_t step = backwards ? steps_ - 1 - turn : turn;
      const CellState before =
          std::exchange(state, cell.next(state, e_.pick(projections, 0, step)));
      results.push_back(state[0]);
      if (running_ == kAbsent) continue;
      const TensorId runs = e_.pick(running_, 0, step);
      for (size_t i = 0; i < states_; ++i) state[i] = e_.add("Where", {runs, state[i], before[i]});
      results.back() = e_.add("Where", {runs, state[0], zero});
    }
    if (backwards) std::ranges::reverse(results);
    state.insert(state.begin(), e_.stack(results, batch_first_));
    return state;
  }

  Expansion& e_;
  const Node& node_;
  bool batch_first_;
  int64_t directions_;
  size_t states_;
  int64_t steps_ = 0, hidden_ = 0;
  TensorId sequence_ = kAbsent;  ///< [steps, batch, input]
  TensorId running_ = kAbsent;   ///< [steps, batch, 1]: whether each sample has that step.
};

}  // namespace

void expand_recurrent(Expansion& e) {
  std::vector<KnownAttribute> known{
      text_attribute("direction", {"forward", "reverse", "bidirectional"}),
      text_attribute("activations", {}),
      real_attribute("activation_alpha"),
      real_attribute("activation_beta"),
      real_attribute("clip"),
      integer_attribute("hidden_size"),
      integer_attribute("layout", {0, 1})};
  if (e.node.op == "LSTM") known.push_back(integer_attribute("input_forget", {0, 1}));
  if (e.node.op == "GRU") known.push_back(integer_attribute("linear_before_reset"));
  e.check_attributes(known);
  RecurrentLayer(e).expand();
}

}  // namespace hone
