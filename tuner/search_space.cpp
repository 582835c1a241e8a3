#include "tuner/search_space.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <utility>

namespace hone::tuner {
namespace {

int64_t encode_levels(const std::vector<Knob>& knobs, const Levels& levels) {
  int64_t code = 0;
  for (size_t i = knobs.size(); i-- > 0;) code = code * std::ssize(knobs[i].values) + levels[i];
  return code;
}

/// Empty unless the config gives each knob, and nothing else, one of its values.
std::optional<Levels> levels_of(const std::vector<Knob>& knobs, const Config& config) {
  if (config.size() != knobs.size()) return std::nullopt;
  Levels levels;
  levels.reserve(knobs.size());
  for (const Knob& knob : knobs) {
    const auto given = config.find(knob.name);
    if (given == config.end()) return std::nullopt;
    const auto value = std::ranges::find(knob.values, given->second);
    if (value == knob.values.end()) return std::nullopt;
    levels.push_back(static_cast<int>(value - knob.values.begin()));
  }
  return levels;
}

/// For each knob and level, how far its value is from the config's, by ratio.
std::vector<std::vector<double>> distances_from(const std::vector<Knob>& knobs,
                                                const Config& config) {
  const auto scale = [](int64_t value) { return std::asinh(static_cast<double>(value)); };
  std::vector<std::vector<double>> distances;
  for (const Knob& knob : knobs) {
    const auto given = config.find(knob.name);
    std::vector<double>& row = distances.emplace_back();
    for (const int64_t value : knob.values) {
      row.push_back(given == config.end() ? 0 : std::abs(scale(value) - scale(given->second)));
    }
  }
  return distances;
}

}  // namespace

SearchSpace::SearchSpace(Workload workload, Device device,
                         std::span<const Template* const> templates)
    : workload_(std::move(workload)), device_(std::move(device)) {
  for (const Template* source : templates) {
    visit_legal_configs(*source, workload_, device_,
                        [&](const Config& config) { add(*source, config); });
    if (const std::optional<int> family = find_family(source->name()))
      families_[*family].is_sampled = is_too_many_to_list(*source, families_[*family].knobs);
  }
  entries_.shrink_to_fit();
}

SearchSpace::SearchSpace(Workload workload, Device device, std::span<const Candidate> candidates)
    : workload_(std::move(workload)), device_(std::move(device)) {
  for (const auto& [source, config] : candidates) {
    if (!why_illegal(*source, workload_, device_, config)) add(*source, config);
  }
}

void SearchSpace::add(const Template& source, const Config& config) {
  const int index = find_family(source.name()).value_or(static_cast<int>(families_.size()));
  if (index == std::ssize(families_)) {
    families_.push_back({&source, source.knobs(workload_, device_)});
  }
  Family& family = families_[index];
  const std::optional<Levels> levels = levels_of(family.knobs, config);
  if (!levels) return;
  const int64_t code = encode_levels(family.knobs, *levels);
  if (!family.points.emplace(code, size()).second) return;
  entries_.push_back({index, code, source.estimate(workload_, device_, config)});
}

Levels SearchSpace::levels(Point point) const {
  const std::vector<Knob>& knobs = families_[family_of(point)].knobs;
  int64_t code = entries_[point].code;
  Levels levels;
  levels.reserve(knobs.size());
  for (const Knob& knob : knobs) {
    levels.push_back(static_cast<int>(code % std::ssize(knob.values)));
    code /= std::ssize(knob.values);
  }
  return levels;
}

Candidate SearchSpace::candidate(Point point) const {
  return {families_[family_of(point)].source, config_at(family_of(point), levels(point))};
}

Config SearchSpace::config_at(int family, const Levels& levels) const {
  const std::vector<Knob>& knobs = families_[family].knobs;
  Config config;
  for (size_t i = 0; i < levels.size(); ++i)
    config.emplace(knobs[i].name, knobs[i].values[levels[i]]);
  return config;
}

bool SearchSpace::lacks_estimates() const {
  return !std::ranges::all_of(families_, &Template::predicts_time, &Family::source);
}

bool SearchSpace::is_sampled() const { return std::ranges::any_of(families_, &Family::is_sampled); }

std::optional<int> SearchSpace::find_family(std::string_view name) const {
  for (int i = 0; i < std::ssize(families_); ++i) {
    if (families_[i].source->name() == name) return i;
  }
  return std::nullopt;
}

std::optional<Point> SearchSpace::find(int family, const Levels& levels) const {
  const auto& points = families_[family].points;
  const auto found = points.find(encode_levels(families_[family].knobs, levels));
  return found == points.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Point> SearchSpace::find(std::string_view template_name, const Config& config) const {
  const std::optional<int> family = find_family(template_name);
  if (!family) return std::nullopt;
  const std::optional<Levels> levels = levels_of(families_[*family].knobs, config);
  return levels ? find(*family, *levels) : std::nullopt;
}

std::optional<Point> SearchSpace::nearest(std::string_view template_name,
                                          const Config& config) const {
  if (const std::optional<Point> same = find(template_name, config)) return same;
  const std::optional<int> family = find_family(template_name);
  if (!family) return std::nullopt;
  const auto distances = distances_from(families_[*family].knobs, config);
  std::optional<Point> nearest;
  std::pair<double, double> least{std::numeric_limits<double>::infinity(), 0};
  for (Point point = 0; point < size(); ++point) {
    if (family_of(point) != *family) continue;
    const Levels chosen = levels(point);
    std::pair<double, double> rank{0, estimate(point).latency_us};
    for (size_t i = 0; i < chosen.size(); ++i) rank.first += distances[i][chosen[i]];
    if (rank < least) {
      least = rank;
      nearest = point;
    }
  }
  return nearest;
}

std::vector<Point> SearchSpace::neighbours(Point point) const {
  const int family = family_of(point);
  const Levels own = levels(point);
  std::vector<Point> neighbours;
  for (size_t knob = 0; knob < own.size(); ++knob) {
    Levels changed = own;
    for (int level = 0; level < std::ssize(families_[family].knobs[knob].values); ++level) {
      changed[knob] = level;
      const std::optional<Point> found = find(family, changed);
      if (found && *found != point) neighbours.push_back(*found);
    }
  }
  return neighbours;
}

std::vector<Levels> SearchSpace::variants(Point point) const {
  constexpr int kReach = 16, kJointMoves = 300;
  const std::vector<Knob>& knobs = families_[family_of(point)].knobs;
  const Levels own = levels(point);
  const auto last_level = [&](size_t knob) {
    return static_cast<int>(knobs[knob].values.size()) - 1;
  };
  std::vector<Levels> found;
  for (size_t knob = 0; knob < own.size(); ++knob) {
    for (int level = std::max(own[knob] - kReach, 0);
         level <= std::min(own[knob] + kReach, last_level(knob)); ++level) {
      found.emplace_back(own)[knob] = level;
    }
  }
  // Under a rule that ties knobs together, no knob may be able to move alone.
  std::mt19937 random(point);
  for (int move = 0; move < kJointMoves && !own.empty(); ++move) {
    Levels& changed = found.emplace_back(own);
    for (int turn = move % 3 == 0 ? 3 : 2; turn > 0; --turn) {
      const size_t knob = random() % own.size();
      const int step = 1 + static_cast<int>(random() % 2 * (random() % 3));
      changed[knob] =
          std::clamp(own[knob] + (random() % 2 == 0 ? step : -step), 0, last_level(knob));
    }
  }
  return found;
}

void SearchSpace::add_variants(Point point) {
  const int family = family_of(point);
  if (!families_[family].is_sampled) return;
  const Template& source = *families_[family].source;
  for (const Levels& variant : variants(point)) {
    if (find(family, variant)) continue;
    const Config config = config_at(family, variant);
    if (!source.check(workload_, device_, config)) add(source, config);
  }
}

void SearchSpace::admit(std::string_view template_name, const Config& config) {
  const std::optional<int> family = find_family(template_name);
  if (!family || !families_[*family].is_sampled) return;
  const Template& source = *families_[*family].source;
  if (!why_illegal(source, workload_, device_, config)) add(source, config);
}

}  // namespace hone::tuner
