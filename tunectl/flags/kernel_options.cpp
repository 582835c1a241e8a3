#include "tunectl/flags/kernel_options.h"

#include <CLI/CLI.hpp>

#include "common/error.h"
#include "tunectl/flags/source_options.h"

namespace hone {

void KernelOptions::add_to(CLI::App& command) {
  command.add_option("--size", options_.sizes, "One of a kernel file's sizes; may be repeated")
      ->type_name("NAME=N")
      ->allow_extra_args(false);
  command
      .add_option("--reference", options_.reference, "C++ that gives a kernel file's right answer")
      ->type_name("FILE");
  command
      .add_option("--kernel", files_, "A kernel file that implements an operator; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

void KernelOptions::load_own(const std::string& path, const Operators& operators,
                             Source& source) const {
  const authored::SharedKernel kernel = authored::read_kernel_file(path, options_, operators);
  source.kernels.push_back(kernel);
  if (!source.bytes.empty()) {
    if (!kernel->implements())
      bad_input("{} has a workload of its own; set its sizes with --size", source.name);
    return;
  }
  for (const Workload& workload : kernel->workloads()) {
    source.bytes += fmt::format("{} @{}\n", to_text(workload), kernel->name());
  }
  if (source.bytes.empty()) {
    bad_input(
        "{0} implements {1}, and lists no `workloads`; pass --workload TEXT, or name a model and "
        "pass "
        "--kernel {0}",
        source.name, kernel->subject());
  }
}

void KernelOptions::load_others(const Operators& operators, Source& source) const {
  if (source.kernels.empty() && (!options_.sizes.empty() || !options_.reference.empty())) {
    bad_input("--size and --reference need a kernel file as the SOURCE");
  }
  for (const std::string& file : files_) {
    if (source.kernels.emplace_back(authored::read_kernel_file(file, {}, operators))->implements())
      continue;
    bad_input("{} implements no built-in operator; name it as the SOURCE, without --kernel", file);
  }
}

std::string device_for_kernels(const Source& source) {
  if (source.kernels.empty()) return "";
  return source.kernels.front()->device_kind() == DeviceKind::kCpu ? "cpu" : "cuda";
}

}  // namespace hone
