#include "engine/compiler/assembly/constants.h"

#include "engine/compiler/passes/fold_constants.h"
#include "engine/executor/context.h"

namespace hone::engine {
namespace {

using LastReaders = std::map<StorageId, const ConstantSource*>;

void note_reads(const LayerCall& call, const ConstantSource& source, LastReaders& last) {
  last[call.weights.storage] = &source;
  for (const auto& [name, view] : call.parameters) last[view.storage] = &source;
  for (const LayerCall& part : call.parts) note_reads(part, source, last);
}

LastReaders last_readers(const std::vector<ConstantSource>& sources) {
  LastReaders last;
  for (const ConstantSource& source : sources) {
    if (const auto* id = std::get_if<StorageId>(&source)) {
      last[*id] = &source;
    } else {
      note_reads(*std::get<const LayerCall*>(source), source, last);
    }
  }
  return last;
}

}  // namespace

void ConstantValues::stream(const std::vector<ConstantSource>& sources, const ConstantSink& sink) {
  const auto read_view = [this](const View& view) { return copy_of(read(view.storage), view); };
  LastReaders last = last_readers(sources);
  for (const ConstantSource& source : sources) {
    if (const auto* id = std::get_if<StorageId>(&source)) {
      sink(read(*id).bytes);
    } else {
      const LayerCall& call = *std::get<const LayerCall*>(source);
      const std::map<Buffer, Array> folded = fold_constants(call, read_view);
      const Signature signature = call.layer->workload.signature();
      for (const Parameter& each : signature.parameters) {
        if (each.role == ParameterRole::kConstant) sink(folded.at(each.buffer).bytes);
      }
    }
    std::erase_if(held_, [&](const auto& entry) { return last[entry.first] == &source; });
  }
}

const Array& ConstantValues::read(StorageId id) {
  const Storage& storage = plan_.storages[id];
  if (storage.kind == StorageKind::kTable) return storage.table;
  if (held_.contains(id)) return held_.at(id);
  if (storage.kind == StorageKind::kWeights) {
    return held_[id] = weights_.read(storage.tensor, storage.type);
  }
  prepare();
  return held_.at(id);
}

void ConstantValues::prepare() {
  const auto operands = [this](const ConstantSink& sink) {
    ConstantValues(plan_, weights_, preparation_, gpu_).stream(preparation_.constants, sink);
  };
  Context folding({preparation_.description, operands}, {.gpu = gpu_, .dependent_launch = false});
  folding.run();
  for (size_t i = 0; i < folding.outputs().size(); ++i) {
    const StorageId id = std::stoi(folding.outputs()[i].name);
    const Storage& storage = plan_.storages[id];
    held_.try_emplace(id, Array{storage.type, {storage.elements}, folding.read(i)});
  }
}

}  // namespace hone::engine
