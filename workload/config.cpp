#include "workload/config.h"

#include <fmt/format.h>

#include "common/error.h"
#include "common/text.h"

namespace hone {

std::string to_text(const Config& config) {
  std::string text;
  for (const auto& [name, value] : config) {
    if (!text.empty()) text += ' ';
    text.append(name).append(1, '=').append(fmt::format_int(value).c_str());
  }
  return text;
}

Config parse_config(std::string_view text) {
  Config config;
  for (const std::string_view pair : split(text, " \t,")) {
    if (pair.empty()) continue;
    const size_t equals = pair.find('=');
    const std::string_view name = trim(pair.substr(0, equals));
    const auto value = equals == std::string_view::npos
                           ? std::nullopt
                           : parse_integer(trim(pair.substr(equals + 1)));
    if (!value || name.empty()) {
      bad_input("\"{}\" in a config is not name=number", clean_text(pair, 60));
    }
    // Stored configs are in order.
    const size_t before = config.size();
    config.emplace_hint(config.end(), std::string(name), *value);
    if (config.size() == before) bad_input("the config gives {} twice", clean_text(name, 60));
  }
  return config;
}

}  // namespace hone
