// One thread feeds the three rings. A tensor map's axes are column, token, head and batch.
HONE_INLINE void load_queries(QueryRing& ring, const TensorMap& map, const Tile& tile) {
  ring.wait_until_empty();
  arrive_expecting(ring.full(), WARPGROUPS * KEY_PANELS * PACK * GROUP_QUERIES * SPAN);
#pragma unroll
  for (int i = 0; i < WARPGROUPS * KEY_PANELS; ++i) {
    load_box<1>(ring.data() + i * Q_PANEL_BYTES, ring.full(), map, i % KEY_PANELS * PANEL_COLUMNS,
                tile.first_query_of(i / KEY_PANELS), tile.head, tile.batch, 0);
  }
  ring.advance();
}

/// Keys or values. With MULTICAST, each block of a cluster loads its share for all of them.
template <int PANELS, class AnyRing>
HONE_INLINE void load_step(AnyRing& ring, const TensorMap& map, const Tile& tile, int first_column,
                           int step) {
  const int row = MULTICAST > 1 ? cluster_rank() * (TILE_KEYS / MULTICAST) : 0;
  ring.wait_until_empty();
  arrive_expecting(ring.full(), PANELS * KV_PANEL_BYTES);
#pragma unroll
  for (int panel = 0; panel < PANELS; ++panel) {
    load_box<MULTICAST>(ring.data() + panel * KV_PANEL_BYTES + row * SPAN, ring.full(), map,
                        first_column + panel * PANEL_COLUMNS, step * TILE_KEYS + row,
                        u32(tile.head) / GROUP, tile.batch, 0);
  }
  ring.advance();
}

HONE_INLINE void produce(u32 base, const TensorMap& query_map, const TensorMap& key_map,
                         const TensorMap& value_map) {
  QueryRing queries{base};
  KeyRing keys{base};
  ValueRing values{base};
  release_successor(), wait_for_predecessor();  // So that a short one hides the next prologue too.
#pragma unroll 1
  for (int turn = 0; Tile::exists(turn); ++turn) {
    const Tile tile(turn);
    load_queries(queries, query_map, tile);
    // Keys are a step ahead of values, which is the order in which their stages come free.
    load_step<KEY_PANELS>(keys, key_map, tile, 0, tile.last_step);
#pragma unroll 1
    for (int step = tile.last_step; step >= tile.first_step; --step) {
      if (step > tile.first_step) load_step<KEY_PANELS>(keys, key_map, tile, 0, step - 1);
      load_step<VALUE_PANELS>(values, value_map, tile, tile.first_column, step);
    }
  }
  // The block must outlive its partner's arrivals at its barriers.
#pragma unroll 1
  for (int i = 0; MULTICAST > 1 && i < STAGES; ++i) {
    keys.wait_until_empty(), keys.advance();
    values.wait_until_empty(), values.advance();
  }
}
