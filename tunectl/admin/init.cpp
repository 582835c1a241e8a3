// Writes a kernel that works, to start from.
#include "tunectl/admin/init.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <map>

#include "common/error.h"
#include "common/output_file.h"
#include "runtime/discovery.h"
#include "tunectl/print/job_output.h"

namespace hone {

/// A file of examples/kernels/softmax/.
std::string_view starter_file(std::string_view name);

namespace {

struct InitFlags {
  std::filesystem::path folder = ".";
  std::string device;
  bool json = false;
};

void write_starter(const InitFlags& flags) {
  const bool for_cpu = flags.device.empty()
                           ? choose_devices("").front().device.kind == DeviceKind::kCpu
                           : flags.device == "cpu";
  const char* source = for_cpu ? "softmax.cpp" : "softmax.cu";
  const std::map<std::filesystem::path, std::string_view> files{
      {flags.folder / "kernel.toml", starter_file(for_cpu ? "cpu.toml" : "kernel.toml")},
      {flags.folder / source, starter_file(source)},
      {flags.folder / "reference.cpp", starter_file("reference.cpp")}};
  std::error_code error;
  for (const auto& [path, text] : files) {
    if (exists(symlink_status(path, error)))
      bad_input("{} exists, so nothing was written; name a new folder", path.string());
  }
  create_directories(flags.folder, error);
  if (error) bad_input("cannot make the folder {}: {}", flags.folder.string(), error.message());
  std::vector<std::string> written;
  for (const auto& [path, text] : files)
    write_whole_file(written.emplace_back(path.lexically_normal()), text);
  if (flags.json) return print_json({{"files", written}});
  fmt::print("Wrote {}, for {}. Next:\n  tunectl submit {}\n", fmt::join(written, ", "),
             for_cpu ? "the CPU" : "a GPU", written.front());
}

}  // namespace

void add_init_command(CLI::App& app) {
  const auto flags = std::make_shared<InitFlags>();
  CLI::App& command = *app.add_subcommand("init", "Write a kernel of your own to start from");
  command.footer("Example:\n  tunectl init softmax");
  command.add_option("DIR", flags->folder, "Where to write it (default: here)");
  command.add_option("--device", flags->device, "cpu or cuda (default: cuda if there is a GPU)")
      ->check(CLI::IsMember({"cpu", "cuda"}));
  command.add_flag("--json", flags->json, "Print JSON");
  command.callback([flags] { write_starter(*flags); });
}

}  // namespace hone
