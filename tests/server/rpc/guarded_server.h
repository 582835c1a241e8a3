// A real hone-server on loopback, with TLS and a token for each role.
#pragma once

#include <unistd.h>

#include <array>
#include <map>

#include "rpc/channel.h"
#include "runtime/child_process.h"
#include "server/access/access_folder.h"
#include "tests/support/scratch_folder.h"

namespace hone::server {

struct GuardedServer {
  GuardedServer() {
    access.create(make_certificate({}));
    for (const char* role : {"reader", "submitter", "author", "worker", "admin"}) {
      tokens[role] = access.add_token(role, parse_access_role(role));
    }
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) fail(ErrorKind::kFailed, "cannot make a pipe");
    output = Descriptor(ends[0]);
    Descriptor write_end(ends[1]);
    process.emplace(
        std::vector<std::string>{
            std::filesystem::read_symlink("/proc/self/exe").replace_filename("hone-server"), "--db",
            folder / "hone.db", "--listen", "127.0.0.1:0", "--access", folder / "access",
            "--log-level", "error", "--worker-expiry", "3600"},
        SpawnOptions{.descriptors = {{write_end.get(), STDOUT_FILENO}}});
    write_end = Descriptor();
    for (char letter = 0; read(output.get(), &letter, 1) == 1 && letter != '\n';) address += letter;
    address.erase(0, address.rfind(' ') + 1);
  }

  std::shared_ptr<grpc::Channel> channel(const std::string& token) const {
    return open_channel(address, Login{token, access.certificate().chain});
  }

  test::ScratchFolder folder;
  AccessFolder access{folder / "access"};
  std::map<std::string, std::string> tokens;  ///< By role.
  Descriptor output;
  std::optional<ChildProcess> process;
  std::string address;
};

}  // namespace hone::server
