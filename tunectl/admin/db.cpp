#include "tunectl/admin/db.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "client/device_flag.h"
#include "common/error.h"
#include "common/text.h"
#include "graph/sources/file.h"
#include "graph/sources/lines.h"
#include "kernel_file/kernel_file.h"
#include "pack/pack.h"
#include "schedule_db/maintenance.h"
#include "schedule_db/record.h"
#include "tunectl/commands.h"
#include "tunectl/flags/output_path.h"
#include "tunectl/print/job_output.h"

namespace hone {
namespace {

struct DbFlags {
  std::string database;
  std::string device;
  std::string file;  ///< A copy or a pack.
  int keep_days = 30;
  bool all = false;
  std::vector<std::string> kernels;
  bool json = false;
};

void run_backup(const CommonFlags& common, const DbFlags& flags) {
  back_up_database(common.store.database(), flags.file);
  const uintmax_t bytes = std::filesystem::file_size(flags.file);
  if (common.json) return print_json({{"copy", flags.file}, {"bytes", bytes}});
  fmt::print("Wrote {} ({} bytes)\n", flags.file, bytes);
}

void run_check(const CommonFlags& common, const DbFlags&) {
  const std::vector<std::string> problems = check_database(common.store.database());
  if (common.json) {
    print_json({{"problems", problems}});
  } else {
    for (const std::string& problem : problems) fmt::print("{}\n", problem);
    if (problems.empty()) fmt::print("{} is sound\n", common.store.database());
  }
  if (!problems.empty())
    fail(ErrorKind::kFailed, "{} is damaged; restore a copy", common.store.database());
}

void run_prune(const CommonFlags& common, const DbFlags& flags) {
  const std::chrono::milliseconds kept = std::chrono::days(flags.keep_days);
  const int64_t deleted = prune_database(common.store.database(), now_unix_ms() - kept.count());
  if (common.json) return print_json({{"deleted_trials", deleted}});
  fmt::print("Deleted {} trials; every finalist is kept\n", deleted);
}

void run_pack_export(const CommonFlags& common, const DbFlags& flags) {
  const bool to_stdout = flags.file.empty() || flags.file == "-";
  if (to_stdout && common.json) bad_input("with --json, name a FILE for the pack");
  require_database(common.store.database());
  if (!to_stdout) {
    refuse_database_as_output(flags.file, common.store.database());
    check_output(flags.file, kPackOutput);
  }
  const std::unique_ptr<Store> store = common.open();
  std::vector<Device> devices =
      common.device.empty() ? store->devices() : std::vector{find_device(*store, common.device)};
  const Pack pack = gather_pack(*store->database(), std::move(devices), flags.all);
  if (pack.trials.empty()) fail(ErrorKind::kNotFound, "there is no record to export");
  if (to_stdout) return fmt::print("{}", pack_text(pack));
  write_output(flags.file, kPackOutput, pack_text(pack));
  if (common.json) return print_json({{"file", flags.file}, {"trials", pack.trials.size()}});
  fmt::print("Wrote {} trials to {}\n", pack.trials.size(), flags.file);
}

void run_pack_import(const CommonFlags& common, const DbFlags& flags) {
  const std::string path = flags.file == "-" ? "/dev/stdin" : flags.file;
  const std::string text = decode_text(SourceFile(path).read_all(kMaxPackBytes));
  Pack pack;
  try {
    pack = parse_pack(text, common.catalogue.operators);
  } catch (const Error& error) {
    bad_input("nothing was imported from {}: {}", flags.file, error.what());
  }
  std::vector<authored::SharedKernel> kernels;
  for (const std::string& file : flags.kernels)
    kernels.push_back(authored::read_kernel_file(file, {}, common.catalogue.operators));
  authored::with_kernels(common.catalogue, kernels);  // Refuses a name that is taken.
  ScheduleWriter db(common.store.database(), common.catalogue);
  for (const authored::SharedKernel& kernel : kernels) db.put_kernel(*kernel, true);
  const ImportCounts counts = import_pack(db, pack);
  db.commit();
  std::vector<std::string> devices;
  for (const Device& device : pack.devices) devices.push_back(device_name(device));
  if (common.json) {
    return print_json({{"new_trials", counts.trials},
                       {"known_trials", counts.known},
                       {"workloads", counts.workloads},
                       {"unusable", counts.unusable},
                       {"devices", devices}});
  }
  fmt::print("Imported {} trials, with best records for {} workloads; {} were known already\n",
             counts.trials, counts.workloads, counts.known);
  for (const std::string& device : devices) fmt::print("Ask for them with --device {}\n", device);
  if (counts.unusable > 0) {
    fmt::print(
        "{} records will not be served: this Hone's templates lack their configs, or they are of "
        "an authored kernel whose file --kernel must name\n",
        counts.unusable);
  }
}

}  // namespace

void add_db_command(CLI::App& app, const Catalogue& catalogue) {
  CLI::App& db = *app.add_subcommand("db", "Look after a database file")->require_subcommand(1);
  db.footer("Example:\n  tunectl db check --db team.db");
  const auto flags = std::make_shared<DbFlags>();
  const auto add = [&](const char* name, const char* purpose, const char* example, auto run) {
    CLI::App* command = db.add_subcommand(name, purpose);
    command->footer(fmt::format("Example:\n  tunectl db {} {}", name, example));
    command
        ->add_option("--db", flags->database, "The database (default: ~/.local/share/hone/hone.db)")
        ->type_name("FILE");
    command->add_flag("--json", flags->json, "Print JSON");
    command->callback([&catalogue, flags, run] {
      const StoreAddress store({.database = flags->database});
      if (store.is_server()) bad_input("this works on a file, not on HONE_SERVER; pass --db FILE");
      run({catalogue, store, flags->device, flags->json}, *flags);
    });
    return command;
  };
  add("backup", "Copy a database, even while a server writes it", "monday.db --db team.db",
      run_backup)
      ->add_option("COPY,-o,--output", flags->file, "A new file")
      ->required();
  add("check", "Look for damage, changing nothing", "--db team.db", run_check);
  add("prune", "Delete old trials that reached no final, and shrink the file",
      "--keep-days 7 --db team.db", run_prune)
      ->add_option("--keep-days", flags->keep_days, "Newer trials are kept (default: 30)")
      ->type_name("N")
      ->check(CLI::Range(0, 100'000));
  CLI::App* exporting = add("export", "Write results, without code, for another database",
                            "results.jsonl --device cuda", run_pack_export);
  exporting->add_option("FILE,-o,--output", flags->file, "The pack to write (default: stdout)");
  exporting->add_flag("--all,!--best", flags->all, "Every trial, or only the best (the default)");
  exporting->add_option("--device", flags->device, "Only this device's")->type_name("DEVICE");
  CLI::App* importing = add("import", "Add another database's results, labelled as imported",
                            "examples/yolov3-tiny-h100.jsonl", run_pack_import);
  importing->add_option("FILE", flags->file, "A pack from `tunectl db export`, or - for stdin")
      ->required();
  importing
      ->add_option("--kernel", flags->kernels,
                   "The file of an authored kernel in the pack; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

}  // namespace hone
