#include "tunectl/flags/kernel_options.h"

#include <CLI/CLI.hpp>

#include "common/error.h"
#include "common/text.h"

namespace hone {

void KernelOptions::add_to(CLI::App& command) {
  CLI::Option& source =
      *command.get_options([](const CLI::Option* each) { return each->get_positional(); }).at(0);
  source.description(source.get_description() + "; or a kernel file");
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

Source KernelOptions::load_kernel_file(const SourceOptions& given, const Operators& operators) {
  const authored::SharedKernel kernel =
      kernels_.emplace_back(authored::read_kernel_file(given.path(), options_, operators));
  Source source{.name = clean_text(std::filesystem::path(given.path()).filename().string(), 200),
                .options = given.import_options()};
  if (!kernel->implements() && !given.workloads().empty()) {
    bad_input("{} has a workload of its own; set its sizes with --size", source.name);
  }
  std::vector<Workload> workloads;
  for (const std::string& text : given.workloads()) workloads.push_back(operators.parse(text));
  for (const Workload& workload : workloads.empty() ? kernel->workloads() : workloads) {
    source.bytes += to_text(workload) +
                    (kernel->implements() ? "" : fmt::format(" @{}", kernel->name())) + "\n";
  }
  if (source.bytes.empty()) {
    bad_input(
        "{0} implements {1}, and lists no `workloads`; pass --workload TEXT, or name a model and "
        "pass --kernel {0}",
        source.name, kernel->subject());
  }
  return source;
}

Source KernelOptions::load(const SourceOptions& given, const Operators& operators) {
  const bool is_kernel = authored::is_kernel_file(given.path());
  if (!is_kernel && (!options_.sizes.empty() || !options_.reference.empty())) {
    bad_input("--size and --reference need a kernel file as the SOURCE");
  }
  if (given.path().ends_with(".cu") || given.path().ends_with(".cpp")) {
    bad_input("name the kernel.toml that describes {}; `tunectl init` writes one to start from",
              given.path());
  }
  Source source = is_kernel ? load_kernel_file(given, operators) : given.load(operators);
  for (const std::string& file : files_) {
    if (kernels_.emplace_back(authored::read_kernel_file(file, {}, operators))->implements())
      continue;
    bad_input("{} implements no built-in operator; name it as the SOURCE, without --kernel", file);
  }
  return source;
}

}  // namespace hone
