#include "authored/config_rules.h"

#include <algorithm>
#include <cmath>

namespace hone::authored {
namespace {

/// The same on every GPU that Hone knows.
constexpr std::array<double, 3> kMostBlocks{0x1p31 - 1, 65535, 65535}, kMostThreads{1024, 1024, 64};

Objection why_extents_fail(std::span<const Expression> extents, std::span<const double> values,
                           std::string_view what, double least, std::span<const double> most,
                           double most_in_all) {
  double product = 1;
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    const double extent = extents[axis](values);
    product *= extent;
    if (extent == std::floor(extent) && extent >= least && extent <= most[axis]) continue;
    return fmt::format("{} is {}, and the device takes {} to {} {} there", extents[axis].label(),
                       extent, least, most[axis], what);
  }
  if (product <= most_in_all) return std::nullopt;
  return fmt::format("{} and the other extents make {} {}; the device takes {}", extents[0].label(),
                     product, what, most_in_all);
}

Objection why_grid_fails(std::span<const Expression> grid, std::span<const double> values) {
  return why_extents_fail(grid, values, "blocks", 1, kMostBlocks, 0x1p63);
}

Objection why_block_fails(std::span<const Expression> block, std::span<const double> values) {
  return why_extents_fail(block, values, "threads", 1, kMostThreads, kMostThreads[0]);
}

Objection why_memory_fails(std::span<const Expression> bytes, std::span<const double> values,
                           const Device& device) {
  const double most = device.shared_bytes_per_block;
  return why_extents_fail(bytes, values, "bytes of shared memory", 0, {&most, 1}, 0x1p63);
}

bool is_true(double value) { return value != 0 && !std::isnan(value); }

}  // namespace

ConfigRules::ConfigRules(const Definition& definition, std::span<const std::string> constants) {
  std::vector<std::string> names;
  for (const Definition::Knob& knob : definition.knobs()) {
    knobs_.push_back({knob.name().text(), {knob.values().begin(), knob.values().end()}});
    names.push_back(knob.name().text());
  }
  names.insert(names.end(), constants.begin(), constants.end());
  names.emplace_back("MULTIPROCESSORS");
  const auto read = [&](const Text& text) { return expression_of(definition, text, names); };
  for (const Text& text : definition.rules()) rules_.push_back(read(text));
  for (const Text& text : definition.grid()) grid_.push_back(read(text));
  for (const Text& text : definition.block()) block_.push_back(read(text));
  if (definition.has_shared_bytes()) shared_bytes_.push_back(read(definition.shared_bytes()));
}

Objection ConfigRules::why_illegal(std::span<const double> values, const Device& device) const {
  for (const Expression& rule : rules_) {
    if (!is_true(rule(values))) return rule.label() + " does not hold";
  }
  if (Objection objection = why_block_fails(block_, values)) return objection;
  if (Objection objection = why_grid_fails(grid_, values)) return objection;
  return why_memory_fails(shared_bytes_, values, device);
}

Kernel ConfigRules::launch_shape(std::span<const double> values) const {
  Kernel shape;
  for (size_t i = 0; i < grid_.size(); ++i) shape.grid.at(i) = grid_[i].whole_number(values, 0);
  for (size_t i = 0; i < block_.size(); ++i) shape.block.at(i) = block_[i].whole_number(values, 0);
  for (const Expression& bytes : shared_bytes_) shape.shared_bytes = bytes.whole_number(values, 0);
  return shape;
}

Condition ConfigRules::condition_on(std::span<const Expression> expressions,
                                    std::function<bool(std::span<const double>)> holds) const {
  Condition condition{.holds = std::move(holds)};
  for (const Expression& expression : expressions) {
    for (const size_t name : expression.used()) {
      if (name < knobs_.size()) condition.knobs.push_back(name);
    }
  }
  return condition;
}

std::vector<Condition> ConfigRules::rule_conditions() const {
  std::vector<Condition> conditions;
  for (const Expression& rule : rules_) {
    conditions.push_back(
        condition_on({&rule, 1}, [&rule](auto values) { return is_true(rule(values)); }));
  }
  return conditions;
}

std::vector<Values> ConfigRules::draw(const Values& start, const Device& device,
                                      size_t count) const {
  std::vector<Condition> conditions = rule_conditions();
  conditions.push_back(
      condition_on(block_, [&](auto values) { return !why_block_fails(block_, values); }));
  conditions.push_back(
      condition_on(grid_, [&](auto values) { return !why_grid_fails(grid_, values); }));
  conditions.push_back(condition_on(shared_bytes_, [&](auto values) {
    return !why_memory_fails(shared_bytes_, values, device);
  }));
  return draw_configs(knobs_, conditions, start, count);
}

void ConfigRules::check_soundness(const Values& start) const {
  constexpr size_t kTried = 1024;
  // A rule is read only where those before it hold.
  for (const Values& values : draw_configs(knobs_, {}, start, kTried)) {
    std::ignore = std::ranges::all_of(
        rules_, [&](const Expression& rule) { return rule.number(values) != 0; });
  }
  const std::vector<Condition> conditions = rule_conditions();
  const std::vector<Values> passing = draw_configs(knobs_, conditions, start, kTried);
  for (const Values& values : passing) launch_shape(values);
  for (size_t count = 1; passing.empty() && count <= rules_.size(); ++count) {
    if (!draw_configs(knobs_, std::span(conditions).first(count), start, 1).empty()) continue;
    const bool alone = draw_configs(knobs_, {&conditions[count - 1], 1}, start, 1).empty();
    bad_input("{}: no config was found that satisfies this rule{}", rules_[count - 1].label(),
              alone ? "" : " and those before it");
  }
}

}  // namespace hone::authored
