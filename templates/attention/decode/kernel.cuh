// Attention for few queries. A cluster of SPLIT blocks takes 8 rows, and every warp of it other
// keys. Their partial results meet first in each block and then, by share, in the cluster.
constexpr int TILE_ROWS = least(GROUP * MOST_QUERIES, 8);  // The ROWS make ROW_TILES of those.
constexpr int ROUND_KEYS = SPLIT * WARPS * STEP_KEYS;

// A warp leaves a record for each row: its sums, then its peak and total.
constexpr int STATE_OFFSET = 4 * VALUE_SIZE, RECORD_BYTES = STATE_OFFSET + 16;
constexpr int WARP_BYTES = TILE_ROWS * RECORD_BYTES;
// An item is four columns of a row. The inbox has, from every block, 32 bytes for each owned item.
constexpr int ROW_ITEMS = VALUE_SIZE / 4, ITEMS = TILE_ROWS * ROW_ITEMS;
constexpr int SHARE = ceil_div(ITEMS, SPLIT), SENDER_BYTES = 32 * SHARE;
constexpr int INBOX_OFFSET = WARPS * WARP_BYTES;
static_assert(INBOX_OFFSET + SPLIT * SENDER_BYTES <= BARRIERS_OFFSET);

struct Tile {
  int rank = blockIdx.x % SPLIT, first_row = blockIdx.x / SPLIT % ROW_TILES * 8;
  int kv_head = blockIdx.x / (SPLIT * ROW_TILES) % KV_HEADS;
  int batch = blockIdx.x / (SPLIT * ROW_TILES * KV_HEADS);

  HONE_INLINE bool has(int row) const { return first_row + row < ROWS; }
  HONE_INLINE int head(int row) const { return kv_head * GROUP + u32(first_row + row) % GROUP; }
  HONE_INLINE int query(int row) const { return u32(first_row + row) / GROUP; }
  HONE_INLINE int owned_items() const { return most(0, least(SHARE, ITEMS - rank * SHARE)); }

  HONE_INLINE void store(char* output, u32 item, const Partial<4>& result) const {
    const int row = item / ROW_ITEMS;
    if (!has(row)) return;
    result.store_normalised(output + output_offset_bytes(batch, head(row), query(row)) +
                            item % ROW_ITEMS * 8);
  }
};

HONE_INLINE void leave_records(char* records, const Multiplier& multiplier) {
#pragma unroll
  for (int row = 0; row < 2; ++row) {
    const float total = sum_over<Multiplier::QUADS>(multiplier.totals[row]);
    if (2 * place() + row >= TILE_ROWS) continue;
    char* record = records + (2 * place() + row) * RECORD_BYTES;
    if (quad() == 0) Pack<f32, 2>::of({multiplier.peaks[row], total}).store(record + STATE_OFFSET);
#pragma unroll
    for (int i = 0; i < VALUE_LOADS; ++i) {
      float sums[8];
#pragma unroll
      for (int j = 0; j < 8; ++j) sums[j] = multiplier.sums[i][j / 2][j % 2 * 2 + row];
      if (quad() + 8 * i < VALUE_VECTORS)
        Pack<f32, 8>::of(sums).store(record + 32 * (quad() + 8 * i));
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, 1) HONE_KERNEL(ATTENTION_PARAMETERS) {
  extern __shared__ __align__(16) char shared[];
  const u32 base = shared_address(shared), barrier = base + BARRIERS_OFFSET;
  const int warp = __shfl_sync(~0u, threadIdx.x / 32, 0);
  const Tile tile;
  if constexpr (SPLIT > 1) {
    if (threadIdx.x == 0) {
      init_barrier(barrier, 1);
      arrive_expecting(barrier, SPLIT * 32 * tile.owned_items());
      publish_barriers();
    }
    __syncwarp();
    signal_cluster();
  }
  queries += query_offset_bytes(tile.batch, tile.head(quad()), tile.query(quad()));
  keys += key_offset_bytes(tile.batch, tile.kv_head, 0);
  values += value_offset_bytes(tile.batch, tile.kv_head, 0);
  Multiplier multiplier;
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const int row = 2 * place() + i;
    multiplier.visible[i] = visible_keys(tile.query(row));
    multiplier.mask_rows[i] = mask_row(mask, tile.batch, tile.head(row), tile.query(row));
  }
  wait_for_predecessor(), release_successor();

  // Load and multiply. Even a warp that has no keys makes the first loads: with the meeting and the
  // branch after them, ptxas cannot hold some back until the products have waited for the others.
  int key = (warp * SPLIT + tile.rank) * STEP_KEYS;
  load_vectors<KEY_VECTORS, 4>(multiplier.queries, queries, place(), tile.has(quad()));
  const int last_step_key = (KEYS - 1) / STEP_KEYS * STEP_KEYS;
  multiplier.load_keys(keys, least(key, last_step_key));
  multiplier.load_values(values, least(key, last_step_key));
  __syncwarp();
#pragma unroll 1
  for (; key < KEYS; key += ROUND_KEYS) {
    const bool more = MOST_KEYS > ROUND_KEYS && key + ROUND_KEYS < KEYS;
    Multiplier::Scores scores = {};
    multiplier.score(scores, key);
    if (more) multiplier.load_keys(keys, key + ROUND_KEYS);
    multiplier.weigh(scores);
    multiplier.add_values(scores);
    if (!more) break;
    multiplier.load_values(values, key + ROUND_KEYS);
  }

  // Reduce and store.
  leave_records(shared + warp * WARP_BYTES, multiplier);
  if constexpr (SPLIT > 1) wait_for_cluster();
  __syncthreads();
  for (u32 item = threadIdx.x; item < ITEMS; item += THREADS) {
    const char* record = shared + item / ROW_ITEMS * RECORD_BYTES;
    const auto merged =
        Partial<4>::merge<WARPS>(record + item % ROW_ITEMS * 16, record + STATE_OFFSET, WARP_BYTES);
    if constexpr (SPLIT > 1) {
      const u32 slot = base + INBOX_OFFSET + tile.rank * SENDER_BYTES + item % SHARE * 32;
      send_floats(item / SHARE, slot, barrier, merged.sums);
      send_floats(item / SHARE, slot + 16, barrier, {merged.peak, merged.total, 0, 0});
    } else {
      tile.store(output, item, merged);
    }
  }
  if constexpr (SPLIT > 1) {
    for (int i = threadIdx.x; i < tile.owned_items(); i += THREADS) {
      const char* slot = shared + INBOX_OFFSET + 32 * i;
      wait_for_phase(barrier, 0);
      tile.store(output, tile.rank * SHARE + i,
                 Partial<4>::merge<SPLIT>(slot, slot + 16, SENDER_BYTES));
    }
  }
}
