#include "engine/compiler/passes/arena.h"

#include <algorithm>

#include "common/arithmetic.h"

namespace hone::engine {
namespace {

struct Lifetime {
  std::vector<StorageId> storages;  ///< Each overwrites the one before.
  size_t first = 0, last = 0;       ///< Steps.
  int64_t bytes = 0, offset = 0;
};
using Lifetimes = std::map<StorageId, Lifetime>;

Lifetimes scratch_lifetimes(const Plan& plan) {
  Lifetimes lifetimes;
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    for (const StorageId id : plan.steps[step].storages) {
      const Storage& storage = plan.storages[id];
      if (storage.kind != StorageKind::kScratch) continue;
      const Lifetime fresh{{id}, step, step, round_up(storage.bytes(), 256)};
      lifetimes.try_emplace(id, fresh).first->second.last = step;
    }
  }
  return lifetimes;
}

/// Hands the life of the step's residual on to its output, if each is the whole of its storage.
void overwrite_residual(const Plan& plan, size_t step, Lifetimes& lifetimes) {
  const LayerCall& call = plan.steps[step].call;
  const auto whole_of = [&](const Parameter& parameter) {
    const StorageId id = call.arguments.at(parameter.buffer).storage;
    const bool is_whole = plan.storages[id].bytes() == parameter.bytes() &&
                          std::ranges::count(plan.steps[step].storages, id) == 1;
    return is_whole ? lifetimes.find(id) : lifetimes.end();
  };
  const Signature signature = call.layer->workload.signature();
  for (const Parameter& input : signature.parameters) {
    if (!input.may_alias || input.strides != signature.find(*input.may_alias)->strides) continue;
    const auto before = whole_of(input), after = whole_of(*signature.find(*input.may_alias));
    if (before == lifetimes.end() || after == lifetimes.end()) continue;
    Lifetime& output = after->second;
    if (before->second.last != step || output.first != step) continue;
    output.first = before->second.first;
    output.storages.insert(output.storages.begin(), before->second.storages.begin(),
                           before->second.storages.end());
    lifetimes.erase(before);
  }
}

}  // namespace

Arena plan_arena(const Plan& plan, const MayRunInPlace& may_run_in_place) {
  Lifetimes lifetimes = scratch_lifetimes(plan);
  for (size_t step = 0; may_run_in_place && step < plan.steps.size(); ++step) {
    const Layer* layer = plan.steps[step].call.layer;
    if (layer != nullptr && may_run_in_place(layer->workload))
      overwrite_residual(plan, step, lifetimes);
  }
  std::vector<Lifetime> waiting, placed;  // The second is by offset.
  for (auto& [id, lifetime] : lifetimes) waiting.push_back(std::move(lifetime));
  std::ranges::stable_sort(waiting, {},
                           [](const Lifetime& each) { return std::pair(-each.bytes, each.first); });
  Arena arena;
  // The largest goes first, and each takes the lowest gap that is free for its whole life.
  for (Lifetime next : waiting) {
    for (const Lifetime& other : placed) {
      if (other.last < next.first || next.last < other.first) continue;
      if (next.offset + next.bytes <= other.offset) break;
      next.offset = std::max(next.offset, other.offset + other.bytes);
    }
    placed.insert(std::ranges::upper_bound(placed, next.offset, {}, &Lifetime::offset), next);
    for (const StorageId id : next.storages) arena.offsets[id] = next.offset;
    arena.bytes = std::max(arena.bytes, next.offset + next.bytes);
  }
  return arena;
}

}  // namespace hone::engine
