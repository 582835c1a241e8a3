#include "schedule_db/stored_kernels.h"

#include <functional>
#include "authored/kernel_operator.h"
#include "common/error.h"
#include "schedule_db/reader.h"
#include "schedule_db/sql.h"

namespace hone {

bool StoredKernels::has_table() const { return connection_.integer("PRAGMA user_version") >= 2; }

authored::SharedKernel StoredKernels::load(std::string_view definition_hash) const {
  std::optional<std::string> bytes = db_.artifact(definition_hash);
  try {
    return bytes ? authored::load_kernel(std::move(*bytes), db_.catalogue().operators) : nullptr;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadInput) throw;
    return nullptr;
  }
}

authored::SharedKernel StoredKernels::of(const Record& record) const {
  if (!record.is_authored() || !has_table()) return nullptr;
  sql::Rows row = connection_.query(
      "SELECT definition FROM authored_kernels WHERE template_hash = ? AND name = ?",
      record.template_hash, record.template_name);
  return row.next() ? load(row.text(0)) : nullptr;
}

std::vector<authored::SharedKernel> StoredKernels::latest_for(const Workload& workload) const {
  std::vector<authored::SharedKernel> kernels;
  if (!has_table()) return kernels;
  sql::Rows row = connection_.query(
      "SELECT definition, max(id) FROM authored_kernels WHERE subject = ? GROUP BY name",
      authored::subject_of(workload));
  while (row.next()) {
    authored::SharedKernel kernel = load(row.text(0));
    if (kernel && db_.catalogue().find_template(kernel->name()) == nullptr)
      kernels.push_back(std::move(kernel));
  }
  return kernels;
}

std::vector<authored::SharedKernel> StoredKernels::of_job(int64_t job) const {
  std::vector<authored::SharedKernel> kernels;
  for (sql::Rows row = connection_.query(
           "SELECT definition FROM job_kernels WHERE job = ? ORDER BY rowid", job);
       row.next();) {
    if (!kernels.emplace_back(load(row.text(0)))) bad_input("its kernel cannot be read");
  }
  return kernels;
}

bool StoredKernels::is_latest(const Record& record) const {
  return has_table() &&
         connection_.integer(
             "SELECT template_hash = ? FROM authored_kernels WHERE subject = ? AND name = ? "
             "ORDER BY id DESC LIMIT 1",
             record.template_hash, authored::subject_of(record.key.workload),
             record.template_name) == 1;
}

bool StoredKernels::withholds(const Record& record) const {
  if (authored::is_authored(record.key.workload)) return false;
  return !has_table() ||
         connection_.integer("SELECT allowed FROM authored_kernels WHERE template_hash = ?",
                             record.template_hash) != 1;
}

Catalogue catalogue_for(const ScheduleReader& db, const Record& record) {
  if (!record.is_authored()) return db.catalogue();
  const authored::SharedKernel kernel = db.kernels().of(record);
  const Catalogue alone{.operators = db.catalogue().operators};
  return kernel ? authored::with_kernels(alone, {&kernel, 1}) : alone;
}

Catalogue catalogue_for(const ScheduleReader& db, const Workload& workload) {
  Catalogue catalogue = db.catalogue();
  if (authored::is_authored(workload))
    std::erase_if(catalogue.templates, std::mem_fn(&Template::predicts_time));
  return authored::with_kernels(std::move(catalogue), db.kernels().latest_for(workload));
}

}  // namespace hone
