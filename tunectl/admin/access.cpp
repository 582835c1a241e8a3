// access init, add, revoke and list.
#include "tunectl/admin/access.h"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <array>
#include <nlohmann/json.hpp>

#include "common/error.h"
#include "server/access/access_folder.h"
#include "tunectl/print/job_output.h"
#include "tunectl/print/text_table.h"

namespace hone {
namespace {

using server::AccessFolder;
using server::AccessRole;

struct AccessFlags {
  std::string folder;
  std::vector<std::string> hosts;
  std::filesystem::path handout;
  std::string name;
  std::string role;
  bool json = false;
};

bool lies_within(const std::filesystem::path& inner, const std::filesystem::path& outer) {
  const auto real = [](const std::filesystem::path& path) {
    return (std::filesystem::weakly_canonical(std::filesystem::absolute(path)) / "").string();
  };
  return real(inner).starts_with(real(outer));
}

void set_up_access(AccessFlags flags) {
  if (lies_within(flags.folder, flags.handout) || lies_within(flags.handout, flags.folder)) {
    bad_input("the server's key and the callers' tokens need folders apart from each other");
  }
  if (std::array<char, 256> own{}; flags.hosts.empty() && gethostname(own.data(), 255) == 0) {
    flags.hosts.emplace_back(own.data());
  }
  const server::Certificate certificate = server::make_certificate(flags.hosts);
  std::error_code error;
  if (!std::filesystem::create_directories(flags.handout, error)) {
    bad_input("cannot make the new folder {}: {}", flags.handout.string(),
              error ? error.message() : "it exists");
  }
  const AccessFolder folder(flags.folder);
  try {
    folder.create(certificate);
  } catch (const Error&) {
    std::filesystem::remove(flags.handout, error);
    throw;
  }
  const std::filesystem::path ca_file = flags.handout / "ca.pem";
  write_access_file(ca_file, certificate.chain, server::Readers::kAnyone);
  nlohmann::ordered_json token_files;
  for (const AccessRole role : {AccessRole::kReader, AccessRole::kSubmitter, AccessRole::kAuthor,
                                AccessRole::kWorker, AccessRole::kAdmin}) {
    const std::string name(to_text(role));
    const std::filesystem::path file = flags.handout / (name + ".token");
    write_access_file(file, folder.add_token(name, role) + "\n", server::Readers::kOwner);
    token_files[name] = file.string();
  }
  if (flags.json) return print_json({{"ca_file", ca_file.string()}, {"token_files", token_files}});
  fmt::print(
      "Start the server with --access {0}\n"
      "{1} holds a token for each role: hand them out, then delete them. A caller sets\n"
      "  HONE_CA_FILE={2} HONE_TOKEN_FILE={3}\n",
      flags.folder, flags.handout.string(), ca_file.string(),
      token_files["submitter"].get<std::string>());
}

void add_token(const AccessFlags& flags) {
  const AccessRole role = server::parse_access_role(flags.role);
  const std::string token = AccessFolder(flags.folder).add_token(flags.name, role);
  if (!flags.json) return fmt::print("{}\n", token);
  print_json({{"name", flags.name}, {"role", to_text(role)}, {"token", token}});
}

void revoke_token(const AccessFlags& flags) {
  AccessFolder(flags.folder).revoke_token(flags.name);
  if (flags.json) return print_json({{"revoked", flags.name}});
  fmt::print("Revoked {}\n", flags.name);
}

void list_tokens(const AccessFlags& flags) {
  auto tokens = nlohmann::ordered_json::array();
  TextTable table({"Name", "Role"});
  for (const server::TokenEntry& entry : AccessFolder(flags.folder).tokens()) {
    tokens.push_back({{"name", entry.name}, {"role", to_text(entry.role)}});
    table.add({entry.name, std::string(to_text(entry.role))});
  }
  if (flags.json) return print_json({{"tokens", tokens}});
  fmt::print("{}", table.text());
}

}  // namespace

void add_access_command(CLI::App& app) {
  const auto flags = std::make_shared<AccessFlags>();
  CLI::App& access = *app.add_subcommand("access", "Make a server's certificate and tokens");
  access.require_subcommand(1);
  access.footer("Example:\n  tunectl access init access --host hone.example.org -o handout");
  const auto add = [&](const char* name, const char* purpose, const char* example, auto run) {
    CLI::App* command = access.add_subcommand(name, purpose);
    command->footer(fmt::format("Example:\n  tunectl access {} {}", name, example));
    command->add_option("DIR", flags->folder, "The folder for hone-server --access")->required();
    command->add_flag("--json", flags->json, "Print JSON");
    command->callback([flags, run] { run(*flags); });
    return command;
  };

  CLI::App* init = add("init", "Make a certificate, and a token for each role",
                       "access --host hone.example.org -o handout", set_up_access);
  init->add_option("--host", flags->hosts,
                   "A name or IP address that callers use; may be repeated (default: this host's)")
      ->allow_extra_args(false);
  init->add_option("-o,--output", flags->handout, "A new folder for what callers need")
      ->type_name("DIR")
      ->required();

  CLI::App* adding = add("add", "Make a token, and print it this once",
                         "access nightly --role submitter > nightly.token", add_token);
  adding->add_option("NAME", flags->name, "Who or what it is for")->required();
  adding->add_option("--role", flags->role, "reader, submitter, author, worker or admin")
      ->required();

  add("revoke", "Void a token; a running server obeys within a second", "access nightly",
      revoke_token)
      ->add_option("NAME", flags->name, "A name from `tunectl access list`")
      ->required();
  add("list", "Show each token's name and role", "access", list_tokens);
}

}  // namespace hone
