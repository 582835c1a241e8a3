// What each command does once its flags are read. Results go to stdout, and progress and notices to
// stderr. A command that fails, or finds no record, throws after it has printed what it has.
#pragma once

#include <optional>
#include <string>

#include "client/store.h"
#include "tunectl/flags/source_options.h"
#include "workload/trial.h"

namespace hone {

/// --server or --db, --device and --json.
struct CommonFlags {
  const Catalogue& catalogue;
  StoreAddress store;
  std::string device;
  bool json = false;

  std::unique_ptr<Store> open() const { return open_store(store, catalogue); }
};

struct SubmitFlags {
  v1::TuningOptions tuning;
  bool detach = false;
  bool verbose = false;
};
void run_submit(const CommonFlags& common, const Source& source, const SubmitFlags& flags);

void run_tasks(const CommonFlags& common, const Source& source, CacheMode cache);
void run_best(const CommonFlags& common, const Source& source, CacheMode cache, bool use_fallback,
              const std::string& lock);

void run_watch(const CommonFlags& common, int64_t job);
void run_cancel(const CommonFlags& common, int64_t job);
void run_report(const CommonFlags& common, int64_t job, const std::string& file);
/// The latest with a trial of the source's one task. Throws kNotFound if there is none.
int64_t latest_job_of(const CommonFlags& common, const Source& source);
void run_jobs(const CommonFlags& common);
void run_workers(const CommonFlags& common);
void run_devices(const CommonFlags& common);

struct RecordFlags {
  int64_t id = 0;
  std::string reason;
};
/// `change` is any but kReportFailure.
void run_record_change(const CommonFlags& common, RecordChange change, const RecordFlags& flags);

struct TrialsFlags {
  std::optional<int64_t> job;
  std::string workload;
  std::string outcome;
  std::string template_name;
  int64_t limit = 1000;
  bool csv = false;
  bool t4 = false;
};
void run_trials(const CommonFlags& common, const TrialsFlags& flags);
/// Throws kBadInput unless it has one task.
std::string only_workload_of(const CommonFlags& common, const Source& source);

struct ExplainFlags {
  std::optional<std::string> node;
  std::optional<int> task;  ///< From 1.
  CacheMode cache = CacheMode::kWarm;
  bool source = false;
  bool rerun = false;
  bool allow_authored_kernels = false;
};
void run_explain_tasks(const CommonFlags& common, const Source& source, const ExplainFlags& flags);
void run_explain_trial(const CommonFlags& common, int64_t id, const ExplainFlags& flags);

void run_doctor(const CommonFlags& common);

}  // namespace hone
