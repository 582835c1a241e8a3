#include "bench/sweep/listing.h"

#include <algorithm>

#include "builtin/catalogue.h"
#include "common/csv.h"
#include "common/error.h"
#include "common/text.h"

namespace hone {

std::vector<ListedConfig> parse_listing(std::string_view text) {
  const std::vector<CsvRecord> rows = parse_csv(text);
  if (rows.size() < 2) bad_input("it needs a header and at least one row");
  const std::vector<std::string>& header = rows[0].cells;
  const auto column = [&](std::string_view name) {
    const auto found = std::ranges::find(header, name, trim);
    if (found == header.end()) bad_input("it has no column \"{}\"", name);
    return static_cast<size_t>(found - header.begin());
  };
  const size_t workload = column("workload"), family = column("template"),
               config = column("config");
  std::vector<ListedConfig> listing;
  for (size_t i = 1; i < rows.size(); ++i) {
    const std::vector<std::string>& row = rows[i].cells;
    try {
      if (row.size() != header.size())
        bad_input("it has {} fields, not {}", row.size(), header.size());
      ListedConfig listed{builtin_catalogue().operators.parse(row[workload]),
                          std::string(trim(row[family])), parse_config(lower_case(row[config]))};
      if (!library_named(listed.family) &&
          builtin_catalogue().find_template(listed.family) == nullptr) {
        bad_input("there is no template \"{}\"", clean_text(listed.family, 60));
      }
      if (std::ranges::count(listing, listed) == 0) listing.push_back(std::move(listed));
    } catch (const Error& error) {
      bad_input("row {}: {}", i + 1, error.what());
    }
  }
  return listing;
}

std::optional<RecipeKind> library_named(std::string_view family) {
  if (family == "cudnn") return RecipeKind::kCudnn;
  if (family == "cublaslt") return RecipeKind::kCublasLt;
  return std::nullopt;
}

}  // namespace hone
