#include "client/store.h"
#include "hone/v1/query_service.grpc.pb.h"
#include "hone/v1/tuning_service.grpc.pb.h"
#include "rpc/channel.h"
#include "rpc/submit.h"
#include "workload/wire.h"

namespace hone {
namespace {

constexpr std::chrono::seconds kStoreCallLimit(120);

class ServerStore final : public Store {
 public:
  ServerStore(std::string address, const std::shared_ptr<grpc::Channel>& channel)
      : address_(std::move(address)), channel_(channel), query_(channel), tuning_(channel) {}

  v1::Answer record(int64_t id) override {
    return call(query_, &Query::GetRecord, record_request(id, ""));
  }

  std::vector<Device> devices() override {
    const v1::DeviceList list = call(tuning_, &Tuning::ListDevices, v1::ListRequest());
    std::vector<Device> known;
    for (const v1::Device& device : list.devices()) known.push_back(from_proto(device));
    return known;
  }

  v1::Answer change(RecordChange change, int64_t id, const std::string& message) override {
    constexpr std::array kMethods{&Query::ReportFailure, &Query::PinRecord, &Query::UnpinRecord,
                                  &Query::RevokeRecord};
    return call(query_, kMethods.at(static_cast<size_t>(change)), record_request(id, message));
  }

  v1::JobStatus submit(const v1::JobSpec& spec, std::string_view source) override {
    devices();  // This one may not be repeated, so another call tries the connection.
    return upload_job(tuning_, address_, spec, source);
  }

  v1::JobStatus status(int64_t job) override {
    let_reconnect(*channel_);
    const auto context = call_context(kStoreCallLimit);
    const auto stream = tuning_.Watch(context.get(), job_request(job));
    v1::JobStatus status;
    const bool received = stream->Read(&status);
    if (received) context->TryCancel();
    const grpc::Status ending = stream->Finish();
    if (received) return status;
    check_status(ending, address_);
    fail(ErrorKind::kUnavailable, "the server at {} sent no status", address_);
  }

  v1::JobStatus cancel(int64_t job) override {
    return call(tuning_, &Tuning::Cancel, job_request(job));
  }

 private:
  using Query = v1::QueryService::Stub;
  using Tuning = v1::TuningService::Stub;

  v1::GetBestReply ask(const v1::GetBestRequest& request) override {
    return call(query_, &Query::GetBest, request);
  }

  template <class Stub, class Request, class Reply>
  Reply call(Stub& stub, grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Reply*),
             const Request& request) {
    Reply reply;
    const auto attempt = [&] {
      return (stub.*method)(call_context(kStoreCallLimit).get(), request, &reply);
    };
    let_reconnect(*channel_);
    // An idle connection shows only now that its server has restarted. These calls may be repeated.
    const grpc::Status first = attempt();
    check_status(first.error_code() == grpc::UNAVAILABLE ? attempt() : first, address_);
    return reply;
  }

  static v1::RecordRequest record_request(int64_t id, const std::string& message) {
    v1::RecordRequest request;
    request.set_record(id);
    request.set_message(message);
    return request;
  }

  static v1::JobRequest job_request(int64_t job) {
    v1::JobRequest request;
    request.set_job(job);
    return request;
  }

  std::string address_;
  std::shared_ptr<grpc::Channel> channel_;
  Query query_;
  Tuning tuning_;
};

}  // namespace

std::unique_ptr<Store> open_server_store(const StoreAddress& address) {
  const std::optional<Login> login = login_for(address.server, address.token, address.ca_file);
  return std::make_unique<ServerStore>(address.server, open_channel(address.server, login));
}

}  // namespace hone
