#include "engine/compiler/assembly/spreading.h"

#include <map>
#include <numeric>

#include "templates/support/cost.h"

namespace hone::engine {
namespace {

/// The driver counts a block's shared memory in these.
constexpr int64_t kUnitBytes = 128;

struct Footprint {
  int64_t blocks = 0, shared_bytes = 0, cluster_blocks = 1;
};

Footprint footprint_of(const v1::Kernel& kernel) {
  const auto product = [](const auto& extents) {
    return std::accumulate(extents.begin(), extents.end(), int64_t{1}, std::multiplies());
  };
  return {product(kernel.grid()), kernel.shared_bytes() + kReservedSharedBytes,
          product(kernel.cluster())};
}

/// Null for a vendor's call and for a generic kernel, which leaves room for any other.
const v1::Recipe* recipe_of(const v1::Executable& description, const v1::Executable::Step& step) {
  if (!step.has_layer() || step.packs()) return nullptr;
  const v1::Recipe& recipe = description.layers(step.layer()).recipe();
  return recipe.launch().empty() ? nullptr : &recipe;
}

bool piles_up(Footprint own, Footprint before, const Device& device) {
  const int64_t room_bytes = device.shared_bytes_per_multiprocessor;
  const double usable = usable_multiprocessors(device, static_cast<double>(own.cluster_blocks));
  if (static_cast<double>(own.blocks) > usable || 2 * own.shared_bytes > room_bytes) return false;
  if (own.shared_bytes + before.shared_bytes <= room_bytes) return false;
  // Where only some hold two blocks, that costs less than to fetch their weights late.
  return own.blocks >= 2 * (device.multiprocessors - before.blocks);
}

class LoneCopies {
 public:
  LoneCopies(v1::Executable& description, const Device& device)
      : description_(description),
        shared_bytes_(device.shared_bytes_per_multiprocessor / 2 - kReservedSharedBytes +
                      kUnitBytes) {}

  int of(int layer) {
    const int index = description_.layers_size();
    if (const auto [known, added] = copies_.try_emplace(layer, index); !added) return known->second;
    v1::Executable::Layer copy = description_.layers(layer);
    copy.mutable_recipe()->mutable_launch(0)->set_shared_bytes(shared_bytes_);
    // A binary is loaded for one amount of shared memory.
    const int code = layer - copy.code_distance();
    copy.set_code_distance(index - codes_.try_emplace(code, index).first->second);
    copy.mutable_recipe()->set_binary(
        copy.code_distance() == 0 ? description_.layers(code).recipe().binary() : "");
    *description_.add_layers() = std::move(copy);
    return index;
  }

 private:
  v1::Executable& description_;
  int64_t shared_bytes_;
  std::map<int, int> copies_, codes_;
};

}  // namespace

void spread_blocks(v1::Executable& description, const Device& device) {
  if (device.kind != DeviceKind::kCuda || device.compute_capability < 90) return;
  LoneCopies copies(description, device);
  for (v1::Executable::Program& program : *description.mutable_programs()) {
    Footprint before;
    for (v1::Executable::Step& step : *program.mutable_steps()) {
      const v1::Recipe* recipe = recipe_of(description, step);
      if (recipe != nullptr && recipe->launch(0).dependent_launch() &&
          piles_up(footprint_of(recipe->launch(0)), before, device)) {
        step.set_layer(copies.of(step.layer()));
        recipe = recipe_of(description, step);
      }
      before = recipe != nullptr ? footprint_of(*recipe->launch().rbegin()) : Footprint();
    }
  }
}

}  // namespace hone::engine
