// What an executable holds, as text and as JSON.
#pragma once

#include <nlohmann/json.hpp>

#include "engine/executor/executable.h"

namespace hone {

/// "layer", "operator" or "conversion".
std::string_view role_of(const v1::Executable::Step& step);

/// Each one's node and role; for a layer also its workload, template and record's time.
nlohmann::ordered_json steps_json(const v1::Executable& description,
                                  const v1::Executable::Program& program);

enum class Steps { kCounted, kListed };  ///< In the text. The JSON always lists them.
void print_contents(const v1::Executable& description, bool json, Steps steps);

}  // namespace hone
