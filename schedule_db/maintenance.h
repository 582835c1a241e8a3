// Looks after a database file as a whole. All but the last throw kBadInput if there is none.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace hone {

/// Copies one moment of the database, even while a server writes it. `copy` must not exist, and
/// appears only when it is whole.
void back_up_database(const std::filesystem::path& file, const std::filesystem::path& copy);

/// What is wrong with its pages, references and artifacts; nothing if it is sound. It changes
/// nothing, and may run beside a server.
std::vector<std::string> check_database(const std::filesystem::path& file);

/// Deletes the trials from before that time, but for finalists and those of unfinished jobs, and
/// shrinks the file. Returns how many. Throws kUnavailable if another process is writing.
int64_t prune_database(const std::filesystem::path& file, int64_t before_unix_ms);

/// What it takes on disk, with its write-ahead log.
uintmax_t database_bytes(const std::filesystem::path& file);

}  // namespace hone
