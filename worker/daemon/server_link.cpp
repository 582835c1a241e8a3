#include "worker/daemon/server_link.h"

#include <grpc/support/log.h>
#include <spdlog/spdlog.h>

#include "common/hash.h"
#include "hone/v1/query_service.grpc.pb.h"
#include "hone/v1/worker_service.grpc.pb.h"
#include "rpc/channel.h"

namespace hone {
namespace {

constexpr std::chrono::milliseconds kCallLimit = std::chrono::seconds(30);

}  // namespace

struct ServerLink::Stubs {
  explicit Stubs(const std::shared_ptr<grpc::Channel>& opened)
      : channel(opened), worker(opened), query(opened) {}
  std::shared_ptr<grpc::Channel> channel;
  v1::WorkerService::Stub worker;
  v1::QueryService::Stub query;
};

ServerLink::ServerLink(std::string address)
    : address_(std::move(address)), stubs_(std::make_unique<Stubs>(open_channel(address_))) {
  gpr_set_log_function([](gpr_log_func_args* line) {
    // The lesser lines are gRPC's traces, which quote headers and so the token.
    if (line->severity == GPR_LOG_SEVERITY_ERROR) spdlog::debug("gRPC: {}", line->message);
  });
}

ServerLink::~ServerLink() = default;

v1::RegisterReply ServerLink::register_worker(const v1::RegisterRequest& request) {
  let_reconnect(*stubs_->channel);
  v1::RegisterReply reply;
  check_status(stubs_->worker.Register(call_context(kCallLimit).get(), request, &reply), address_);
  return reply;
}

v1::LeaseReply ServerLink::lease(const v1::LeaseRequest& request) {
  let_reconnect(*stubs_->channel);
  const auto context = call_context(kCallLimit + std::chrono::milliseconds(request.wait_ms()));
  v1::LeaseReply reply;
  check_status(stubs_->worker.Lease(context.get(), request, &reply), address_);
  return reply;
}

v1::ReportReply ServerLink::report(const v1::ReportRequest& request) {
  v1::ReportReply reply;
  check_status(stubs_->worker.Report(call_context(kCallLimit).get(), request, &reply), address_);
  return reply;
}

std::string ServerLink::artifact(const std::string& hash) {
  v1::GetArtifactRequest request;
  request.set_hash(hash);
  const auto context = call_context(kCallLimit);
  const auto reader = stubs_->query.GetArtifact(context.get(), request);
  std::string bytes;
  for (v1::ArtifactPiece piece; reader->Read(&piece);) bytes += piece.data();
  check_status(reader->Finish(), address_);
  if (content_hash(bytes) != hash) fail(ErrorKind::kFailed, "artifact {} arrived damaged", hash);
  return bytes;
}

}  // namespace hone
