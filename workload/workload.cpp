#include "workload/workload.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "workload/fields.h"

namespace hone {
namespace {

std::string written(const Operator& op, bool for_key, std::span<const int64_t> least = {}) {
  constexpr size_t kAmpleBytes = 192;
  std::string text;
  text.reserve(kAmpleBytes);
  if (for_key) text = least.empty() ? kKeyPrefix : kRangedKeyPrefix;
  text.append(op.name());
  FieldWriter fields(text, for_key);
  if (!least.empty()) {
    const std::vector<FreeSize> sizes = op.free_sizes();
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (least[i] < sizes[i].value) fields.range_from(sizes[i].name, least[i]);
    }
  }
  op.write(fields);
  return text;
}

/// One copy of the constants, and of what is packed from them, serves the whole range.
void check_same_constants(const Signature& top, const Signature& bottom) {
  for (const Parameter& each : top.parameters) {
    if (each.role != ParameterRole::kConstant) continue;
    const Parameter* other = bottom.find(each.buffer);
    if (other == nullptr || *other != each) {
      bad_input("the range would change the shape of the {}, which is constant", each.name);
    }
  }
}

}  // namespace

Workload Operator::resized(std::span<const int64_t> /*values*/) const {
  bad_input("{} has no size that may be a range", name());
}

Workload Operator::in_precision(Precision precision) const {
  bad_input("{} computes in {}, and not in {}", name(), to_text(arithmetic()), to_text(precision));
}

int64_t Operator::least_traffic_bytes() const {
  int64_t bytes = 0;
  for (const Parameter& each : signature().parameters) {
    bytes += each.elements() * element_bytes(each.type);
  }
  return bytes;
}

double Operator::distance(const Operator& other) const {
  if (other.name() != name()) return std::numeric_limits<double>::infinity();
  return octaves_apart(flops(), other.flops()) + (arithmetic() == other.arithmetic() ? 0 : 3);
}

double Operator::octaves_apart(int64_t a, int64_t b) {
  return std::abs(std::log2(static_cast<double>(a) / static_cast<double>(b)));
}

std::string to_text(const Operator& op) { return written(op, false); }

Workload::Workload(std::shared_ptr<const Operator> instance) {
  std::string key = written(*instance, true);
  state_ = std::make_shared<const State>(State{std::move(instance), std::move(key)});
}

Workload::Workload(const Workload& top, std::vector<int64_t> least) : Workload(top.top()) {
  const std::vector<FreeSize> sizes = op().free_sizes();
  if (least.size() != sizes.size()) fail(ErrorKind::kFailed, "a range needs each size's least");
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (least[i] < 1 || least[i] > sizes[i].value) {
      bad_input("{}={}..{} must go up, from 1 or more", sizes[i].name, least[i], sizes[i].value);
    }
  }
  if (std::ranges::equal(least, sizes, {}, {}, &FreeSize::value)) return;
  check_same_constants(signature(), op().resized(least).signature());
  std::string key = written(op(), true, least);
  state_ = std::make_shared<const State>(State{state_->op, std::move(key), std::move(least)});
}

std::span<const int64_t> Workload::least_sizes() const {
  return state_ ? state_->least : std::span<const int64_t>();
}

std::string to_text(const Workload& workload) {
  return written(workload.op(), false, workload.least_sizes());
}

const Operator& Workload::op() const {
  if (!state_) fail(ErrorKind::kFailed, "a workload was used before it was set");
  return *state_->op;
}

const std::string& to_key(const Workload& workload) {
  static const std::string kNone;
  return workload.state_ ? workload.state_->key : kNone;
}

}  // namespace hone
