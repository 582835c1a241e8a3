// A compiled model. It holds machine code, so trust one as you would a program.
#pragma once

#include <functional>
#include <string_view>

#include "hone/v1/executable.pb.h"

namespace hone::engine {

inline constexpr int kExecutableVersion = 1;
/// Each is aligned as a generic kernel's argument, and one copy fetches them all.
inline constexpr int64_t kFaultBytes = 16;

using ConstantSink = std::function<void(std::string_view bytes)>;

struct Executable {
  v1::Executable description;
  /// Hands over the values of each constant block in turn. It may be called again.
  std::function<void(const ConstantSink&)> constants;
};

}  // namespace hone::engine
