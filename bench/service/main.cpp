#include "bench/service/load.h"
#include "common/exit_code.h"
#include "common/text.h"

namespace hone::load {
namespace {

/// Of `stream`: what eight GPUs report.
constexpr double kStreamedTrialsASecond = 400;

void run(std::string_view command, const std::string& target, int64_t count) {
  if (count > 0 && command == "fill") return fill(target, count);
  if (count > 0 && command == "queries") return measure_queries(target, count);
  if (count > 0 && command == "meanwhile") return measure_queries_meanwhile(target, count);
  if (count <= 0 || count > 1000 || (command != "workers" && command != "stream")) {
    bad_input(
        "use: fill FILE TRIALS, queries|meanwhile HOST:PORT TRIALS, or workers|stream HOST:PORT "
        "COUNT");
  }
  const auto [trials, seconds] = simulate_workers(
      target, {.workers = static_cast<int>(count),
               .most_trials_a_second = command == "stream" ? kStreamedTrialsASecond : 0});
  fmt::print("{} workers: {} trials in {:.1f} s, {:.0f} a second\n", count, trials, seconds,
             static_cast<double>(trials) / seconds);
}

}  // namespace
}  // namespace hone::load

int main(int argc, char** argv) {
  std::vector<std::string> words(argv, argv + argc);
  words.resize(4);
  return hone::run_reporting_errors("hone-load", [&] {
    hone::load::run(words[1], words[2], hone::parse_integer(words[3]).value_or(0));
  });
}
