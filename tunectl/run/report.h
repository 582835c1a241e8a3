#pragma once

#include "engine/executor/context.h"

namespace hone {

struct RunReport {
  bool random_inputs = false, random_weights = false;
  bool timed = true;
  bool is_saved = false;
  std::vector<std::string> files;  ///< One for each output, or none.
  std::vector<double> step_us;     ///< One for each step, or none.
};

/// Times the engine if the report asks, and prints what `tunectl run` has found.
void print_run_report(const RunReport& report, engine::Context& context, bool json);

}  // namespace hone
