// A reference that comes as data, in place of one that is built into Hone. It runs on the host.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "workload/signature.h"

namespace hone {

struct HostReference {
  /// Takes the address of each parameter, in the signature's order, as a CPU kernel does.
  static constexpr std::string_view kEntry = "hone_host_reference";

  std::string source;  ///< C++. Empty if `expected` has every output.
  std::vector<std::string> compile_flags;
  /// The elements of inputs that have no range, and of outputs that are known. The operator keeps
  /// them alive.
  std::map<Buffer, std::string_view> values, expected;
};

/// Begins the message of a trial that failed for its reference, as every other would.
inline constexpr std::string_view kReferenceFailed = "the reference failed: ";

}  // namespace hone
