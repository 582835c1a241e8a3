// Who may do what.
#pragma once

#include <optional>
#include <string_view>

namespace hone::server {

enum class AccessRole { kReader, kSubmitter, kWorker, kAdmin, kAuthor };

std::string_view to_text(AccessRole role);
AccessRole parse_access_role(std::string_view text);

/// Every role may read, an author may submit, and an admin may do anything.
bool may_act_as(AccessRole held, AccessRole needed);

/// What a gRPC method, such as "/hone.v1.TuningService/Submit", needs; nothing if it is open to
/// all. A method that is not listed is for admins.
std::optional<AccessRole> role_for_method(std::string_view path);

}  // namespace hone::server
