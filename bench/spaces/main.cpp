// hone-replay-space KERNEL_FILE REFERENCE TIMES SEEDS TRIALS IN_FLIGHT
//
// Runs the default search on a kernel file's configs, with recorded times in place of a device.
// Each line of TIMES is a time and a config; any other config fails. Prints each seed's best time.
#include <deque>
#include <map>

#include "builtin/catalogue.h"
#include "common/exit_code.h"
#include "common/text.h"
#include "graph/sources/file.h"
#include "graph/sources/lines.h"
#include "kernel_file/kernel_file.h"
#include "tuner/task_search.h"

namespace hone {
namespace {

using RecordedTimes = std::map<Config, double>;

RecordedTimes read_times(const char* path) {
  RecordedTimes times;
  const std::string text = SourceFile(path).read_all(size_t{1} << 30);
  for (LineReader lines(text); const std::optional<Line> line = lines.next();) {
    const size_t space = line->text.find(' ');
    const std::optional<double> time = parse_real(line->text.substr(0, space));
    if (!time) bad_input("line {} begins with no time", line->number);
    times[parse_config(line->text.substr(space + 1))] = *time;
  }
  return times;
}

/// A result arrives once `in_flight` trials are pending, as in a job.
tuner::Latency best_of_search(tuner::TaskSearch search, const RecordedTimes& times,
                              int64_t in_flight) {
  std::deque<tuner::Point> pending;
  while (!search.stop()) {
    while (std::ssize(pending) < in_flight && search.can_propose())
      pending.push_back(search.propose());
    const auto time = times.find(search.space().candidate(pending.front()).config);
    search.record(pending.front(), time == times.end() ? tuner::Latency() : time->second);
    pending.pop_front();
  }
  return search.log().best_us();
}

void replay_space(std::span<char*> words) {
  if (words.size() != 7) bad_input("it takes KERNEL_FILE REFERENCE TIMES SEEDS TRIALS IN_FLIGHT");
  const auto count = [&](size_t index) {
    return std::max<int64_t>(parse_integer(words[index]).value_or(1), 1);
  };
  const authored::SharedKernel kernel =
      authored::read_kernel_file(words[1], {.reference = words[2]}, builtin_catalogue().operators);
  const Template* family = kernel.get();
  const auto space = std::make_shared<tuner::SearchSpace>(
      kernel->workloads().at(0), typical_device(80), std::span(&family, 1));
  const RecordedTimes times = read_times(words[3]);
  for (int64_t seed = 0; seed < count(4); ++seed) {
    const tuner::SearchOptions options{.seed = static_cast<uint64_t>(seed),
                                       .max_trials = static_cast<int>(count(5))};
    fmt::print("{}\n", best_of_search({space, options}, times, count(6))
                           .value_or(std::numeric_limits<double>::infinity()));
  }
}

}  // namespace
}  // namespace hone

int main(int argc, char** argv) {
  return hone::run_reporting_errors("hone-replay-space", [&] {
    hone::replay_space({argv, static_cast<size_t>(argc)});
  });
}
