// Tells which constants of several plans have the same values, so that each is held once.
#pragma once

#include <unordered_map>

#include "engine/compiler/ir/plan.h"

namespace hone::engine {

class ConstantIds {
 public:
  /// The plans must outlive this.
  explicit ConstantIds(const std::vector<const Plan*>& plans);

  /// Of a constant storage. Two have the same if they are made in the same way.
  int of(const Plan& plan, StorageId storage) const { return ids_.at(&plan).at(storage); }
  /// Whether no storage before this one, in any plan, has its id.
  bool is_first(const Plan& plan, StorageId storage) const {
    return firsts_.at(of(plan, storage)) == std::pair(&plan, storage);
  }
  /// The same for two calls if their constant arguments are.
  std::string key_of(const Plan& plan, const LayerCall& call) const;

 private:
  void add(const Plan& plan);
  void name(const Plan& plan, StorageId storage, std::string recipe);

  std::map<const Plan*, std::vector<int>> ids_;
  std::unordered_map<std::string, int> by_recipe_;
  std::vector<std::pair<const Plan*, StorageId>> firsts_;
};

}  // namespace hone::engine
