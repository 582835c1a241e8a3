// From a plan of Hopper's attention to its kernel's parameters and tensor maps.
#include <fmt/format.h>

#include "templates/attention/hopper/plan.h"
#include "templates/hopper/operands.h"

namespace hone {

std::vector<SizedMap> HopperAttentionPlan::tensor_maps(const AttentionSizes& at) const {
  const auto map = [&](Buffer buffer, int64_t columns, const std::array<SizeFormula, 3>& strides) {
    const auto& [batch, head, token] = strides;
    const bool by_query = buffer == Attention::kQuery || buffer == Attention::kOutput;
    return tensor_map({.buffer = buffer, .type = op_.element_type()}, false, columns, span_,
                      {{by_query ? at.queries : at.keys, 2 * token,
                        by_query ? 64 / pack_ : tile_keys_ / multicast_},
                       {by_query ? op_.heads : op_.kv_heads, 2 * head, by_query ? pack_ : 1},
                       {at.batch, 2 * batch, 1},
                       {1, 0, 1}});
  };
  return {map(Attention::kQuery, op_.head_size, at.query_strides),
          map(Attention::kKey, op_.head_size, at.key_strides),
          map(Attention::kValue, op_.value_size, at.value_strides),
          map(Attention::kOutput, op_.value_size, at.output_strides)};
}

Recipe HopperAttentionPlan::recipe(const AttentionSizes& at) const {
  // Without a causal mask, partners take neighbouring tiles of queries, so the last may be empty.
  const int64_t partners = op_.causal ? 1 : multicast_;
  const SizeFormula tiles_down = ceil_div(at.queries, tile_queries() * partners) * partners;
  const SizeFormula sequences = at.batch * (slices_ * (op_.heads / pack_));
  const SizeFormula tiles = sequences * tiles_down;
  KernelSpec spec{.name = kName,
                  .files = {kKernelFiles.begin(), kKernelFiles.end()},
                  .parameters = {{"QUERY_TILES", tiles_down},
                                 {"SEQUENCES", sequences},
                                 {"TILES", tiles},
                                 {"PERSISTENT", persistent_},
                                 {"WARPGROUPS", warpgroups_},
                                 {"TILE_KEYS", tile_keys_},
                                 {"STAGES", stages_},
                                 {"Q_STAGES", q_stages_},
                                 {"OCCUPANCY", occupancy_},
                                 {"SPLIT", split_},
                                 {"MULTICAST", multicast_},
                                 {"PACK", pack_},
                                 {"SLICES", slices_},
                                 {"SUM_COLUMNS", sum_columns_},
                                 {"SPAN", span_},
                                 {"ROW_BYTES", span_},
                                 {"SWAP", false},
                                 {"OVERLAP", overlap_},
                                 {"TURNS", turns_},
                                 {"LAZY", lazy_},
                                 {"HAS_PRODUCER", has_producer_},
                                 {"CONSUMER_REGISTERS", consumer_registers_},
                                 {"PRODUCER_REGISTERS", producer_registers_},
                                 {"BARRIERS_OFFSET", barriers_offset()}},
                  .macros = {{"WGMMA_OPTIONS", "\", 1, 1, 0, 0\""}},
                  .blocks = least_of(tiles * split_, blocks()),
                  .threads = threads_,
                  .shared_bytes = shared_bytes(),
                  .cluster = split_ * multicast_,
                  .tensor_maps = tensor_maps(at)};
  for (const auto& [prefix, width] : {std::pair{"WGMMA", tile_keys_}, {"VALUES", sum_columns_}}) {
    add_wgmma_macros(spec.macros, prefix, width, op_.element_type(), op_.element_type());
  }
  Recipe recipe = gpu_attention_recipe(at, device_, spec);
  recipe.least_driver = 12000;
  return recipe;
}

}  // namespace hone
