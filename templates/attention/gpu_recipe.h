// What attention's GPU families share on the host.
#pragma once

#include "templates/attention/family.h"

namespace hone {

inline constexpr auto kGpuAttentionFiles =
    std::to_array<std::string_view>({"attention/problem.cuh", "attention/softmax.cuh",
                                     "attention/constants.cpp", "attention/gpu_recipe.cpp"});

/// Objects unless every row of queries, keys, values and the output is whole vectors of 16 bytes.
Objection needs_whole_vectors(const Attention& op);

/// For a thread, if so many blocks are to share a multiprocessor.
int64_t register_limit(int64_t threads, int64_t occupancy);
/// As check_launch, for so many blocks on a multiprocessor.
Objection check_occupancy(const Device& device, int64_t blocks, int64_t threads,
                          int64_t shared_bytes, int64_t registers, int64_t occupancy);

/// Whether a warp whose rows are of several heads, or of one, needs just one row of the mask.
bool shares_mask_row(const Attention& op, bool mixes_heads);

/// The spec's files follow attention/problem.cuh and attention/softmax.cuh.
Recipe gpu_attention_recipe(const AttentionSizes& at, const Device& device, const KernelSpec& spec);

}  // namespace hone
