// The kernels that users have sent. A file of the first schema, which a reader cannot upgrade, has
// none.
#pragma once

#include "authored/kernel.h"
#include "schedule_db/record.h"

namespace hone {

class ScheduleReader;
namespace sql {
class Connection;
}

class StoredKernels {
 public:
  StoredKernels(const ScheduleReader& db, sql::Connection& connection)
      : db_(db), connection_(connection) {}

  /// Null unless the record is of one, and its definition is here.
  authored::SharedKernel of(const Record& record) const;
  /// The latest of each name.
  std::vector<authored::SharedKernel> latest_for(const Workload& workload) const;
  /// Throws kBadInput if one cannot be read.
  std::vector<authored::SharedKernel> of_job(int64_t job) const;

  // These two take a record of one.

  bool is_latest(const Record& record) const;
  /// Whether it is for a built-in operator, and the database's owner has not allowed it.
  bool withholds(const Record& record) const;

 private:
  bool has_table() const;
  /// Null if it is missing, or this Hone cannot read it.
  authored::SharedKernel load(std::string_view definition_hash) const;

  const ScheduleReader& db_;
  sql::Connection& connection_;
};

/// The database's catalogue, with the record's own kernel if it is an authored one.
Catalogue catalogue_for(const ScheduleReader& db, const Record& record);
/// The same, with the latest kernels for a workload.
Catalogue catalogue_for(const ScheduleReader& db, const Workload& workload);

}  // namespace hone
