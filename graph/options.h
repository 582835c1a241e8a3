// What a user may say about a source, beyond its bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "workload/workload.h"

namespace hone {

struct InputShape {
  std::string name;
  std::vector<int64_t> extents;
  bool operator==(const InputShape&) const = default;
};

/// Both ends are in it.
struct ExtentRange {
  int64_t least = 0, most = 0;
  bool is_single() const { return least == most; }
  bool operator==(const ExtentRange&) const = default;
};

/// An input that may have any of several shapes.
struct RangedInput {
  std::string name;
  std::vector<std::vector<ExtentRange>> shapes;
  bool operator==(const RangedInput&) const = default;
};

struct PrecisionRule {
  std::string glob;  ///< Matches a whole node name; `*` is any text and `?` any one character.
  Precision precision = Precision::kFp32;
  bool operator==(const PrecisionRule&) const = default;
};

struct ImportOptions {
  std::vector<InputShape> inputs;
  std::vector<int64_t> batches;              ///< Empty for the source's own.
  std::optional<Precision> precision;        ///< Empty for each node's own.
  std::vector<PrecisionRule> precision_for;  ///< The last rule that matches wins.
  std::optional<Layout> layout;              ///< Empty for nhwc, or a workload text's own.
  std::vector<RangedInput> ranged_inputs;
  std::vector<ExtentRange> batch_ranges;  ///< Beside `batches`.

  bool has_ranges() const { return !ranged_inputs.empty() || !batch_ranges.empty(); }
  bool operator==(const ImportOptions&) const = default;
};

/// Reads "image=1x3x416x416", "ids=1..32x1..512" or "image=1x3x320x320,1x3x640x640".
void add_input(ImportOptions& options, std::string_view text);
/// Reads "8", "1,8,32" or "1..32".
void add_batches(ImportOptions& options, std::string_view text);
RangedInput as_ranged(const InputShape& input);
std::string to_text(const InputShape& input);
std::string to_text(const RangedInput& input);
std::string to_text(const ExtentRange& range);
std::string to_text(const std::vector<ExtentRange>& shape);

/// Reads "conv1*=fp32".
PrecisionRule parse_precision_rule(std::string_view text);
std::string to_text(const PrecisionRule& rule);

/// Throws kBadInput for a value that is impossible or past a limit.
void check(const ImportOptions& options);

/// Each batch, as a range; or one that is empty, for the source's own.
std::vector<std::optional<ExtentRange>> batch_ranges_of(const ImportOptions& options);

bool matches_glob(std::string_view glob, std::string_view name);

/// The precision that the options ask of a node, if any.
std::optional<Precision> precision_of(const ImportOptions& options, std::string_view node);

}  // namespace hone
