#include <grpcpp/generic/generic_stub.h>

#include <deque>
#include <fstream>
#include <set>

#include "hone/v1/query_service.grpc.pb.h"
#include "hone/v1/tuning_service.grpc.pb.h"
#include "tests/server/rpc/guarded_server.h"
#include "tests/support/catch.h"

namespace hone::server {
namespace {

constexpr std::chrono::seconds kPatience(60);

/// From the .proto files, so that a new RPC cannot be left out.
std::set<std::string> all_methods() {
  std::set<std::string> methods;
  for (const auto& entry : std::filesystem::directory_iterator(HONE_SOURCE_DIR "/proto/hone/v1")) {
    std::ifstream file(entry.path());
    std::string service;
    for (std::string line; std::getline(file, line);) {
      if (line.starts_with("service ")) service = line.substr(8, line.find(" {") - 8);
      if (line.starts_with("  rpc ")) {
        methods.insert(service + "/" + line.substr(6, line.find('(') - 6));
      }
    }
  }
  return methods;
}

/// Sends one empty message, which on the wire suits every kind of RPC.
grpc::StatusCode call(const std::shared_ptr<grpc::Channel>& channel, const std::string& method) {
  const grpc::Slice nothing;
  const grpc::ByteBuffer request(&nothing, 1);
  grpc::ByteBuffer reply;
  grpc::CompletionQueue queue;
  grpc::Status status;
  const auto context = call_context(kPatience);
  const auto pending = grpc::GenericStub(channel).PrepareUnaryCall(
      context.get(), "/hone.v1." + method, request, &queue);
  pending->StartCall();
  pending->Finish(&reply, &status, &status);
  void* tag = nullptr;
  bool ok = false;
  queue.Next(&tag, &ok);
  return status.error_code();
}

v1::JobRequest queue_a_job(v1::TuningService::Stub& stub) {
  v1::JobStatus status;
  v1::SubmitRequest request;
  request.mutable_spec()->add_workloads("dense m=8 n=8 k=8");
  const auto context = call_context(kPatience);
  const auto writer = stub.Submit(context.get(), &status);
  writer->WriteLast(request, {});
  REQUIRE(writer->Finish().ok());
  v1::JobRequest job;
  job.set_job(status.job());
  return job;
}

struct Watcher {
  Watcher(v1::TuningService::Stub& stub, const v1::JobRequest& job)
      : reader(stub.Watch(context.get(), job)) {}

  bool hears() { return reader->Read(&status); }

  std::unique_ptr<grpc::ClientContext> context = call_context(kPatience);
  std::unique_ptr<grpc::ClientReader<v1::JobStatus>> reader;
  v1::JobStatus status;
};

}  // namespace

TEST_CASE_METHOD(GuardedServer, "every RPC admits just the roles that it is for") {
  const std::set<std::string> everyone{"reader", "submitter", "author", "worker", "admin"};
  const std::map<std::string, std::set<std::string>> admitted{
      {"QueryService/AllowKernel", {"admin"}},
      {"QueryService/DisallowKernel", {"admin"}},
      {"QueryService/GetArtifact", everyone},
      {"QueryService/GetBest", everyone},
      {"QueryService/GetRecord", everyone},
      {"QueryService/PinRecord", {"admin"}},
      {"QueryService/ReportFailure", everyone},
      {"QueryService/RevokeRecord", {"admin"}},
      {"QueryService/UnpinRecord", {"admin"}},
      {"TuningService/Cancel", {"submitter", "author", "admin"}},
      {"TuningService/ListDevices", everyone},
      {"TuningService/ListJobs", everyone},
      {"TuningService/ListWorkers", everyone},
      {"TuningService/ReadDocument", everyone},
      {"TuningService/Submit", {"submitter", "author", "admin"}},
      {"TuningService/Watch", everyone},
      {"WorkerService/Lease", {"worker", "admin"}},
      {"WorkerService/Register", {"worker", "admin"}},
      {"WorkerService/Report", {"worker", "admin"}}};
  const std::set<std::string> methods = all_methods();
  REQUIRE(methods.contains("WorkerService/Report"));
  const std::set<grpc::StatusCode> from_handler{grpc::OK, grpc::INVALID_ARGUMENT, grpc::NOT_FOUND};
  for (const std::string& method : methods) {
    CAPTURE(method);
    REQUIRE(admitted.contains(method));
    for (const auto& [role, token] : tokens) {
      const grpc::StatusCode code = call(channel(token), method);
      CAPTURE(role, code);
      CHECK((admitted.at(method).contains(role) ? from_handler.contains(code)
                                                : code == grpc::PERMISSION_DENIED));
    }
    // What the server stores is no token.
    for (const std::string& token : {std::string(), access.tokens().back().hash}) {
      CHECK(call(channel(token), method) == grpc::UNAUTHENTICATED);
    }
  }
}

TEST_CASE_METHOD(GuardedServer, "a query that would queue a job is for submitters") {
  v1::GetBestRequest request;
  request.set_tune_on_miss(true);
  v1::GetBestReply reply;
  for (const auto& [role, code] :
       {std::pair{"reader", grpc::PERMISSION_DENIED}, {"submitter", grpc::OK}}) {
    v1::QueryService::Stub stub(channel(tokens[role]));
    CHECK(stub.GetBest(call_context(kPatience).get(), request, &reply).error_code() == code);
  }
}

TEST_CASE_METHOD(GuardedServer, "a method that has been given no role is for admins") {
  CHECK(call(channel(tokens["worker"]), "TuningService/Later") == grpc::PERMISSION_DENIED);
  CHECK(call(channel(tokens["admin"]), "TuningService/Later") == grpc::UNIMPLEMENTED);
}

TEST_CASE_METHOD(GuardedServer, "there is no call without TLS, or under another certificate") {
  const Login misled{tokens["admin"], make_certificate({}).chain};
  CHECK(call(open_channel(address, std::nullopt), "TuningService/ListJobs") == grpc::UNAVAILABLE);
  CHECK(call(open_channel(address, misled), "TuningService/ListJobs") == grpc::UNAVAILABLE);
}

TEST_CASE_METHOD(GuardedServer, "revoking a token ends its streams and calls, and nobody else's") {
  v1::TuningService::Stub stub(channel(tokens["submitter"]));
  Watcher watcher(stub, queue_a_job(stub));
  REQUIRE(watcher.hears());
  access.revoke_token("submitter");
  while (watcher.hears()) continue;
  CHECK(watcher.reader->Finish().error_code() == grpc::UNAUTHENTICATED);
  CHECK(call(channel(tokens["submitter"]), "TuningService/ListJobs") == grpc::UNAUTHENTICATED);
  CHECK(call(channel(tokens["reader"]), "TuningService/ListJobs") == grpc::OK);
}

TEST_CASE_METHOD(GuardedServer, "one watcher too many is refused, and other calls go on") {
  v1::TuningService::Stub stub(channel(tokens["submitter"]));
  const v1::JobRequest job = queue_a_job(stub);
  std::deque<Watcher> watchers;
  for (int i = 0; i < 256; ++i) REQUIRE(watchers.emplace_back(stub, job).hears());
  Watcher late(stub, job);
  REQUIRE_FALSE(late.hears());
  CHECK(late.reader->Finish().error_code() == grpc::RESOURCE_EXHAUSTED);
  CHECK(call(channel(tokens["reader"]), "TuningService/ListJobs") == grpc::OK);
}

TEST_CASE_METHOD(GuardedServer, "uploads that stall are given only so many streams") {
  v1::TuningService::Stub stub(channel(tokens["submitter"]));
  v1::JobStatus status;
  std::vector<std::unique_ptr<grpc::ClientContext>> contexts;
  std::vector<std::unique_ptr<grpc::ClientWriter<v1::SubmitRequest>>> stalled;
  // Nothing tells when the server has admitted one, so they are added until a call is refused.
  while (call(channel(tokens["admin"]), "TuningService/Submit") != grpc::RESOURCE_EXHAUSTED) {
    REQUIRE(stalled.size() < 200);
    stalled.push_back(stub.Submit(contexts.emplace_back(call_context(kPatience)).get(), &status));
  }
  CHECK(stalled.size() >= 16);
}

TEST_CASE_METHOD(GuardedServer, "an upload past the limit is refused before it ends") {
  v1::TuningService::Stub stub(channel(tokens["submitter"]));
  v1::JobStatus status;
  v1::SubmitRequest request;
  request.mutable_spec()->set_name("endless");
  request.set_source(std::string(1 << 20, 'x'));
  const auto context = call_context(kPatience);
  const auto writer = stub.Submit(context.get(), &status);
  while (writer->Write(request)) continue;
  CHECK_THAT(writer->Finish().error_message(), test::contains("larger than 64 MiB"));
}

}  // namespace hone::server
