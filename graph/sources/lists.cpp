#include "graph/sources/lists.h"

#include "common/error.h"
#include "common/text.h"
#include "graph/limits.h"
#include "graph/model/graph.h"
#include "graph/sources/lines.h"

namespace hone {

void WorkloadList::add(size_t line, Workload workload) {
  if (entries.size() == kMaxNodes)
    bad_input("the list is past the limit of {} workloads", kMaxNodes);
  entries.push_back({fmt::format("line {}", line), std::move(workload)});
}

WorkloadList read_workload_text(std::string_view text, const Operators& operators) {
  WorkloadList list;
  for (LineReader lines(text); const std::optional<Line> line = lines.next();) {
    check_length(*line);
    const size_t end = std::min(line->text.find_first_of("#@"), line->text.size());
    std::string fields(line->text.substr(0, end));
    const std::string_view rest = line->text.substr(end);
    for (char& letter : fields) letter = letter == ';' ? ' ' : letter;
    if (trim(fields).empty()) continue;
    try {
      const bool is_fusion = lower_case(fields).starts_with(kFusionPrefix);
      list.add(line->number, operators.parse(fields.substr(is_fusion ? kFusionPrefix.size() : 0)));
      list.entries.back().is_fusion = is_fusion;
      if (rest.starts_with('@') && rest.size() > 1) {
        list.entries.back().name = short_name(trim(rest.substr(1)));
      }
    } catch (const Error& error) {
      bad_input("line {}: {}", line->number, error.what());
    }
  }
  return list;
}

}  // namespace hone
