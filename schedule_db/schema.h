// Opens a file as a database of this version's schema. A foreign or newer file is refused before
// anything is written to it.
#pragma once

#include <filesystem>
#include <memory>

#include "schedule_db/sql.h"

namespace hone {

inline constexpr int kSchemaVersion = 2;

/// Creates or upgrades the file. The caller holds the writer lock, and gives the result a Journal.
std::unique_ptr<sql::Connection> open_for_writing(const std::filesystem::path& file);

/// A file that is missing, or has no schema yet, gives an empty database in memory.
std::unique_ptr<sql::Connection> open_for_reading(const std::filesystem::path& file);

}  // namespace hone
