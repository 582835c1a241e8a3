// A workload is everything that changes a kernel: a cheap, shared handle on an operator's instance.
// A ranged one is the instance at the top of its range, with the least value of each free size.
#pragma once

#include <concepts>
#include <memory>
#include <string>

#include "workload/operator.h"

namespace hone {

class Workload {
 public:
  /// A place for one. It can only be assigned to and compared.
  Workload() = default;
  template <std::derived_from<Operator> Instance>
  Workload(Instance instance)  // NOLINT(google-explicit-constructor): an instance is a workload.
      : Workload(std::make_shared<const Instance>(std::move(instance))) {}
  explicit Workload(std::shared_ptr<const Operator> instance);

  /// Ranges from `least` up to the free sizes of `top`. Throws kBadInput if that is impossible.
  Workload(const Workload& top, std::vector<int64_t> least);

  bool is_ranged() const { return state_ && !state_->least.empty(); }
  /// For each free size; empty unless it is ranged.
  std::span<const int64_t> least_sizes() const;
  /// The exact workload with the greatest sizes, which all that follows is about.
  Workload top() const { return is_ranged() ? Workload(state_->op) : *this; }

  const Operator& op() const;
  /// For the code that may know operators. Null if it is of another kind.
  template <class Kind>
  const Kind* as() const {
    return dynamic_cast<const Kind*>(&op());
  }

  Signature signature() const { return op().signature(); }
  Precision precision() const { return op().arithmetic(); }
  int64_t flops() const { return op().flops(); }

  bool operator==(const Workload& other) const { return to_key(*this) == to_key(other); }
  friend const std::string& to_key(const Workload& workload);

 private:
  struct State {
    std::shared_ptr<const Operator> op;
    std::string key;
    std::vector<int64_t> least;
  };
  std::shared_ptr<const State> state_;
};

/// Ranged keys sort apart from the others, so that an index finds them all.
inline constexpr std::string_view kKeyPrefix = "1:", kRangedKeyPrefix = "2:";

std::string to_text(const Workload& workload);
/// What is stored: a prefix, and the text with every default left out.
const std::string& to_key(const Workload& workload);

}  // namespace hone
