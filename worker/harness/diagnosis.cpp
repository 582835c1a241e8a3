#include "worker/harness/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace hone {
namespace {

/// Of an element, by its number when gaps are not counted.
std::vector<int64_t> coordinates_of(const Parameter& parameter, int64_t dense) {
  std::vector<int64_t> coordinates(parameter.shape.size());
  for (size_t axis = coordinates.size(); axis-- > 0; dense /= parameter.shape[axis]) {
    coordinates[axis] = dense % parameter.shape[axis];
  }
  return coordinates;
}

std::string axis_name(const Parameter& parameter, size_t axis) {
  return axis < parameter.axis_names.size() ? parameter.axis_names[axis]
                                            : fmt::format("axis{}", axis);
}

/// Such as "0-7,16-23,...,63".
std::string runs_of(const std::set<int64_t>& numbers) {
  constexpr size_t kMostRuns = 4;
  std::vector<std::string> runs;
  for (auto next = numbers.begin(); next != numbers.end();) {
    if (runs.size() == kMostRuns) {
      runs.push_back(fmt::format("...,{}", *numbers.rbegin()));
      break;
    }
    const int64_t first = *next;
    int64_t last = first;
    while (++next != numbers.end() && *next == last + 1) ++last;
    runs.push_back(first == last ? fmt::format("{}", first) : fmt::format("{}-{}", first, last));
  }
  return fmt::format("{}", fmt::join(runs, ","));
}

/// A copy on the host of some elements of a device's tensor.
class TensorWindow {
 public:
  TensorWindow(Rig& rig, portable::Type type, uint64_t address, int64_t first, int64_t count)
      : first_byte_(static_cast<uint64_t>(first * portable::bytes_of(type))),
        bytes_(static_cast<size_t>(count * portable::bytes_of(type))) {
    rig.read(bytes_.data(), address + first_byte_, bytes_.size());
  }
  /// Where the whole tensor would start.
  uint64_t address() const { return reinterpret_cast<uint64_t>(bytes_.data()) - first_byte_; }

 private:
  uint64_t first_byte_;
  std::vector<unsigned char> bytes_;
};

}  // namespace

std::string describe_wrong_outputs(Rig& rig, const Parameter& parameter,
                                   const portable::Comparison& comparison,
                                   const portable::Tally& tally) {
  constexpr int64_t kMostLookedAt = int64_t{1} << 18;
  const portable::Tensor& output = comparison.output;
  const portable::Type reference_type = portable::reference_type(output.type);
  const int64_t elements = parameter.elements();
  const auto first = static_cast<int64_t>(~tally.first_wrong_inverted);
  const int64_t first_dense = portable::dense_index(output, first);
  const int64_t count = std::min<int64_t>(kMostLookedAt, output.span - first);
  const TensorWindow got(rig, output.type, output.address, first, count);
  const TensorWindow wanted(rig, reference_type, comparison.reference, first_dense,
                            std::min(count, elements - first_dense));
  portable::Comparison copy = comparison;
  copy.output.address = got.address();
  copy.reference = wanted.address();

  std::vector<std::set<int64_t>> seen(parameter.shape.size());
  for (int64_t i = first; i < first + count; ++i) {
    portable::Tally one{};
    portable::compare_element(copy, i, one);
    if (one.wrong == 0) continue;
    const std::vector<int64_t> place = coordinates_of(parameter, portable::dense_index(output, i));
    for (size_t axis = 0; axis < place.size(); ++axis) seen[axis].insert(place[axis]);
  }
  std::vector<std::string> first_place, runs;
  for (const int64_t coordinate : coordinates_of(parameter, first_dense)) {
    const size_t axis = first_place.size();
    first_place.push_back(fmt::format("{}={}", axis_name(parameter, axis), coordinate));
    if (parameter.shape[axis] > 1)
      runs.push_back(axis_name(parameter, axis) + " " + runs_of(seen[axis]));
  }

  const int digits = parameter.type >= ElementType::kI32 ? 17 : 6;
  const bool none_written = tally.unwritten == tally.wrong;
  std::string text =
      fmt::format("{} of {} outputs ({:.3g}%) {}", tally.wrong, elements,
                  100.0 * static_cast<double>(tally.wrong) / static_cast<double>(elements),
                  none_written ? "were not written" : "are wrong");
  if (!none_written && tally.unwritten != 0) text += fmt::format(", {} unwritten", tally.unwritten);
  text += fmt::format("; the first, {}, is {:.{}g}, not {:.{}g}", fmt::join(first_place, " "),
                      portable::load(output.type, copy.output.address, first), digits,
                      portable::load(reference_type, copy.reference, first_dense), digits);
  if (runs.empty()) return text;
  return fmt::format("{}; {}{}", text, first + count < output.span ? "at first " : "",
                     fmt::join(runs, ", "));
}

}  // namespace hone
