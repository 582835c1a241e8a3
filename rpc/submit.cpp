#include "rpc/submit.h"

#include "rpc/channel.h"

namespace hone {

v1::JobStatus upload_job(v1::TuningService::Stub& stub, const std::string& address,
                         const v1::JobSpec& spec, std::string_view source,
                         const std::vector<std::string_view>& kernels) {
  constexpr size_t kPieceBytes = 1 << 19;
  v1::JobStatus status;
  const auto context = call_context(std::chrono::seconds(120));
  const auto writer = stub.Submit(context.get(), &status);
  v1::SubmitRequest request;
  *request.mutable_spec() = spec;
  for (const std::string_view definition : kernels) request.add_kernels(std::string(definition));
  // A write fails once the server has answered, and Finish then gives that answer.
  for (size_t sent = 0; writer->Write(request) && sent < source.size(); sent += kPieceBytes) {
    request.Clear();
    request.set_source(std::string(source.substr(sent, kPieceBytes)));
  }
  writer->WritesDone();
  check_status(writer->Finish(), address);
  return status;
}

}  // namespace hone
