#include "graph/options.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.h"
#include "common/text.h"
#include "graph/limits.h"

namespace hone {
namespace {

std::optional<ExtentRange> parse_extent_range(std::string_view text) {
  const size_t dots = text.find("..");
  const std::optional<int64_t> least = parse_integer(trim(text.substr(0, dots)));
  const auto most = dots == text.npos ? least : parse_integer(trim(text.substr(dots + 2)));
  if (!least || !most) return std::nullopt;
  return ExtentRange{*least, *most};
}

std::vector<ExtentRange> parse_ranged_shape(std::string_view shape, std::string_view flag) {
  std::vector<ExtentRange> extents;
  for (const std::string_view piece : split(shape, "xX,")) {
    const std::optional<ExtentRange> range = parse_extent_range(piece);
    if (!range) {
      bad_input(
          "--input \"{}\": \"{}\" is not an extent; write a shape like 1x3x416x416 or 1..32x1..512",
          clean_text(flag, 100), clean_text(piece, 40));
    }
    extents.push_back(*range);
  }
  return extents;
}

void check_batch(ExtentRange batch) {
  if (batch.least > batch.most) bad_input("--batch {} ends before it starts", to_text(batch));
  if (batch.least < 1 || batch.most > kMaxExtent) {
    bad_input("--batch is {}; it must be from 1 to {}", to_text(batch), kMaxExtent);
  }
}

void check_input(const RangedInput& input) {
  const std::string name = clean_text(input.name, 100);
  if (input.shapes.size() > kMaxBatches) {
    bad_input("--input {} has {} shapes; the limit is {}", name, input.shapes.size(), kMaxBatches);
  }
  for (const std::vector<ExtentRange>& shape : input.shapes) {
    if (shape.size() > kMaxRank) {
      bad_input("--input {} has {} axes; the limit is {}", name, shape.size(), kMaxRank);
    }
    if (shape.size() != input.shapes.front().size()) {
      bad_input("--input {} lists shapes with different numbers of axes", name);
    }
    for (const ExtentRange extent : shape) {
      if (extent.least > extent.most) {
        bad_input("--input {} has the range {}, which ends before it starts", name,
                  to_text(extent));
      }
      // An extent of 0 is real: a decoder's first step has an empty cache.
      if (extent.least < 0 || extent.most > kMaxExtent) {
        bad_input("--input {} has an extent of {}; it must be from 0 to {}", name, to_text(extent),
                  kMaxExtent);
      }
    }
  }
}

}  // namespace

void add_input(ImportOptions& options, std::string_view text) {
  const size_t equals = text.rfind('=');
  if (equals == std::string_view::npos || equals == 0) {
    bad_input("--input \"{}\" must look like NAME=1x3x416x416", clean_text(text, 100));
  }
  RangedInput input{.name = std::string(trim(text.substr(0, equals)))};
  const std::string_view shapes = text.substr(equals + 1);
  if (shapes.empty()) {
    input.shapes.emplace_back();  // A scalar.
  } else {
    // Where there is no x, commas part the extents of one shape.
    const bool is_list = shapes.find_first_of("xX") != shapes.npos;
    for (const std::string_view shape : is_list ? split(shapes, ",") : std::vector{shapes}) {
      input.shapes.push_back(parse_ranged_shape(shape, text));
    }
  }
  if (input.shapes.size() > 1 || !std::ranges::all_of(input.shapes[0], &ExtentRange::is_single)) {
    options.ranged_inputs.push_back(std::move(input));
    return;
  }
  InputShape& fixed = options.inputs.emplace_back(InputShape{.name = input.name});
  for (const ExtentRange extent : input.shapes[0]) fixed.extents.push_back(extent.most);
}

void add_batches(ImportOptions& options, std::string_view text) {
  for (const std::string_view piece : split(text, ",")) {
    const std::optional<ExtentRange> batch = parse_extent_range(piece);
    if (!batch) bad_input("--batch \"{}\" must look like 8, 1,8,32 or 1..32", clean_text(text, 60));
    if (batch->is_single()) {
      options.batches.push_back(batch->most);
    } else {
      options.batch_ranges.push_back(*batch);
    }
  }
}

RangedInput as_ranged(const InputShape& input) {
  RangedInput ranged{.name = input.name};
  ranged.shapes.emplace_back();
  for (const int64_t extent : input.extents) ranged.shapes[0].push_back({extent, extent});
  return ranged;
}

std::string to_text(const ExtentRange& range) {
  return range.is_single() ? std::to_string(range.most)
                           : fmt::format("{}..{}", range.least, range.most);
}

std::string to_text(const std::vector<ExtentRange>& shape) {
  std::vector<std::string> extents;
  for (const ExtentRange& extent : shape) extents.push_back(to_text(extent));
  return fmt::to_string(fmt::join(extents, "x"));
}

std::string to_text(const RangedInput& input) {
  std::vector<std::string> shapes;
  for (const std::vector<ExtentRange>& shape : input.shapes) shapes.push_back(to_text(shape));
  return fmt::format("{}={}", input.name, fmt::join(shapes, ","));
}

std::string to_text(const InputShape& input) {
  return fmt::format("{}={}", input.name, fmt::join(input.extents, "x"));
}

PrecisionRule parse_precision_rule(std::string_view text) {
  const size_t equals = text.rfind('=');
  if (equals == std::string_view::npos || equals == 0) {
    bad_input("--precision-for \"{}\" must look like 'conv1*=fp32'", clean_text(text, 100));
  }
  return {std::string(trim(text.substr(0, equals))),
          parse_precision(trim(text.substr(equals + 1)))};
}

std::string to_text(const PrecisionRule& rule) {
  return fmt::format("{}={}", rule.glob, to_text(rule.precision));
}

void check(const ImportOptions& options) {
  if (const size_t count = options.batches.size() + options.batch_ranges.size();
      count > kMaxBatches) {
    bad_input("--batch has {} sizes; the limit is {}", count, kMaxBatches);
  }
  for (const int64_t batch : options.batches) check_batch({batch, batch});
  for (const ExtentRange batch : options.batch_ranges) check_batch(batch);
  std::vector<RangedInput> inputs = options.ranged_inputs;
  for (const InputShape& input : options.inputs) inputs.push_back(as_ranged(input));
  if (std::max(inputs.size(), options.precision_for.size()) > kMaxOptionEntries) {
    bad_input("--input and --precision-for may each be given {} times", kMaxOptionEntries);
  }
  for (const RangedInput& input : inputs) {
    check_input(input);
    if (std::ranges::count(inputs, input.name, &RangedInput::name) > 1) {
      bad_input("--input {} is given twice", clean_text(input.name, 100));
    }
  }
  for (const PrecisionRule& rule : options.precision_for) {
    if (rule.glob.size() > kMaxNameBytes) {
      bad_input("a --precision-for pattern is longer than the limit of {} bytes", kMaxNameBytes);
    }
  }
}

std::vector<std::optional<ExtentRange>> batch_ranges_of(const ImportOptions& options) {
  std::vector<std::optional<ExtentRange>> batches;
  for (const int64_t batch : options.batches) batches.emplace_back(ExtentRange{batch, batch});
  batches.insert(batches.end(), options.batch_ranges.begin(), options.batch_ranges.end());
  if (batches.empty()) batches.emplace_back();
  return batches;
}

std::optional<Precision> precision_of(const ImportOptions& options, std::string_view node) {
  for (auto rule = options.precision_for.rbegin(); rule != options.precision_for.rend(); ++rule) {
    if (matches_glob(rule->glob, node)) return rule->precision;
  }
  return options.precision;
}

// fnmatch would give a meaning to the brackets and backslashes that real node names hold.
bool matches_glob(std::string_view glob, std::string_view name) {
  size_t in_glob = 0, in_name = 0;
  size_t after_star = std::string_view::npos, star_end = 0;
  while (in_name < name.size()) {
    const bool more = in_glob < glob.size();
    if (more && glob[in_glob] == '*') {
      after_star = ++in_glob;
      star_end = in_name;
    } else if (more && (glob[in_glob] == '?' || glob[in_glob] == name[in_name])) {
      ++in_glob;
      ++in_name;
    } else if (after_star != std::string_view::npos) {
      in_glob = after_star;
      in_name = ++star_end;
    } else {
      return false;
    }
  }
  return glob.find_first_not_of('*', in_glob) == std::string_view::npos;
}

}  // namespace hone
