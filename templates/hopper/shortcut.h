// A shortcut's channels follow the layer's own in each sum. Its input has a tensor map of its own,
// and both layers' weights are packed as one matrix.
#pragma once

#include "templates/support/family.h"

namespace hone {

/// Hopper's family takes a FusedConv and a ShortcutConv too.
struct HopperFamilies : FusedFamilies {
  static Objection why_not_for(const Workload& workload);
};

/// Of `row_bytes` of channels each, for one tap. A shortcut begins a new one.
int64_t chunks_of(const Problem& problem, int64_t row_bytes);

/// Adds the kernel that packs the joint weights and bias, and gives the weights. The bias lies at
/// the start of the packed buffer, so this must be the first to reserve any of that.
Operand pack_with_shortcut(Program& program, const Problem& problem, int64_t row_bytes);

/// Adds what hopper/producers.cuh needs to know, which is little if there is no shortcut.
void add_shortcut(const Problem& problem, KernelSpec& spec);

}  // namespace hone
