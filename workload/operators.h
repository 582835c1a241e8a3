// The operators that a program knows, which turn text into workloads.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "workload/open_operator.h"
#include "workload/workload.h"

namespace hone {

class FieldReader;
struct ReferenceCode;

struct OperatorType {
  std::string name;
  /// Takes its fields, calls `finish`, and builds the instance. Throws kBadInput with the cause.
  std::function<Workload(FieldReader&)> read;
  const ReferenceCode* reference = nullptr;  ///< That of all its instances, if they have one.
  bool keeps_case = false;                   ///< Its values hold names that a user chose.
};

struct Operators {
  std::vector<OperatorType> types;
  std::vector<OpenOperator> open;

  /// Reads fields in any order and letter case, with defaults left out. Throws kBadInput.
  Workload parse(std::string_view text) const;
  Workload parse_key(std::string_view key) const;
};

}  // namespace hone
