// Runs each task on seeded random inputs against a float64 reference, with the bounds that Hone
// validated it by, checks that NaN and infinities pass, and times it beside its record.
//
//   self_check [--within PERCENT]
//
// It exits with 1 if a task is wrong, or if the total is slower than recorded by over PERCENT.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>

#include "cases.h"

namespace {

void require(const char* message) {
  if (message != nullptr) throw std::runtime_error(message);
}

class Trial {
 public:
  Trial(Device& device, const Case& task, const Round& round)
      : device_(device), case_(task), round_(round) {
    for (const Allocation& each : task.allocations) {
      given_.at[each.slot] = allocate(each.bytes);
      device_.set_bytes(address_of(each.slot), kPoison, each.bytes);
    }
    for (Input input : round.inputs) {
      input.fill.tensor.address = given_.at[input.slot];
      device_.fill(input.fill);
    }
    for (const Patch& patch : round.patches) {
      device_.copy(address_of(patch.slot) + patch.offset_bytes, patch.bytes.data(),
                   patch.bytes.size());
    }
    wanted_ = given_;
    for (const Output& output : round.outputs)
      wanted_.at[output.slot] = allocate(answer_bytes(output));
    if (task.compute_reference) {
      task.compute_reference(device_, wanted_);
    } else {
      answer_on_host();
    }
    std::memcpy(&buffers_, given_.at, sizeof buffers_);
    require(case_.task->pack(&buffers_, device_.stream()));
  }

  void call() { require(case_.launch(&buffers_, device_.stream())); }

  /// Gives the error in norm, or throws.
  double check() {
    for (const Output& output : round_.outputs) {
      device_.set_bytes(address_of(output.slot), kPoison,
                        output.tensor.span * output.element_bytes);
    }
    for (size_t i = 0; i < starts_.size(); ++i)
      device_.copy(address_of(case_.allocations[i].slot), starts_[i].data(), starts_[i].size());
    call();
    double error = 0;
    for (const Output& output : round_.outputs) error = std::max(error, judge(output));
    return error;
  }

 private:
  using HostArrays = std::vector<std::vector<char>>;

  static size_t answer_bytes(const Output& output) {
    return output.elements * std::max(output.element_bytes, 4);
  }
  static std::vector<void*> addresses(HostArrays& arrays) {
    std::vector<void*> all;
    for (std::vector<char>& array : arrays) all.push_back(array.data());
    return all;
  }

  void answer_on_host() {
    HostArrays answers;
    for (const Allocation& each : case_.allocations) {
      device_.copy(starts_.emplace_back(each.bytes).data(), address_of(each.slot), each.bytes);
      answers.emplace_back();
      for (const Output& output : round_.outputs) {
        if (output.slot == each.slot) answers.back().resize(answer_bytes(output));
      }
    }
    case_.set_values(addresses(starts_).data());
    HostArrays arrays = starts_;
    std::vector<double> sizes(arrays.size());
    case_.compute_answers(addresses(arrays).data(), addresses(answers).data(), sizes.data());
    for (size_t i = 0; i < answers.size(); ++i) {
      const int slot = case_.allocations[i].slot;
      usual_sizes_[slot] = sizes[i];
      if (!answers[i].empty())
        device_.copy(reinterpret_cast<void*>(wanted_.at[slot]), answers[i].data(),
                     answers[i].size());
    }
  }

  Word allocate(size_t bytes) {
    return reinterpret_cast<Word>(memory_.emplace_back(device_.allocate(bytes)).get());
  }
  char* address_of(int slot) const { return reinterpret_cast<char*>(given_.at[slot]); }
  [[noreturn]] void refuse(const std::string& flaw) const {
    throw std::runtime_error(std::string(round_.label) + ": " + flaw);
  }

  double judge(const Output& output) {
    Comparison job{output.tensor,
                   wanted_.at[output.slot],
                   output.absolute * (output.scales_with_reference ? usual_sizes_[output.slot] : 1),
                   output.relative,
                   ~0ULL >> (64 - 8 * output.element_bytes),
                   output.spread_begin,
                   output.spread_end};
    job.output.address = given_.at[output.slot];
    const Tally tally = device_.compare(job);
    if (tally.wrong != 0) refuse(std::to_string(tally.wrong) + " wrong outputs");
    if (tally.gaps_written != 0) refuse("it wrote into the gaps of the pitch");
    const double count = static_cast<double>(output.elements);
    const double size = std::sqrt(tally.reference_squares / count);
    const double most = output.noise * std::max(output.least_size, size) + output.rounding * size;
    if (tally.error_squares > (output.counts_steps ? count / 8 + 2 : count * most * most)) {
      refuse("the error in norm is too large");
    }
    return std::sqrt(tally.error_squares / std::max(tally.reference_squares, 1e-30));
  }

  Device& device_;
  const Case& case_;
  const Round& round_;
  std::vector<std::shared_ptr<void>> memory_;
  Buffers given_{}, wanted_{};  ///< The second has the reference's results for outputs.
  hone_buffers buffers_{};
  HostArrays starts_;  ///< With a reference on the host: each array before a call.
  std::map<int, double> usual_sizes_;
};

void print_times(double us, double recorded_us) {
  std::printf(" %12.2f", us);
  if (recorded_us > 0) std::printf(" %12.2f %6.3f", recorded_us, us / recorded_us);
  std::printf("\n");
}

int run(double within_percent) {
  Device device;
  int number = 0, failures = 0;
  double total_us = 0, compared_us = 0, recorded_us = 0;
  std::printf("%4s  %-10s %9s %12s %12s %6s\n", "Task", "Kernel", "Error", "Time us", "Recorded us",
              "Ratio");
  for (const Case& task : all_cases()) {
    std::printf("%4d  %-10s", ++number, task.kernel);
    try {
      for (size_t i = 1; i < task.rounds.size(); ++i) Trial(device, task, task.rounds[i]).check();
      for (const Case& size : task.smaller) {
        for (const Round& round : size.rounds) Trial(device, size, round).check();
      }
      Trial trial(device, task, task.rounds[0]);
      trial.check();
      const double us = device.time_us([&] { trial.call(); });
      const double error = trial.check();
      std::printf(" %9.2e", error);
      print_times(us, task.recorded_us);
      total_us += task.nodes * us;
      compared_us += task.recorded_us > 0 ? task.nodes * us : 0;
      recorded_us += task.nodes * task.recorded_us;
    } catch (const std::exception& error) {
      std::printf(" FAILED: %s\n", error.what());
      ++failures;
    }
  }
  std::printf("%-26s", "Total");
  print_times(total_us, total_us == compared_us ? recorded_us : 0);
  std::printf("%d of %d tasks are right\n", number - failures, number);
  if (within_percent < 0) return failures == 0 ? 0 : 1;
  const bool in_time = recorded_us > 0 && compared_us <= recorded_us * (1 + within_percent / 100);
  std::printf("The total is %swithin %g%% of a recorded one\n", in_time ? "" : "NOT ",
              within_percent);
  return failures == 0 && in_time ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  double within_percent = -1;
  if (argc > 1) {
    char* end = nullptr;
    if (argc == 3 && std::strcmp(argv[1], "--within") == 0) {
      within_percent = std::strtod(argv[2], &end);
    }
    if (!(within_percent >= 0) || end == argv[2] || *end != '\0') {
      std::fprintf(stderr, "usage: %s [--within PERCENT]\n", argv[0]);
      return 2;
    }
  }
  try {
    return run(within_percent);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return 1;
  }
}
