// What a kernel that a user writes is told of a built-in operator that it implements.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workload/workload.h"

namespace hone {

struct NamedConstant {
  std::string_view name;
  double value = 0;
};

struct OpenOperator {
  std::string name;
  std::string example;  ///< The text of any of its workloads.
  /// The parameters that a kernel takes unless it lists its own, and the others that it may list.
  std::vector<std::string> usual_arguments, other_arguments;
  /// The same names, in the same order, for each of its workloads.
  std::vector<NamedConstant> (*constants)(const Workload&) = nullptr;
};

}  // namespace hone
