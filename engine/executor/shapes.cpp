#include "engine/executor/shapes.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.h"
#include "common/text.h"

namespace hone::engine {
namespace {

using Program = v1::Executable::Program;
using Variable = v1::Executable::Variable;

Choice corner_of(const Program& program, int64_t (Variable::*end)() const) {
  Choice corner{&program};
  for (const Variable& variable : program.variables()) corner.point.push_back((variable.*end)());
  return corner;
}

/// The program is null if a value is out of its range.
Choice point_in(const Program& program, std::span<const Extents> shapes, int64_t cached_tokens) {
  Choice choice{&program};
  for (const Variable& variable : program.variables()) {
    const int64_t value = variable.least() == variable.most() && variable.input() >= 0
                              ? variable.most()
                          : variable.input() < 0 ? cached_tokens
                                                 : shapes[variable.input()].at(variable.axis());
    if (value < variable.least() || value > variable.most()) return {};
    choice.point.push_back(value);
  }
  return choice;
}

/// How many inputs, from the first, have their shapes in the choice.
int inputs_taken(const Choice& choice, std::span<const Extents> shapes) {
  int count = 0;
  while (count < std::ssize(shapes) &&
         choice.shape_of(choice.program->inputs(count)) == shapes[count]) {
    ++count;
  }
  return count;
}

bool may_have(const Program& program, int input, const Extents& shape) {
  const Extents least = corner_of(program, &Variable::least).shape_of(program.inputs(input));
  return std::ranges::equal(least, shape, std::less_equal()) &&
         std::ranges::equal(shape, program.inputs(input).shape(), std::less_equal());
}

std::string shapes_text(const Program& program, std::span<const Extents> shapes) {
  std::vector<std::string> texts;
  for (int i = 0; i < program.inputs_size(); ++i) {
    texts.push_back(fmt::format("\"{}\" {}", program.inputs(i).name(), fmt::join(shapes[i], "x")));
  }
  return fmt::to_string(fmt::join(texts, ", "));
}

std::string allowed_shapes(const v1::Executable& description, int input) {
  if (!description.input_shapes().empty()) return description.input_shapes().at(input);
  std::vector<std::string> allowed;
  for (const Program& program : description.programs()) {
    allowed.push_back(fmt::to_string(fmt::join(program.inputs(input).shape(), "x")));
  }
  return fmt::to_string(fmt::join(allowed, " or "));
}

/// `allowed` is as allowed_shapes gives it.
bool is_among(const Extents& shape, std::string_view allowed) {
  const auto holds = [](std::string_view range, int64_t extent) {
    const std::vector<std::string_view> ends = split(range, ".");
    return parse_integer(ends.front()) <= extent && extent <= parse_integer(ends.back());
  };
  return std::ranges::any_of(split(allowed, " "), [&](std::string_view one) {
    return std::ranges::equal(split(one, "x"), shape, holds);
  });
}

[[noreturn]] void refuse_shapes(const v1::Executable& description, std::span<const Extents> shapes,
                                int64_t cached_tokens) {
  const Program& last = *description.programs().rbegin();
  if (const int64_t most = most_past_tokens(description); cached_tokens > most) {
    bad_input("the cache holds {} tokens, and the engine takes a past of 0..{}; rewind it",
              cached_tokens, most);
  }
  for (int input = 0; input < last.inputs_size(); ++input) {
    const auto takes_it = [&](const Program& each) { return may_have(each, input, shapes[input]); };
    if (std::ranges::any_of(description.programs(), takes_it)) continue;
    const std::string allowed = allowed_shapes(description, input);
    if (is_among(shapes[input], allowed)) {
      bad_input("the model cannot run with {}, as the shapes do not fit its nodes",
                shapes_text(last, shapes));
    }
    bad_input("the input \"{}\" is {}, and the engine takes {}", last.inputs(input).name(),
              fmt::join(shapes[input], "x"), allowed);
  }
  for (const Program& program : description.programs()) {
    const Choice choice = point_in(program, shapes, cached_tokens);
    const int wrong = choice.program == nullptr ? 0 : inputs_taken(choice, shapes);
    if (wrong == 0) continue;
    bad_input("the input \"{}\" is {}, and must be {} to go with the other inputs{}",
              last.inputs(wrong).name(), fmt::join(shapes[wrong], "x"),
              fmt::join(choice.shape_of(program.inputs(wrong)), "x"),
              description.caches().empty() ? "" : " and the cache");
  }
  bad_input("the engine does not take these shapes together: {}", shapes_text(last, shapes));
}

}  // namespace

int64_t Choice::value_of(const v1::Executable::Size& size) const {
  int64_t sum = size.base(), index = 0;
  for (int i = 0; i < size.variables_size(); ++i) {
    const Variable& variable = program->variables().at(size.variables(i));
    const int64_t value = point[size.variables(i)];
    if (size.table().empty()) sum += size.factors().at(i) * value;
    index = index * (variable.most() - variable.least() + 1) + value - variable.least();
  }
  return size.table().empty() ? sum : size.table().at(static_cast<int>(index));
}

Extents Choice::values_of(
    const google::protobuf::RepeatedPtrField<v1::Executable::Size>& sizes) const {
  Extents values;
  for (const v1::Executable::Size& size : sizes) values.push_back(value_of(size));
  return values;
}

Extents Choice::shape_of(const v1::Executable::Port& port) const {
  return port.sizes().empty() ? Extents(port.shape().begin(), port.shape().end())
                              : values_of(port.sizes());
}

Choice choose_program(const v1::Executable& description, std::span<const Extents> shapes,
                      int64_t cached_tokens) {
  for (const Program& program : description.programs()) {
    Choice choice = point_in(program, shapes, cached_tokens);
    if (choice.program == nullptr || inputs_taken(choice, shapes) != std::ssize(shapes)) continue;
    for (const v1::Executable::Requirement& requirement : program.requirements()) {
      if (choice.value_of(requirement.excess()) == 0) continue;
      bad_input("the model cannot run with {}, as the shapes do not fit {}",
                shapes_text(program, shapes), requirement.node());
    }
    return choice;
  }
  refuse_shapes(description, shapes, cached_tokens);
}

std::vector<Extents> greatest_shapes(const v1::Executable& description) {
  const Program& last = *description.programs().rbegin();
  Choice top = corner_of(last, &Variable::most);
  for (int i = 0; i < last.variables_size(); ++i) {
    if (last.variables(i).input() < 0) top.point[i] = 0;
  }
  std::vector<Extents> shapes;
  for (const v1::Executable::Port& port : last.inputs()) shapes.push_back(top.shape_of(port));
  return shapes;
}

int64_t most_past_tokens(const v1::Executable& description) {
  int64_t most = 0;
  for (const Program& program : description.programs()) {
    for (const Variable& variable : program.variables()) {
      if (variable.input() < 0) most = std::max(most, variable.most());
    }
  }
  return most;
}

}  // namespace hone::engine
