#pragma once

#include "hone/v1/query_service.grpc.pb.h"
#include "server/queries/query_service.h"
#include "server/rpc/answer.h"
#include "server/rpc/credentials.h"

namespace hone::server::rpc {

class QueryHandler final : public v1::QueryService::Service {
 public:
  using Context = grpc::ServerContext;
  using Request = v1::RecordRequest;

  QueryHandler(const Settings& settings, Coordinator& coordinator, ReaderPool& readers, Gate* gate)
      : service_(settings, coordinator, readers), gate_(gate) {}

  grpc::Status GetBest(Context* context, const v1::GetBestRequest* request,
                       v1::GetBestReply* reply) override {
    if (request->tune_on_miss()) {
      grpc::Status access = check_again(gate_, *context, AccessRole::kSubmitter);
      if (!access.ok()) return access;
    }
    return answer(*request, [&] { *reply = service_.best(*request); });
  }

  grpc::Status GetArtifact(Context* /*context*/, const v1::GetArtifactRequest* request,
                           grpc::ServerWriter<v1::ArtifactPiece>* stream) override {
    return answer(*request, [&] {
      const std::string bytes = service_.artifact(request->hash());
      send_in_pieces(bytes, *stream);
    });
  }

  grpc::Status GetRecord(Context* /*context*/, const Request* request, v1::Answer* reply) override {
    return answer(*request, [&] { *reply = service_.record(*request); });
  }

  grpc::Status ReportFailure(Context* /*context*/, const Request* request,
                             v1::Answer* reply) override {
    return answer(*request, [&] { *reply = service_.report_failure(*request); });
  }

  grpc::Status PinRecord(Context* /*context*/, const Request* request, v1::Answer* reply) override {
    return answer(*request, [&] { *reply = service_.pin(*request); });
  }

  grpc::Status UnpinRecord(Context* /*context*/, const Request* request,
                           v1::Answer* reply) override {
    return answer(*request, [&] { *reply = service_.unpin(*request); });
  }

  grpc::Status RevokeRecord(Context* /*context*/, const Request* request,
                            v1::Answer* reply) override {
    return answer(*request, [&] { *reply = service_.revoke(*request); });
  }

  grpc::Status AllowKernel(Context* /*context*/, const Request* request,
                           v1::Answer* reply) override {
    return answer(*request, [&] { *reply = service_.allow_kernel(*request, true); });
  }

  grpc::Status DisallowKernel(Context* /*context*/, const Request* request,
                              v1::Answer* reply) override {
    return answer(*request, [&] { *reply = service_.allow_kernel(*request, false); });
  }

 private:
  QueryService service_;
  Gate* gate_;
};

}  // namespace hone::server::rpc
