// A persistent, warp-specialised implicit GEMM for sm_90a: TMA loads, wgmma multiplies. With two
// TEAMS of consumers, one stores its tile while the other multiplies the next.
HONE_INLINE void consume(const Operands& operands, const char* packed, char* shared, int warp,
                         const TensorMap& output_map HONE_MORE_BUFFERS) {
  const int team = TEAMS == 1 ? 0 : warp / TEAM_WARPS, warpgroup = warp / 4;
  const ChannelTable<TILE_N> table{
      reinterpret_cast<float*>(shared + TABLES_OFFSET + warpgroup * ChannelTable<TILE_N>::BYTES)};
  const StagedWriter staged(shared, warp, output_map);
  // Without the shuffle, ptxas reads a slow special register at every step to find the address.
  Multiplier multiplier(__shfl_sync(~0u, shared_address(shared), 0), warp);
  if (team == 1) multiplier.skip_tile();

  for (int turn = team; Tile::exists(turn); turn += TEAMS) {
    const Tile tile(turn);
    const TileOutput out{operands, tile, table, packed, shared + SLOTS_OFFSET};
    const bool first = turn < TEAMS;
    const bool new_channels = table.COLUMNS > 0 && (first || !SAME_CHANNELS);

    // Load what the epilogue needs.
    if (new_channels) {
      if (!first) sync_named(TABLE_BARRIER + warpgroup, 128);
      table.fetch<128>(operands, tile.group, tile.first_channel, threadIdx.x % 128);
    }
    if (first) wait_for_predecessor();
    if constexpr (SLOTS > 0 && HAS_RESIDUAL) staged.fetch_residual(out);
    commit_copies();

    // Multiply. Teams take turns: one that ran ahead would mistake an old lap for its own.
    Sums sums;
    if (TEAMS > 1 && turn > 0) sync_named(TURN_BARRIER + team, 64 * TEAM_WARPS);
    multiplier.multiply(tile, sums, [&] {
      if (TEAMS > 1 && Tile::exists(turn + 1)) signal(TURN_BARRIER + 1 - team, 64 * TEAM_WARPS);
    });
    if constexpr (TEAMS > 1) multiplier.skip_tile();

    // Reduce and store.
    if constexpr (SPLIT > 1) send_sums(shared_address(shared), warp, sums);
    wait_for_copies<0>();
    new_channels ? sync_named(TABLE_BARRIER + warpgroup, 128) : __syncwarp();
    if constexpr (SPLIT > 1) {
      write_owned_sums(out, warp, shared);
    } else if constexpr (SLOTS > 0) {
      staged.write(out, sums);
    } else {
      write_directly(out, warp % TEAM_WARPS, sums);
    }
#if POOLS
    sync_named(TURN_BARRIER, 32 * TEAM_WARPS);
    PooledTile{tile.group, tile.image(), tile.first_pooled_line(), 0,
               tile.first_channel + int(SPLIT > 1 ? cluster_rank() : 0) * STAGED_CHANNELS}
        .store<32 * TEAM_WARPS>(pooled, out.staged, threadIdx.x);
    if (Tile::exists(turn + 1)) sync_named(TURN_BARRIER, 32 * TEAM_WARPS);
#endif
  }
  staged.wait_for_slots<0>();  // Shared memory must outlive TMA's reads of it.
}

extern "C" __global__ void __launch_bounds__(THREADS, OCCUPANCY)
    HONE_KERNEL(HONE_PARAMETERS, const __grid_constant__ TensorMap input_map,
                const __grid_constant__ TensorMap weights_map,
                const __grid_constant__ TensorMap output_map,
#if HAS_SHORTCUT
                const __grid_constant__ TensorMap shortcut_map,
#endif
                i64 upcoming_first, i64 upcoming_end) {
#if HAS_SHORTCUT
  bias = reinterpret_cast<const float*>(packed);
#else
  const TensorMap& shortcut_map = input_map;
#endif
  extern __shared__ __align__(1024) char shared[];
  const u32 base = shared_address(shared);
  // The shuffle shows ptxas that roles are uniform in a warp; without it, it serialises the wgmmas.
  const int warp = __shfl_sync(~0u, threadIdx.x / 32, 0);
  if (warp == CONSUMER_WARPS && elected()) prefetch_map(input_map), prefetch_map(weights_map);
  if (HAS_SHORTCUT && warp == CONSUMER_WARPS + 1 && elected()) prefetch_map(shortcut_map);
  if (warp == 0 && elected()) {
    InputRing{base}.init(REUSES_INPUTS, TEAM_WARPS);
    WeightRing{base}.init(REUSES_WEIGHTS || MULTICAST > 1, TEAM_WARPS * MULTICAST);
    if constexpr (TMA_STORE) prefetch_map(output_map);
    if constexpr (SPLIT > 1) init_barrier(base + INBOX_BARRIER_OFFSET, 1);
    publish_barriers();
  }
  __syncthreads();
  if constexpr (MULTICAST > 1) sync_cluster();
  if (SPLIT > 1 && warp == 0 && elected()) {
    arrive_expecting(base + INBOX_BARRIER_OFFSET, owned_blocks() * SPLIT * 512);
  }

  if (warp >= CONSUMER_WARPS) {
    if constexpr (CONSUMER_REGISTERS > 0) give_up_registers<PRODUCER_REGISTERS>();
    if (warp == CONSUMER_WARPS && elected()) {
      produce_inputs({base}, input_map, shortcut_map);
      Upcoming{upcoming_first, upcoming_end}
          .prefetch();  // Behind the loads that this kernel waits for.
    }
    if (warp == CONSUMER_WARPS + 1 && elected()) produce_weights({base}, weights_map);
  } else {
    if constexpr (CONSUMER_REGISTERS > 0) claim_registers<CONSUMER_REGISTERS>();
#if POOLS
    consume(Operands(HONE_ARGUMENTS), packed, shared, warp, output_map, pooled);
#else
    consume(Operands(HONE_ARGUMENTS), packed, shared, warp, output_map);
#endif
  }
}
