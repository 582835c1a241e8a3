#pragma once

#include "engine/executor/context.h"

namespace hone {

struct RunReport {
  bool random_inputs = false, random_weights = false;
  bool is_saved = false;
  std::vector<std::string> files;  ///< One for each output, or none.
  std::optional<SampleSummary> pass;
  std::vector<double> step_us;  ///< One for each step, or none.
};

/// Prints what `tunectl run` has found. With a pass, it first times each kind of step.
void print_run_report(const RunReport& report, engine::Context& context, bool json);

}  // namespace hone
