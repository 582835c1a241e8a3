#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace hone {

/// A value for each knob of a template, or the settings of a vendor engine.
using Config = std::map<std::string, int64_t, std::less<>>;

/// "split=2 tile_m=64", in the order of the names.
std::string to_text(const Config& config);

/// Reads name=value pairs between spaces or commas. Names keep their letter case.
Config parse_config(std::string_view text);

/// Begins the hash of a template that a user wrote, and no other's.
inline constexpr std::string_view kAuthoredHashPrefix = "k-";

}  // namespace hone
