#include "engine/executor/shapes.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.h"

namespace hone::engine {

int program_for(const v1::Executable& description, std::span<const int64_t* const> shapes) {
  const auto& programs = description.programs();
  const auto& ports = programs.rbegin()->inputs();
  if (shapes.empty()) return programs.size() - 1;
  const auto given = [&](int input) {
    const auto& last = ports[input].shape();
    return std::span(shapes[input] != nullptr ? shapes[input] : last.data(), last.size());
  };
  const auto inputs_taken = [&](const v1::Executable::Program& program) {
    int count = 0;
    while (count < ports.size() &&
           std::ranges::equal(program.inputs(count).shape(), given(count))) {
      ++count;
    }
    return count;
  };
  int wrong = 0;
  for (int i = 0; i < programs.size(); ++i) {
    wrong = std::max(wrong, inputs_taken(programs[i]));
    if (wrong == ports.size()) return i;
  }
  std::vector<std::string> allowed;
  for (const v1::Executable::Program& program : programs) {
    if (inputs_taken(program) != wrong) continue;
    allowed.push_back(fmt::to_string(fmt::join(program.inputs(wrong).shape(), "x")));
  }
  bad_input("the input \"{}\" is {}, and the engine takes {}", ports[wrong].name(),
            fmt::join(given(wrong), "x"), fmt::join(allowed, " or "));
}

}  // namespace hone::engine
