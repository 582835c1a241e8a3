// The records on a server or in a database file. Any thread may call any method, and each throws
// the Error that the server threw, or kUnavailable.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "catalogue/catalogue.h"
#include "client/store_address.h"
#include "hone/v1/query_service.pb.h"
#include "hone/v1/tuning_service.pb.h"
#include "workload/device.h"

namespace hone {

class ScheduleReader;

enum class RecordChange { kReportFailure, kPin, kUnpin, kRevoke, kAllow, kDisallow };

class Store {
 public:
  using OnStatus = std::function<void(const v1::JobStatus&)>;

  Store(StoreAddress address, Catalogue catalogue)
      : address_(std::move(address)), catalogue_(std::move(catalogue)) {}
  virtual ~Store() = default;

  const StoreAddress& address() const { return address_; }
  const Catalogue& catalogue() const { return catalogue_; }

  /// For any number of workloads, and with no recipe deferred.
  v1::GetBestReply best(const v1::GetBestRequest& request);
  virtual v1::Answer record(int64_t id) = 0;
  virtual std::vector<Device> devices() = 0;
  /// The latest ones.
  virtual v1::JobList jobs() = 0;
  virtual std::optional<std::string> artifact(const std::string& hash) = 0;
  /// Null for a server. Valid until the next call, so not for a store that threads share.
  virtual const ScheduleReader* database() = 0;

  // A file is only read, so it refuses the rest.
  virtual v1::Answer change(RecordChange change, int64_t id, const std::string& message) = 0;
  /// The job takes the catalogue's authored kernels with it.
  virtual v1::JobStatus submit(const v1::JobSpec& spec, std::string_view source) = 0;
  virtual v1::JobStatus status(int64_t job) = 0;
  /// Gives each status to `on_status` until the job ends or `stop` is requested.
  virtual void watch(int64_t job, const std::stop_token& stop, const OnStatus& on_status) = 0;
  virtual v1::JobStatus cancel(int64_t job) = 0;
  virtual v1::WorkerList workers() = 0;
  virtual std::string document(const v1::DocumentRequest& request) = 0;

 private:
  virtual v1::GetBestReply ask(const v1::GetBestRequest& request) = 0;
  void fetch_deferred(v1::GetBestRequest request, v1::GetBestReply& reply);

  StoreAddress address_;
  Catalogue catalogue_;
};

std::unique_ptr<Store> open_store(const StoreAddress& address, const Catalogue& catalogue);
std::unique_ptr<Store> open_file_store(const StoreAddress& address, const Catalogue& catalogue);
std::unique_ptr<Store> open_server_store(const StoreAddress& address, const Catalogue& catalogue);

}  // namespace hone
