// T4, the JSON form of tuning results that Kernel Tuner writes.
#pragma once

#include <nlohmann/json.hpp>

namespace hone {

/// From the rows of the "trials" document. Throws kBadInput unless they are of one task.
nlohmann::ordered_json t4_results(const nlohmann::ordered_json& trials);

}  // namespace hone
