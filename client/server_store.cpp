#include <mutex>

#include "authored/kernel.h"
#include "client/answer_check.h"
#include "client/forking.h"
#include "client/store.h"
#include "hone/v1/query_service.grpc.pb.h"
#include "hone/v1/tuning_service.grpc.pb.h"
#include "rpc/channel.h"
#include "rpc/submit.h"
#include "workload/wire.h"

namespace hone {
namespace {

constexpr std::chrono::seconds kStoreCallLimit(120);

/// Where gRPC was started. A child shares that process's sockets and poller, so it would read its
/// replies, or wait for threads that it lacks, even on a new channel.
const Birthplace& grpc_home() {
  static const Birthplace home;
  return home;
}

struct ServerStubs {
  explicit ServerStubs(const std::shared_ptr<grpc::Channel>& opened)
      : channel(opened), query(opened), tuning(opened) {}
  std::shared_ptr<grpc::Channel> channel;
  v1::QueryService::Stub query;
  v1::TuningService::Stub tuning;
};

class ServerStore final : public Store {
 public:
  ServerStore(const StoreAddress& given, const Catalogue& known)
      : Store(given, known),
        login_(login_for(given.server(), given.options().token, given.options().ca_file)) {}
  ~ServerStore() override {
    // Closing it in a child would shut the parent's connection down.
    if (stubs_ && !grpc_home().is_here()) std::ignore = stubs_.release();
  }

  v1::Answer record(int64_t id) override {
    v1::Answer answer = call(stubs().query, &Query::GetRecord, record_request(id, ""));
    check_fetched(id, answer, catalogue().operators);
    return answer;
  }

  std::vector<Device> devices() override {
    const v1::DeviceList list = call(stubs().tuning, &Tuning::ListDevices, v1::ListRequest());
    std::vector<Device> known;
    for (const v1::Device& device : list.devices()) known.push_back(from_proto(device));
    return known;
  }

  v1::JobList jobs() override { return call(stubs().tuning, &Tuning::ListJobs, v1::ListRequest()); }

  std::optional<std::string> artifact(const std::string& hash) override {
    v1::GetArtifactRequest request;
    request.set_hash(hash);
    return read_chunks(stubs().query, &Query::GetArtifact, request);
  }

  const ScheduleReader* database() override { return nullptr; }

  v1::Answer change(RecordChange change, int64_t id, const std::string& message) override {
    constexpr std::array kMethods{&Query::ReportFailure, &Query::PinRecord,
                                  &Query::UnpinRecord,   &Query::RevokeRecord,
                                  &Query::AllowKernel,   &Query::DisallowKernel};
    return call(stubs().query, kMethods.at(static_cast<size_t>(change)),
                record_request(id, message));
  }

  v1::JobStatus submit(const v1::JobSpec& spec, std::string_view source) override {
    devices();  // This one may not be repeated, so another call tries the connection.
    std::vector<std::string_view> definitions;
    for (const auto& kernel : authored::kernels_in(catalogue()))
      definitions.emplace_back(kernel->definition());
    return upload_job(stubs().tuning, address().server(), spec, source, definitions);
  }

  v1::JobStatus status(int64_t job) override {
    let_reconnect(*stubs().channel);
    const auto context = call_context(kStoreCallLimit);
    const auto stream = stubs().tuning.Watch(context.get(), job_request(job));
    v1::JobStatus status;
    const bool received = stream->Read(&status);
    if (received) context->TryCancel();
    const grpc::Status ending = stream->Finish();
    if (received) return status;
    check_status(ending, address().server());
    fail(ErrorKind::kUnavailable, "the server at {} sent no status", address().server());
  }

  void watch(int64_t job, const std::stop_token& stop, const OnStatus& on_status) override {
    let_reconnect(*stubs().channel);
    grpc::ClientContext context;
    const std::stop_callback cancel_call(stop, [&] { context.TryCancel(); });
    const auto stream = stubs().tuning.Watch(&context, job_request(job));
    for (v1::JobStatus status; stream->Read(&status);) on_status(status);
    const grpc::Status ending = stream->Finish();
    if (!stop.stop_requested()) check_status(ending, address().server());
  }

  v1::JobStatus cancel(int64_t job) override {
    return call(stubs().tuning, &Tuning::Cancel, job_request(job));
  }

  v1::WorkerList workers() override {
    return call(stubs().tuning, &Tuning::ListWorkers, v1::ListRequest());
  }

  std::string document(const v1::DocumentRequest& request) override {
    return read_chunks(stubs().tuning, &Tuning::ReadDocument, request);
  }

 private:
  using Query = v1::QueryService::Stub;
  using Tuning = v1::TuningService::Stub;

  v1::GetBestReply ask(const v1::GetBestRequest& request) override {
    v1::GetBestReply reply = call(stubs().query, &Query::GetBest, request);
    check_answers(request, reply, catalogue().operators);
    return reply;
  }

  /// It connects at first use, so a client that is only made before a fork serves every child.
  ServerStubs& stubs() {
    if (!grpc_home().is_here()) {
      fail(ErrorKind::kUnavailable,
           "this process was forked from one that had called a server, and gRPC does not survive "
           "that; read the database file, {}",
           kForkAdvice);
    }
    const std::scoped_lock lock(mutex_);
    if (!stubs_) stubs_ = std::make_unique<ServerStubs>(open_channel(address().server(), login_));
    return *stubs_;
  }

  template <class Stub, class Request, class Reply>
  Reply call(Stub& stub, grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Reply*),
             const Request& request) {
    Reply reply;
    const auto attempt = [&] {
      return (stub.*method)(call_context(kStoreCallLimit).get(), request, &reply);
    };
    let_reconnect(*stubs().channel);
    // An idle connection shows only now that its server has restarted. These calls may be repeated.
    const grpc::Status first = attempt();
    check_status(first.error_code() == grpc::UNAVAILABLE ? attempt() : first, address().server());
    return reply;
  }

  template <class Stub, class Request, class Chunk>
  std::string read_chunks(Stub& stub,
                          std::unique_ptr<grpc::ClientReader<Chunk>> (Stub::*method)(
                              grpc::ClientContext*, const Request&),
                          const Request& request) {
    const auto context = call_context(kStoreCallLimit);
    const auto stream = (stub.*method)(context.get(), request);
    std::string bytes;
    for (Chunk chunk; stream->Read(&chunk);) bytes += chunk.data();
    check_status(stream->Finish(), address().server());
    return bytes;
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

  std::optional<Login> login_;
  std::mutex mutex_;
  std::unique_ptr<ServerStubs> stubs_;
};

}  // namespace

std::unique_ptr<Store> open_server_store(const StoreAddress& address, const Catalogue& catalogue) {
  return std::make_unique<ServerStore>(address, catalogue);
}

}  // namespace hone
