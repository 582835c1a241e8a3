#include "engine/compiler/assembly/prefetches.h"

#include <algorithm>

#include "ops/linear/linear.h"
#include "templates/support/program.h"
#include "workload/wire.h"

namespace hone::engine {
namespace {

using SavedRegion = v1::Executable::Region;
using SavedStep = v1::Executable::Step;

/// No built-in operator has these. Each is bound to 16 bytes, at the start of the weights and their
/// end.
constexpr Buffer kUpcomingFirst{kMaxBuffers - 2}, kUpcomingEnd{kMaxBuffers - 1};
constexpr int64_t kMarkBytes = 16;
/// The next layer's would come too late: it starts, and asks for them itself, as this one does.
constexpr size_t kLayersAhead = 2;

/// Gives whether its kernel takes the hint. If so, the hint becomes two of its buffers.
bool open_to_hints(v1::Executable::Layer& layer) {
  Recipe recipe = from_proto(layer.recipe());
  if (recipe.launch.empty() || !takes_prefetch_hint(recipe.launch.back())) return false;
  Signature signature = from_proto(layer.signature());
  auto argument = recipe.launch.back().arguments.end() - 2;
  for (const Buffer buffer : {kUpcomingFirst, kUpcomingEnd}) {
    *argument++ = buffer;
    signature.parameters.push_back(
        Parameter::of_bytes(buffer, "upcoming weights", ParameterRole::kConstant, kMarkBytes));
  }
  *layer.mutable_recipe() = to_proto(recipe);
  *layer.mutable_signature() = to_proto(signature);
  return true;
}

SavedRegion argument_of(const SavedStep& step, Buffer buffer) {
  const auto index = static_cast<int>(buffer);
  return step.has_layer() && index < step.arguments_size() ? step.arguments(index) : SavedRegion();
}

/// The weights that its kernel reads, if they are the executable's own or lent. Otherwise it is
/// empty.
SavedRegion weights_of(const v1::Executable& description, const SavedStep& step) {
  SavedRegion given = argument_of(step, Linear::kWeights),
              packed = argument_of(step, Buffer::kPacked);
  if (given.bytes() == 0 || step.packs()) return {};
  if (packed.bytes() >= given.bytes()) return packed;
  const bool is_own =
      description.blocks(given.block()).kind() != v1::Executable::Block::KIND_WORKING;
  return is_own ? given : SavedRegion();
}

void bind_hint(SavedStep& step, SavedRegion weights, int64_t most_bytes) {
  const int64_t length =
      std::min(weights.bytes() - kMarkBytes, most_bytes) / kMarkBytes * kMarkBytes;
  while (step.arguments_size() < kMaxBuffers) step.add_arguments();
  weights.set_bytes(kMarkBytes);
  *step.mutable_arguments(static_cast<int>(kUpcomingFirst)) = weights;
  weights.set_offset_bytes(weights.offset_bytes() + length);
  *step.mutable_arguments(static_cast<int>(kUpcomingEnd)) = weights;
}

}  // namespace

void add_prefetches(v1::Executable& description, const Device& device) {
  int64_t weights_bytes = 0;
  for (const SavedStep& step : description.programs().rbegin()->steps()) {
    weights_bytes += weights_of(description, step).bytes();
  }
  // The cache is two halves, and much of what it holds is in both.
  if (device.kind != DeviceKind::kCuda || weights_bytes <= device.l2_bytes / 2) return;

  std::vector<bool> takes_hint;
  for (v1::Executable::Layer& layer : *description.mutable_layers())
    takes_hint.push_back(open_to_hints(layer));
  for (v1::Executable::Program& program : *description.mutable_programs()) {
    std::vector<SavedRegion> later;  // From the end.
    for (auto step = program.mutable_steps()->rbegin(); step != program.mutable_steps()->rend();
         ++step) {
      const SavedRegion own = weights_of(description, *step);
      if (step->has_layer() && takes_hint[step->layer()]) {
        const bool has_later = later.size() >= kLayersAhead;
        bind_hint(
            *step,
            has_later ? later[later.size() - kLayersAhead] : argument_of(*step, Linear::kWeights),
            has_later ? device.l2_bytes / 8 : 0);
      }
      if (own.bytes() >= kMarkBytes) later.push_back(own);
    }
  }
}

}  // namespace hone::engine
