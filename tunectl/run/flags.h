// The flags of `run` and `build`.
#pragma once

#include <string>
#include <vector>

#include "tunectl/commands.h"

namespace hone {

struct RunFlags {
  std::vector<std::string> data;  ///< Each NAME=FILE.
  std::vector<std::string> outputs;
  std::string weights;
  bool random_weights = false;
  bool tune = false;
  bool no_vendor = false;
  bool no_dependent_launch = false;
  SubmitFlags submit;

  std::string folder;  ///< Of `run` alone, as is the next.
  bool profile = false;
  std::string file;  ///< Of `build` alone, as is the next.
  bool fallback = false;
};

// The command has the source's flags and --device already.
void add_run_flags(CLI::App& command, RunFlags& flags);
void add_build_flags(CLI::App& command, RunFlags& flags);

/// Throws kBadInput if any flag was given that only a model takes.
void refuse_model_flags(const CLI::App& command);

}  // namespace hone
