#pragma once

#include "tunectl/run/flags.h"

namespace hone {

/// `command` is the one that was parsed.
void run_model(const CommonFlags& where, const SourceOptions& source, const RunFlags& flags,
               const CLI::App& command);
void run_build(const CommonFlags& where, const SourceOptions& source, const RunFlags& flags);
void run_inspect(const std::string& file, bool json);

}  // namespace hone
