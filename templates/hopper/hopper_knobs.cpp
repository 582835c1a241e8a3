// The values that the Hopper family's knobs take for a problem.
#include <algorithm>
#include <bit>

#include "common/arithmetic.h"
#include "templates/hopper/hopper_plan.h"

namespace hone {
namespace {

/// The powers of two, and each width that is the least to cover `channels` in so many tiles.
std::vector<int64_t> widths_for(int64_t channels) {
  std::vector<int64_t> widths;
  for (int64_t width = 16; width <= std::min<int64_t>(256, round_up(channels, 32)); width += 16) {
    if (std::has_single_bit(static_cast<uint64_t>(width)) ||
        ceil_div(channels, width) < ceil_div(channels, width - 16) || width >= channels) {
      widths.push_back(width);
    }
  }
  return widths;
}

/// A swapped tile's height can be any multiple of 8. For each usual width, these are the lowest
/// tiles that take one round of the device, and two.
std::vector<std::pair<int64_t, int64_t>> filling_tiles(const Problem& problem,
                                                       const Device& device) {
  std::vector<std::pair<int64_t, int64_t>> tiles;
  for (const int64_t width : {64, 128, 192, 256}) {
    for (const int64_t rounds : {1, 2}) {
      const int64_t across = problem.groups * ceil_div(problem.k, width);
      const int64_t down = rounds * device.multiprocessors / across;
      if (down == 0 || width >= problem.k + 64) continue;
      const int64_t height = round_up(ceil_div(problem.rows(), down), problem.integer() ? 16 : 8);
      if (height >= 40 && height <= 256) tiles.emplace_back(height, width);
    }
  }
  return tiles;
}

void add_size(std::vector<int64_t>& sizes, int64_t size) {
  const auto place = std::ranges::lower_bound(sizes, size);
  if (place == sizes.end() || *place != size) sizes.insert(place, size);
}

std::vector<int64_t> bundles_for(const Problem& problem, int64_t chunks) {
  const int64_t taps = problem.r * problem.s;
  std::vector<int64_t> bundles{1};
  for (int64_t slabs = 2; slabs <= (taps == 1 ? 4 : 9); ++slabs) {
    if (taps == 1 ? chunks % slabs == 0 : slabs == problem.s || slabs == taps) {
      bundles.push_back(slabs);
    }
  }
  return bundles;
}

}  // namespace

std::vector<Knob> HopperPlan::knobs(const Problem& problem, const Device& device) {
  const bool can_halo = problem.r * problem.s > 1 && problem.stride == std::array<int64_t, 2>{1, 1};
  const bool few_outputs = problem.outputs() < int64_t{device.multiprocessors} * 16384;
  const int64_t chunks = chunks_of(problem, row_bytes_for(problem));
  const int64_t steps = problem.r * problem.s * chunks;
  const int64_t rows = std::max<int64_t>(64, problem.rows() * (can_halo ? 3 : 2) / 2);

  const bool swappable =
      !problem.strict() && !transposes_weights(problem) && !problem.edges.pooling;
  bool can_swap = swappable && has_few_rows(problem);
  std::vector<int64_t> heights =
      can_swap ? sizes_up_to({8, 16, 32, 56, 64, 96, 128, 176, 192, 256}, rows)
               : sizes_up_to({64, 128, 192, 256}, rows);
  std::vector<int64_t> widths = widths_for(std::max<int64_t>(problem.k, can_swap ? 64 : 0));
  // Filling the device makes up for a swapped tile's slower stores only where the sums are long.
  if (swappable && steps >= 4) {
    for (const auto& [height, width] : filling_tiles(problem, device)) {
      add_size(heights, height);
      add_size(widths, width);
      can_swap = true;
    }
  }

  const auto flag = [](bool wanted) { return sizes_up_to({0, 1}, wanted ? 1 : 0); };
  return {
      {"tile_m", heights},
      {"tile_n", widths},
      {"warpgroups", {1, 2, 3}},
      {"teams", sizes_up_to({1, 2}, problem.outputs() / (int64_t{device.multiprocessors} * 2048))},
      {"split", sizes_up_to({1, 2, 3, 4, 6, 8}, few_outputs ? steps / 2 : 1)},
      {"multicast", sizes_up_to({1, 2}, few_outputs || transposes_weights(problem) ? 1 : 2)},
      {"occupancy", {1, 2, 3}},
      {"store", {kDirect, kStagedVectors, kStagedTma}},
      {"bundle", bundles_for(problem, chunks)},
      {"swap", flag(can_swap)},
      {"halo", flag(can_halo)}};
}

}  // namespace hone
