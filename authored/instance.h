// A definition with its sizes set: its workload, and the values of its scalars.
#pragma once

#include "authored/definition.h"
#include "authored/kernel_operator.h"

namespace hone::authored {

using Sizes = std::vector<std::pair<std::string, int64_t>>;

Sizes default_sizes(const Definition& definition);

/// What is passed for one parameter of a kernel or a reference.
struct Passed {
  Text name;
  std::optional<ElementType> type;  ///< None if any will do.
  /// An array, whose address is null if the workload lacks it; or the bits of a scalar.
  std::variant<Buffer, int64_t> value;
  std::string symbol;
};

/// These throw kBadInput, with the line, for what is impossible at these sizes.
std::vector<Passed> passed_arguments(const Definition& definition, const Sizes& sizes);
/// With its judge. `bytes` is the serialised definition.
Workload make_workload(const std::shared_ptr<const Definition>& definition,
                       std::shared_ptr<const std::string> bytes, const std::string& its_judge_hash,
                       const Sizes& sizes);

}  // namespace hone::authored
