#include "server/access/role.h"

#include <array>
#include <utility>

#include "common/enum_names.h"

namespace hone::server {
namespace {

constexpr std::array<std::string_view, 5> kAccessRoleNames{"reader", "submitter", "worker", "admin",
                                                           "author"};

constexpr std::pair<std::string_view, std::optional<AccessRole>> kMethodRoles[] = {
    {"/grpc.health.v1.Health/Check", std::nullopt},
    {"/grpc.health.v1.Health/Watch", AccessRole::kReader},
    {"/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", AccessRole::kReader},
    {"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", AccessRole::kReader},
    {"/hone.v1.QueryService/GetArtifact", AccessRole::kReader},
    {"/hone.v1.QueryService/GetBest", AccessRole::kReader},
    {"/hone.v1.QueryService/GetRecord", AccessRole::kReader},
    {"/hone.v1.QueryService/ReportFailure", AccessRole::kReader},
    {"/hone.v1.TuningService/Cancel", AccessRole::kSubmitter},
    {"/hone.v1.TuningService/ListDevices", AccessRole::kReader},
    {"/hone.v1.TuningService/ListJobs", AccessRole::kReader},
    {"/hone.v1.TuningService/ListWorkers", AccessRole::kReader},
    {"/hone.v1.TuningService/ReadDocument", AccessRole::kReader},
    {"/hone.v1.TuningService/Submit", AccessRole::kSubmitter},
    {"/hone.v1.TuningService/Watch", AccessRole::kReader},
    {"/hone.v1.WorkerService/Lease", AccessRole::kWorker},
    {"/hone.v1.WorkerService/Register", AccessRole::kWorker},
    {"/hone.v1.WorkerService/Report", AccessRole::kWorker},
};

}  // namespace

std::string_view to_text(AccessRole role) { return kAccessRoleNames.at(static_cast<size_t>(role)); }

AccessRole parse_access_role(std::string_view text) {
  return enum_from_name<AccessRole>(kAccessRoleNames, "role", text);
}

bool may_act_as(AccessRole held, AccessRole needed) {
  return held == needed || held == AccessRole::kAdmin || needed == AccessRole::kReader ||
         (held == AccessRole::kAuthor && needed == AccessRole::kSubmitter);
}

std::optional<AccessRole> role_for_method(std::string_view path) {
  for (const auto& [method, role] : kMethodRoles) {
    if (method == path) return role;
  }
  return AccessRole::kAdmin;
}

}  // namespace hone::server
