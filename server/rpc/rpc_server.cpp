#include "server/rpc/rpc_server.h"

#include <grpc/health/v1/health.pb.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <spdlog/spdlog.h>

#include "common/error.h"
#include "common/text.h"
#include "graph/limits.h"
#include "hone/v1/tuning_service.grpc.pb.h"
#include "hone/v1/worker_service.grpc.pb.h"
#include "schedule_db/wire.h"
#include "server/fleet/worker_wire.h"
#include "server/jobs/job_kernels.h"
#include "server/jobs/job_wire.h"
#include "server/queries/reader_pool.h"
#include "server/rpc/call_meter.h"
#include "server/rpc/credentials.h"
#include "server/rpc/local_listener.h"
#include "server/rpc/query_handler.h"
#include "server/rpc/refusing_server.h"
#include "server/rpc/stream_limit.h"
#include "server/web/dashboard.h"
#include "workload/wire.h"

namespace hone::server {
namespace {

using grpc::ServerContext;
using grpc::Status;

constexpr int kMaxUploads = 16;
constexpr int kMaxWatchers = 256;
/// Room for two calls from each of the most workers, the most streams, and queries beside them.
constexpr int kMaxCalls = 3'000;
constexpr int64_t kJobsListed = 1'000;
constexpr std::chrono::milliseconds kWatchPeriod{200};

}  // namespace

namespace rpc {

struct Backend {
  Settings settings;
  Coordinator& coordinator;
  ReaderPool readers;
  Gate* gate = nullptr;

  v1::JobStatus status(int64_t job) const {
    v1::JobStatus status;
    coordinator.inspect([&](const Scheduler& scheduler) { status = scheduler.status(job); });
    return status;
  }
};

/// `request` is the stream's first.
JobPlan receive_job(v1::SubmitRequest request, grpc::ServerReader<v1::SubmitRequest>& stream,
                    const Settings& settings) {
  if (!request.has_spec()) bad_input("a job must begin with its spec");
  check_request_size(request);
  const v1::JobSpec spec = request.spec();
  const std::vector<std::string> kernels(request.kernels().begin(), request.kernels().end());
  std::string source;
  do {
    if (source.size() + request.source().size() > kMaxSourceBytes) {
      bad_input("the source is larger than {} MiB; strip its weights", kMaxSourceBytes >> 20);
    }
    source += request.source();
  } while (stream.Read(&request));
  return plan_job_with_kernels(spec, source, kernels, settings.catalogue);
}

class TuningHandler final : public v1::TuningService::Service {
 public:
  explicit TuningHandler(Backend& backend) : backend_(backend) {}

  Status Submit(ServerContext* context, grpc::ServerReader<v1::SubmitRequest>* stream,
                v1::JobStatus* reply) override {
    return uploads_.admit([&] {
      v1::SubmitRequest first;
      if (!stream->Read(&first)) first.Clear();
      if (!first.kernels().empty()) {
        Status access = check_again(backend_.gate, *context, AccessRole::kAuthor);
        if (!access.ok()) return access;
      }
      return answer([&] { submit(*context, std::move(first), *stream, *reply); });
    });
  }

  Status Watch(ServerContext* context, const v1::JobRequest* request,
               grpc::ServerWriter<v1::JobStatus>* stream) override {
    return watchers_.admit([&] {
      Status access;
      const Status ending = answer(*request, [&] {
        while (!context->IsCancelled() && access.ok() && send_status(request->job(), *stream)) {
          backend_.coordinator.wait_for_end(request->job(), kWatchPeriod);
          access = check_again(backend_.gate, *context, AccessRole::kReader);
        }
      });
      return access.ok() ? ending : access;
    });
  }

  Status Cancel(ServerContext* /*context*/, const v1::JobRequest* request,
                v1::JobStatus* reply) override {
    return answer(*request, [&] {
      backend_.coordinator.change([&](Scheduler& scheduler) { scheduler.cancel(request->job()); });
      *reply = backend_.status(request->job());
    });
  }

  Status ListJobs(ServerContext* /*context*/, const v1::ListRequest* request,
                  v1::JobList* reply) override {
    return answer(*request, [&] {
      std::vector<StoredJob> jobs;
      backend_.readers.read([&](const ScheduleReader& db) { jobs = db.jobs(kJobsListed); });
      for (const StoredJob& job : jobs) {
        v1::JobStatus status = has_ended(job.state) ? to_proto(job) : backend_.status(job.id);
        status.clear_tasks();
        status.clear_skipped();
        status.clear_notices();
        status.clear_conversions();
        *reply->add_jobs() = status;
      }
    });
  }

  Status ListWorkers(ServerContext* /*context*/, const v1::ListRequest* request,
                     v1::WorkerList* reply) override {
    return answer(*request, [&] {
      backend_.coordinator.inspect(
          [&](const Scheduler& scheduler) { *reply = list_workers(scheduler.leases()); });
    });
  }

  Status ListDevices(ServerContext* /*context*/, const v1::ListRequest* request,
                     v1::DeviceList* reply) override {
    return answer(*request, [&] {
      backend_.readers.read([&](const ScheduleReader& db) {
        for (const Device& device : db.devices()) *reply->add_devices() = to_proto(device);
      });
    });
  }

  Status ReadDocument(ServerContext* /*context*/, const v1::DocumentRequest* request,
                      grpc::ServerWriter<v1::DocumentPiece>* stream) override {
    return answer(*request, [&] {
      send_in_pieces(read_live_document(backend_.coordinator, backend_.readers, request->name(),
                                        {request->fields().begin(), request->fields().end()}),
                     *stream);
    });
  }

 private:
  void submit(const ServerContext& context, v1::SubmitRequest first,
              grpc::ServerReader<v1::SubmitRequest>& stream, v1::JobStatus& reply) {
    JobPlan plan = receive_job(std::move(first), stream, backend_.settings);
    if (context.IsCancelled()) return;  // What arrived may be only a part of the source.
    int64_t job = 0;
    backend_.coordinator.change(
        [&](Scheduler& scheduler) { job = scheduler.submit(std::move(plan)); });
    reply = backend_.status(job);
  }

  /// Returns whether there is more to send.
  bool send_status(int64_t job, grpc::ServerWriter<v1::JobStatus>& stream) {
    const v1::JobStatus status = backend_.status(job);
    return stream.Write(status) && !has_ended(static_cast<JobState>(status.state()));
  }

  Backend& backend_;
  StreamLimit uploads_{kMaxUploads, "uploads"};
  StreamLimit watchers_{kMaxWatchers, "watchers"};
};

class WorkerHandler final : public v1::WorkerService::Service {
 public:
  explicit WorkerHandler(Backend& backend)
      : backend_(backend), expiry_ms_(static_cast<int>(backend.settings.expiry_s * 1000)) {}

  Status Register(ServerContext* /*context*/, const v1::RegisterRequest* request,
                  v1::RegisterReply* reply) override {
    return answer(*request, [&] {
      const WorkerInfo info = read_worker(*request, backend_.settings.catalogue);
      backend_.coordinator.change(
          [&](Scheduler& scheduler) { reply->set_worker(scheduler.add_worker(info)); });
      reply->set_expiry_ms(expiry_ms_);
    });
  }

  Status Lease(ServerContext* /*context*/, const v1::LeaseRequest* request,
               v1::LeaseReply* reply) override {
    return answer(*request, [&] {
      const std::vector<int64_t> held(request->held().begin(), request->held().end());
      const std::chrono::milliseconds wait(std::clamp(request->wait_ms(), 0, expiry_ms_ / 3));
      write_grant(backend_.coordinator.lease(request->worker(), held, request->draining(), wait),
                  *reply);
    });
  }

  Status Report(ServerContext* /*context*/, const v1::ReportRequest* request,
                v1::ReportReply* reply) override {
    return answer(*request, [&] {
      std::vector<ItemReport> items;
      for (const v1::ItemReport& item : request->items()) {
        items.push_back(read_report(item, backend_.settings.catalogue.operators));
        backend_.settings.let_queries_pass();
      }
      backend_.coordinator.change([&](Scheduler& scheduler) {
        const std::vector<int64_t> fences = scheduler.report(request->worker(), std::move(items));
        reply->mutable_completed()->Assign(fences.begin(), fences.end());
      });
    });
  }

 private:
  Backend& backend_;
  int expiry_ms_;
};

}  // namespace rpc

struct RpcServer::Parts {
  Parts(const Settings& settings, Coordinator& coordinator, Gate* gate)
      : backend{settings, coordinator, {settings.database, settings.catalogue}, gate} {}

  rpc::Backend backend;
  rpc::TuningHandler tuning{backend};
  rpc::QueryHandler query{backend.settings, backend.coordinator, backend.readers, backend.gate};
  rpc::WorkerHandler worker{backend};
  std::unique_ptr<grpc::Server> server;
  std::optional<RefusingServer> for_other_users;
  std::optional<LocalListener> listener;
};

RpcServer::RpcServer(ListenAddress address, const Settings& settings, Coordinator& coordinator,
                     Metrics& metrics, Gate* gate, OwnerGate* owner_gate)
    : address_(std::move(address)), parts_(std::make_unique<Parts>(settings, coordinator, gate)) {
  gpr_set_log_function([](gpr_log_func_args* line) {
    // The lesser lines are gRPC's traces, which quote headers and so tokens.
    if (line->severity == GPR_LOG_SEVERITY_ERROR) spdlog::debug("gRPC: {}", line->message);
  });
  grpc::EnableDefaultHealthCheckService(true);
  grpc::health::v1::HealthCheckRequest::descriptor();  // Links its description in.
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  // With gRPC's default, a second server on this port would silently take half of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // gRPC's own refusal has the code that means "try again later", so the handlers' comes first.
  builder.SetMaxReceiveMessageSize(2 * kMaxRequestBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxCalls));
  // Pings free the streams of callers whose machines have gone. Callers send theirs too.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> meters;
  meters.push_back(std::make_unique<CallMeters>(metrics));
  builder.experimental().SetInterceptorCreators(std::move(meters));
  int port = 0;
  if (owner_gate == nullptr)
    builder.AddListeningPort(address_.text(), server_credentials(gate), &port);
  builder.RegisterService(&parts_->tuning);
  builder.RegisterService(&parts_->query);
  builder.RegisterService(&parts_->worker);
  parts_->server = builder.BuildAndStart();
  if (!parts_->server || (owner_gate == nullptr && port == 0)) {
    fail(ErrorKind::kUnavailable,
         "cannot listen on {}: it is in use, or not an address of this machine", address_.text());
  }
  if (owner_gate != nullptr) {
    parts_->for_other_users.emplace(*owner_gate);
    const auto receive = [this, owner_gate](int socket, std::optional<uid_t> user) {
      if (!owner_gate->admits(user)) return parts_->for_other_users->take(socket);
      grpc::AddInsecureChannelFromFd(parts_->server.get(), socket);
    };
    port = parts_->listener.emplace(address_, settings.is_private, receive).port();
  }
  address_.port = port;
}

RpcServer::~RpcServer() {
  parts_->listener.reset();
  parts_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(200));
}

}  // namespace hone::server
