// Attention with mma.sync. A step's values are loaded while its keys are multiplied, and the next
// keys while the values are.
HONE_INLINE void write_rows(char* output, const RowPlaces& places, int first_column, Rows& rows,
                            const Sums& sums) {
  rows.gather_totals();
  const int column = first_column + 2 * place();
#pragma unroll
  for (int row = 0; row < 2; ++row) {
    if (places.query(row) >= QUERIES) continue;
    const float factor = normaliser(rows.totals[row]);
    char* to = output + output_offset_bytes(places.batch, places.head(row), places.query(row));
#pragma unroll
    for (int i = 2 * row; i < SUM_COLUMNS / 2; i += 4) {
      if (SLICES * SUM_COLUMNS > VALUE_SIZE && column + column_of(i) >= VALUE_SIZE) continue;
      Pack<Input, 2>::of({sums[i] * factor, sums[i + 1] * factor})
          .store(to + (column + column_of(i)) * ELEMENT_BYTES);
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, 1) HONE_KERNEL(ATTENTION_PARAMETERS) {
  extern __shared__ __align__(16) char shared[];
  const QueryStage query_stage{shared};
  const KeyStage key_stage{shared};
  const ValueStage value_stage{shared};
  const Tile tile;
  keys += key_offset_bytes(tile.batch, tile.kv_head, 0);
  values += value_offset_bytes(tile.batch, tile.kv_head, 0) + tile.first_column * ELEMENT_BYTES;
  const auto keys_in = [](int step) {
    return KEYS_FACTOR % TILE_KEYS == 0 ? TILE_KEYS : KEYS - step * TILE_KEYS;
  };
  const auto load_keys = [&](int step) {
    const char* first = keys + key_offset_bytes(0, 0, step * TILE_KEYS);
    key_stage.fill(keys_in(step), HEAD_SIZE * ELEMENT_BYTES,
                   [&](int line) { return first + key_offset_bytes(0, 0, line); });
  };
  const auto load_values = [&](int step) {
    const char* first = values + value_offset_bytes(0, 0, step * TILE_KEYS);
    value_stage.fill(keys_in(step), (VALUE_SIZE - tile.first_column) * ELEMENT_BYTES,
                     [&](int line) { return first + value_offset_bytes(0, 0, line); });
  };
  Mask masks[WARP_TILES];
#pragma unroll
  for (int t = 0; t < WARP_TILES; ++t) masks[t] = Mask(mask, RowPlaces(tile, t));
  wait_for_predecessor(), release_successor();

  // Load.
  query_stage.fill(ROWS - tile.first_row, HEAD_SIZE * ELEMENT_BYTES, [&](int line) {
    const u32 row = tile.first_row + line;
    return queries +
           query_offset_bytes(tile.batch, tile.kv_head * GROUP + row % GROUP, row / GROUP);
  });
  load_keys(tile.last_step());

  // Multiply.
  Rows rows[WARP_TILES];
  Sums sums[WARP_TILES] = {};
#pragma unroll 1
  for (int step = tile.last_step(); step >= 0; --step) {
#pragma unroll
    for (int t = 0; t < WARP_TILES; ++t) masks[t].fetch(step);
    wait_for_copies<0>(), __syncthreads();
    load_values(step);
    Scores scores[WARP_TILES] = {};
    add_scores(scores, query_stage, key_stage);
    wait_for_copies<0>(), __syncthreads();
    if (step > 0) load_keys(step - 1);
#pragma unroll
    for (int t = 0; t < WARP_TILES; ++t) {
      rows[t].weigh(scores[t], masks[t].apply<true>(scores[t], step));
      rows[t].rescale(sums[t]);
    }
    add_values(sums, scores, value_stage);
  }

  // Reduce and store.
#pragma unroll
  for (int t = 0; t < WARP_TILES; ++t) {
    write_rows(output, RowPlaces(tile, t), tile.first_column, rows[t], sums[t]);
  }
}
