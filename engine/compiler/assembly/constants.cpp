#include "engine/compiler/assembly/constants.h"

#include <algorithm>

#include "engine/compiler/passes/fold_constants.h"
#include "engine/executor/context.h"

namespace hone::engine {
namespace {

void list_reads(const LayerCall& call, std::vector<StorageId>& storages) {
  if (call.weights.storage >= 0) storages.push_back(call.weights.storage);
  for (const auto& [name, view] : call.parameters) storages.push_back(view.storage);
  for (const LayerCall& part : call.parts) list_reads(part, storages);
}

/// By the constants' ids.
std::map<int, const ConstantSource*> last_readers(const std::vector<ConstantSource>& sources,
                                                  const ConstantIds& ids) {
  std::map<int, const ConstantSource*> last;
  for (const ConstantSource& source : sources) {
    std::vector<StorageId> storages;
    if (const auto* id = std::get_if<StorageId>(&source.what)) {
      storages.push_back(*id);
    } else {
      list_reads(*std::get<const LayerCall*>(source.what), storages);
    }
    for (const StorageId id : storages) last[ids.of(*source.plan, id)] = &source;
  }
  return last;
}

}  // namespace

void ConstantValues::stream(const std::vector<ConstantSource>& sources, const ConstantSink& sink) {
  std::map<int, const ConstantSource*> last = last_readers(sources, ids_);
  for (const ConstantSource& source : sources) {
    const Plan& plan = *source.plan;
    if (const auto* id = std::get_if<StorageId>(&source.what)) {
      sink(read(plan, *id).bytes);
    } else {
      const LayerCall& call = *std::get<const LayerCall*>(source.what);
      const std::map<Buffer, Array> folded = fold_constants(
          call, [&](const View& view) { return copy_of(read(plan, view.storage), view); });
      const Signature signature = call.layer->workload.signature();
      for (const Parameter& each : signature.parameters) {
        if (each.role == ParameterRole::kConstant) sink(folded.at(each.buffer).bytes);
      }
    }
    std::erase_if(held_, [&](const auto& entry) { return last[entry.first] == &source; });
  }
}

const Array& ConstantValues::read(const Plan& plan, StorageId id) {
  const Storage& storage = plan.storages[id];
  if (storage.kind == StorageKind::kTable) return storage.table;
  const int constant = ids_.of(plan, id);
  if (storage.kind == StorageKind::kWeights && !held_.contains(constant)) {
    held_[constant] = weights_.read(storage.tensor, storage.type);
  }
  if (!held_.contains(constant)) prepare();
  return held_.at(constant);
}

void ConstantValues::prepare() {
  const auto operands = [this](const ConstantSink& sink) {
    ConstantValues(ids_, weights_, preparation_, gpu_).stream(preparation_.constants, sink);
  };
  Context folding({preparation_.description, operands}, {.gpu = gpu_, .dependent_launch = false});
  folding.run();
  for (size_t i = 0; i < folding.outputs().size(); ++i) {
    const DevicePort& port = folding.outputs()[i];
    const DataType type = std::ranges::find(known_types(), port.type, &TypeFacts::name)->type;
    held_.try_emplace(std::stoi(port.name), Array{type, port.shape, folding.read(i)});
  }
}

}  // namespace hone::engine
