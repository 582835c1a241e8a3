// An executable as a file:
//
//   the mark, 8 bytes
//   the description's size as a little-endian int64, and then that with every bit inverted
//   the description, and its seal
//   each constant, and its seal
//
// A seal is the SHA-256 of the seal before it and the SHA-256 of its section, all in hexadecimal.
// Later versions keep all up to the first seal.
#pragma once

#include <filesystem>

#include "common/output_file.h"
#include "engine/executor/executable.h"

namespace hone::engine {

extern const OutputKind kSavedEngine;

/// By its name, so that a damaged one is refused as what it is, or else by its mark.
bool is_saved_engine(const std::filesystem::path& path);

void write_executable(const Executable& executable, const ByteSink& file);

/// Reads the description; the constants stay in the file until they are streamed. Both throw
/// kBadInput for a file that is of another kind, cut short, damaged or from a later version.
Executable read_executable(const std::filesystem::path& path);

}  // namespace hone::engine
