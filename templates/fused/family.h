// What the families for two layers in one kernel share. A plan is as in support/family.h, but takes
// a LayerPair for a Problem.
#pragma once

#include "ops/fused/two_layers.h"
#include "templates/support/family.h"

namespace hone {

inline constexpr auto kPairFiles =
    std::to_array<std::string_view>({"fused/family.cpp", "fused/first_layer.cuh"});

template <class Op>
struct LayerPair {
  const Op& op;
  Problem second;  ///< The kernel's constants, operands and epilogue are this layer's.
};

/// Gives the kernel the first layer's buffers, and its epilogue in the namespace `first`.
void add_first_layer(const TwoLayers& op, KernelSpec& spec);

template <class Op>
struct PairFamilies : LinearFamilies {
  static Objection why_not_for(const Workload& workload) {
    if (workload.as<Op>() == nullptr) return "it is for one kind of fusion";
    return std::nullopt;
  }
  static LayerPair<Op> subject(const Workload& workload) {
    const Op& op = *workload.as<Op>();
    return {op, lower_layer_of(workload, op.second)};
  }
};

}  // namespace hone
