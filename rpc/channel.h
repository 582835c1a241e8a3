// The calling side of a connection to hone-server.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <chrono>
#include <string>

#include "common/error.h"
#include "common/login.h"

namespace hone {

/// With a login it uses TLS, so a token never travels in the clear.
std::shared_ptr<grpc::Channel> open_channel(const std::string& address,
                                            const std::optional<Login>& login);

/// With the environment's login.
inline std::shared_ptr<grpc::Channel> open_channel(const std::string& address) {
  return open_channel(address, login_for(address));
}

/// For long-lived callers, before a call. It returns at once unless the connection was lost.
void let_reconnect(grpc::Channel& channel);

std::unique_ptr<grpc::ClientContext> call_context(std::chrono::milliseconds limit);

/// Throws the Error that the server threw, kBadInput if it refused the token, or kUnavailable if it
/// did not answer.
void check_status(const grpc::Status& status, const std::string& address);

}  // namespace hone
