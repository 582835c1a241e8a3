#include "tunectl/command_line.h"

#include <CLI/CLI.hpp>
#include <limits>

#include "common/exit_code.h"
#include "common/text.h"
#include "common/usage_error.h"
#include "tunectl/admin/access.h"
#include "tunectl/admin/db.h"
#include "tunectl/admin/init.h"
#include "tunectl/admin/log.h"
#include "tunectl/commands.h"
#include "tunectl/flags/kernel_options.h"
#include "tunectl/flags/values.h"
#include "tunectl/records/export.h"
#include "tunectl/run/command.h"
#include "workload/wire.h"

namespace hone {
namespace {

/// One command runs, so they can all write their flags to the same places.
struct Flags {
  CommonFlags common() const { return {catalogue, StoreAddress(store), device, json}; }
  void add_source_to(CLI::App& command) {
    source.add_to(command);
    kernels.add_to(command);
  }
  /// Call it before `common`: authored kernels join the catalogue, and choose the kind of device.
  Source load_source() {
    Source loaded = kernels.load(source, catalogue.operators);
    catalogue = authored::with_kernels(catalogue, kernels.kernels());
    if (device.empty() && !kernels.kernels().empty())
      device = kernels.kernels().front()->device_kind() == DeviceKind::kCpu ? "cpu" : "cuda";
    return loaded;
  }

  Catalogue catalogue;
  client::ClientOptions store;
  std::string device;
  bool json = false;
  SourceOptions source;
  KernelOptions kernels;
  SubmitFlags submit;
  TrialsFlags trials;
  ExplainFlags explain;
  ExportFlags exporting;
  RunFlags run;
  RecordFlags record;
  std::string lock;
  TimingOptions timing;
  std::optional<int64_t> trial;
  int64_t job = 0;
  std::string report_file;
  bool fallback = false;
};

const CLI::Range kPositiveCount(1, std::numeric_limits<int>::max(), "");

CLI::App& add_command(CLI::App& app, Flags& flags, const std::string& name,
                      const std::string& purpose, const std::string& example) {
  CLI::App& command = *app.add_subcommand(name, purpose);
  command.footer(fmt::format("Example:\n  tunectl {} {}", name, example));
  command.add_flag("--json", flags.json, "Print JSON");
  auto* server =
      command.add_option("--server", flags.store.server, "A server (default: HONE_SERVER)")
          ->type_name("HOST:PORT");
  command
      .add_option("--db", flags.store.database,
                  "The database, with no server (default: ~/.local/share/hone/hone.db)")
      ->type_name("FILE")
      ->excludes(server);
  return command;
}

void add_device_flag(CLI::App& command, Flags& flags) {
  command
      .add_option(
          "--device", flags.device,
          "cpu, cuda or a name from `tunectl devices` (default: the GPU at hand, else the CPU)")
      ->type_name("DEVICE");
}

template <class Value = std::string, class Use>
CLI::Option* add_flag_with(CLI::App& command, const char* flag, const char* form, const char* help,
                           Use use) {
  return command.add_option_function<Value>(flag, use, help)->type_name(form);
}

void add_cache_flag(CLI::App& command, TimingOptions& timing) {
  add_flag_with(command, "--cache", "MODE",
                "Whether operands are in the cache: warm (default) or cold",
                [&](const std::string& text) { timing.cache = parse_cache_mode(text); });
}

void add_search_flags(CLI::App& command, v1::TuningOptions& tuning) {
  using Text = const std::string&;
  add_flag_with(command, "--time", "TIME", "The job's budget, such as 60s or 5m",
                [&](Text text) { tuning.set_time_s(parse_seconds("--time", text)); });
  add_flag_with<int>(command, "--trials", "N",
                     "The most search trials for a task, stored ones included",
                     [&](int count) { tuning.set_trials(count); })
      ->check(kPositiveCount);
  command.add_option("--tuner", *tuning.mutable_tuner(), "xgb (default), ga, random or grid")
      ->type_name("NAME");
  add_flag_with(command, "--seed", "N", "Seeds the search's random choices",
                [&](Text text) { tuning.set_seed(parse_seed(text)); });
  add_flag_with(command, "--early-stop", "N|off", "Trials with no gain after which a task stops",
                [&](Text text) { tuning.set_early_stop(parse_early_stop(text)); });
  command.add_flag_callback(
      "--retune", [&] { tuning.set_retune(true); }, "Search on where a search has converged");
  add_flag_with<std::vector<std::string>>(
      command, "--only", "NODE", "Tune only this node's task; may be repeated",
      [&](const auto& nodes) { tuning.mutable_only()->Add(nodes.begin(), nodes.end()); })
      ->allow_extra_args(false);
  auto* family =
      command.add_option("--template", *tuning.mutable_template_name(), "Use only this template")
          ->type_name("NAME");
  command.add_option("--config", *tuning.mutable_config(), "Measure this config, and no other")
      ->type_name("\"KNOB=N ...\"")
      ->needs(family);
  command.add_flag_callback(
      "--no-vendor", [&] { tuning.set_no_vendor(true); }, "Leave cuDNN and cuBLASLt out");
  command.add_flag_callback(
      "--no-fusions", [&] { tuning.set_no_fusions(true); }, "Tune single layers only");
}

void add_timing_flags(CLI::App& command, TimingOptions& timing) {
  add_cache_flag(command, timing);
  add_flag_with(
      command, "--timeout", "TIME", "The limit for one trial's launches",
      [&](const std::string& text) { timing.timeout_s = parse_seconds("--timeout", text); });
  command.add_option("--repeat", timing.repeat, "Timed samples for a trial")
      ->type_name("N")
      ->check(kPositiveCount);
  command.add_option("--min-repeat-ms", timing.min_repeat_ms, "The least length of a sample")
      ->type_name("MS");
}

void add_tasks(CLI::App& app, Flags& flags) {
  CLI::App& command = add_command(
      app, flags, "tasks", "List a model's tasks and their best known results, with no tuning",
      "examples/yolov3-tiny.onnx --batch 8");
  flags.add_source_to(command);
  add_device_flag(command, flags);
  add_cache_flag(command, flags.timing);
  command.callback([&] {
    const Source source = flags.load_source();
    run_tasks(flags.common(), source, flags.timing.cache);
  });
}

void add_submit(CLI::App& app, Flags& flags) {
  CLI::App& command = add_command(app, flags, "submit", "Tune a model or some workloads",
                                  "examples/yolov3-tiny.onnx --precision fp16 --time 30s");
  flags.add_source_to(command);
  add_device_flag(command, flags);
  command.get_option("--device")
      ->description(
          "cpu, cuda, all (each GPU model) or a name (default: the GPU at hand, else the CPU)");
  add_search_flags(command, flags.submit.tuning);
  add_timing_flags(command, flags.timing);
  command.add_flag("--detach", flags.submit.detach,
                   "Print the job's number and leave; needs a server");
  command.add_flag("--verbose", flags.submit.verbose,
                   "Show the logs of a private server and worker");
  command.callback([&] {
    *flags.submit.tuning.mutable_timing() = to_proto(flags.timing);
    const Source source = flags.load_source();
    run_submit(flags.common(), source, flags.submit);
  });
}

void add_best(CLI::App& app, Flags& flags) {
  CLI::App& command = add_command(app, flags, "best", "Show the best stored kernel for each task",
                                  "examples/yolov3-tiny.onnx --precision fp16 --json");
  flags.add_source_to(command);
  add_device_flag(command, flags);
  add_cache_flag(command, flags.timing);
  command.add_flag("--fallback", flags.fallback, "Answer a miss with an unmeasured kernel");
  command.add_option("--lock", flags.lock, "Write the records' ids, for `export --lock`")
      ->type_name("FILE")
      ->excludes("--fallback");
  command.callback([&] {
    const Source source = flags.load_source();
    run_best(flags.common(), source, flags.timing.cache, flags.fallback, flags.lock);
  });
}

void add_export(CLI::App& app, Flags& flags) {
  CLI::App& command =
      add_command(app, flags, "export", "Write the best kernels as source that needs no Hone",
                  "examples/yolov3-tiny.onnx --fallback --arch sm_86 -o yolo");
  flags.add_source_to(command);
  add_device_flag(command, flags);
  add_cache_flag(command, flags.timing);
  add_export_flags(command, flags.exporting);
  command.callback([&] {
    const Source source = flags.load_source();
    run_export(flags.common(), source, flags.timing.cache, flags.exporting);
  });
}

void add_run(CLI::App& app, Flags& flags) {
  CLI::App& command = add_command(app, flags, "run", "Run and time a whole model",
                                  "model.onnx --data input=image.npy -o results --tune");
  flags.source.add_to(command);
  add_device_flag(command, flags);
  add_run_flags(command, flags.run);
  command.callback([&] {
    *flags.run.submit.tuning.mutable_timing() = to_proto(flags.timing);
    run_model(flags.common(), flags.source, flags.run, command);
  });
}

void add_saved_engine_commands(CLI::App& app, Flags& flags) {
  CLI::App& build = add_command(app, flags, "build", "Save a model's engine as one file",
                                "model.onnx --precision fp16 --tune -o model.hone");
  flags.source.add_to(build);
  add_device_flag(build, flags);
  add_build_flags(build, flags.run);
  build.callback([&] {
    *flags.run.submit.tuning.mutable_timing() = to_proto(flags.timing);
    run_build(flags.common(), flags.source, flags.run);
  });
  CLI::App& inspect =
      *app.add_subcommand("inspect", "Check a saved engine, and list what is in it");
  inspect.footer("Example:\n  tunectl inspect model.hone");
  inspect.add_option("FILE", flags.run.file, "From `tunectl build`")->required();
  inspect.add_flag("--json", flags.json, "Print JSON");
  inspect.callback([&] { run_inspect(flags.run.file, flags.json); });
}

void add_record_commands(CLI::App& app, Flags& flags) {
  const auto add = [&](const char* name, const char* purpose, RecordChange change) {
    CLI::App& command = add_command(app, flags, name, purpose, "212 --server 127.0.0.1:7461");
    command.add_option("RECORD", flags.record.id, "A finalist's number from `tunectl trials`")
        ->required();
    return command.callback(
        [&flags, change] { run_record_change(flags.common(), change, flags.record); });
  };
  add("pin", "Serve a record ahead of any other of its workload", RecordChange::kPin);
  add("unpin", "Undo a pin", RecordChange::kUnpin);
  add("allow", "Let a record's authored kernel be served for a built-in operator",
      RecordChange::kAllow);
  add("disallow", "Undo an allow", RecordChange::kDisallow);
  add("revoke", "Never serve a record again", RecordChange::kRevoke)
      ->add_option("--reason", flags.record.reason, "Shown to those who ask for it")
      ->type_name("TEXT");
}

void add_trials(CLI::App& app, Flags& flags) {
  CLI::App& command = add_command(app, flags, "trials", "List trials, failed ones too",
                                  "--job 7 --outcome wrong_result");
  TrialsFlags& trials = flags.trials;
  command.add_option("--device", flags.device, "Only this device's")->type_name("DEVICE");
  command.add_option("--job", trials.job, "Only this job's")->type_name("JOB");
  command.add_option("--workload", trials.workload, "Only this workload's")->type_name("TEXT");
  command.add_option("--outcome", trials.outcome, "Only those that ended so")->type_name("OUTCOME");
  command.add_option("--template", trials.template_name, "Only this template's")->type_name("NAME");
  command.add_option("--limit", trials.limit, "The latest so many (default: 1000)")
      ->type_name("N")
      ->check(kPositiveCount);
  command.add_flag("--csv", trials.csv, "Print CSV")->excludes("--json");
  command.add_flag("--t4", trials.t4, "Print T4, as Kernel Tuner does")
      ->excludes("--json", "--csv");
  command.add_option("SOURCE", flags.source.path(), "Only those of this file's one task")
      ->type_name("FILE")
      ->excludes("--workload");
  flags.kernels.add_to(command);
  command.callback([&] {
    const CommonFlags common = flags.common();
    if (flags.source.given()) trials.workload = only_workload_of(common, flags.load_source());
    run_trials(common, trials);
  });
}

void add_explain(CLI::App& app, Flags& flags) {
  CLI::App& command =
      add_command(app, flags, "explain", "Say why a node, task or trial came out as it did",
                  "examples/yolov3-tiny.onnx --task 7\n  tunectl explain --trial 212 --rerun");
  ExplainFlags& explain = flags.explain;
  flags.add_source_to(command);
  add_device_flag(command, flags);
  add_cache_flag(command, flags.timing);
  auto* node =
      command.add_option("--node", explain.node, "Only this node's task")->type_name("NAME");
  auto* task =
      command.add_option("--task", explain.task, "Only this task, as `tunectl tasks` numbers them")
          ->type_name("N")
          ->check(kPositiveCount)
          ->excludes(node);
  auto* trial = command
                    .add_option("--trial", flags.trial,
                                "A record's number from `tunectl trials`, in place of a SOURCE")
                    ->type_name("N")
                    ->excludes(node, task);
  command.add_flag("--print-source", explain.source, "Print the trial's source")->needs(trial);
  command
      .add_flag("--rerun", explain.rerun, "Validate and time the trial again here, storing nothing")
      ->needs(trial)
      ->excludes("--print-source");
  command.add_flag("--allow-authored-kernels", explain.allow_authored_kernels,
                   "Let --rerun run an author's code from a server");
  command.callback([&] {
    if (flags.trial && flags.source.given()) bad_input("name a source or pass --trial, not both");
    if (flags.trial) return run_explain_trial(flags.common(), *flags.trial, flags.explain);
    flags.explain.cache = flags.timing.cache;
    const Source source = flags.load_source();
    run_explain_tasks(flags.common(), source, flags.explain);
  });
}

void add_report(CLI::App& app, Flags& flags) {
  CLI::App& command = add_command(app, flags, "report", "Write a job's dashboard page as one file",
                                  "7 -o yolo.html");
  command.add_option("JOB", flags.source.path(), "A number from `tunectl jobs`")->required();
  flags.kernels.add_to(command);
  command.add_option("-o,--output", flags.report_file, "The HTML file")
      ->type_name("FILE")
      ->required();
  command.callback([&] {
    const std::string& named = flags.source.path();
    std::optional<int64_t> job = parse_integer(named);
    if (!job && !authored::is_kernel_file(named))
      bad_input("\"{}\" is no job's number, and no kernel file", clean_text(named, 60));
    if (!job) {
      const Source source = flags.load_source();
      job = latest_job_of(flags.common(), source);
    }
    run_report(flags.common(), *job, flags.report_file);
  });
}

void add_other_commands(CLI::App& app, Flags& flags) {
  const auto plain = [&](const char* name, const char* purpose, const char* example, auto run) {
    add_command(app, flags, name, purpose, example).callback([&flags, run] {
      run(flags.common());
    });
  };
  const auto with_job = [&](const char* name, const char* purpose, auto run) {
    CLI::App& command = add_command(app, flags, name, purpose, "7 --server 127.0.0.1:7461");
    command.add_option("JOB", flags.job, "A number from `tunectl jobs`")->required();
    command.callback([&flags, run] { run(flags.common(), flags.job); });
  };
  plain("jobs", "List the latest jobs", "--json", run_jobs);
  with_job("watch", "Follow a job to its end, and show its table", run_watch);
  with_job("cancel", "End a job, keeping what it has measured", run_cancel);
  plain("workers", "List a server's workers", "--server 127.0.0.1:7461", run_workers);
  plain("devices", "List the devices that --device can name", "--db team.db", run_devices);
  plain("doctor", "Show the GPUs and libraries found, and how to mend what is missing", "--json",
        run_doctor);
}

}  // namespace

int run_command_line(int argc, char** argv, const Catalogue& catalogue) {
  return run_reporting_errors("tunectl", [&] {
    Flags flags{catalogue};
    CLI::App app("Finds the fastest correct kernel for each heavy layer of a model.", "tunectl");
    app.set_version_flag("--version", HONE_VERSION);
    app.require_subcommand(0, 1);
    add_init_command(app);
    add_tasks(app, flags);
    add_submit(app, flags);
    add_best(app, flags);
    add_export(app, flags);
    add_run(app, flags);
    add_saved_engine_commands(app, flags);
    add_trials(app, flags);
    add_explain(app, flags);
    add_report(app, flags);
    add_other_commands(app, flags);
    add_record_commands(app, flags);
    add_log_command(app);
    add_access_command(app);
    add_db_command(app, catalogue);
    app.footer("Example:\n  tunectl submit examples/yolov3-tiny.onnx");
    try {
      app.parse(argc, argv);
      if (app.get_subcommands().empty()) bad_input("name a command\n\n{}", app.help());
    } catch (const CLI::Success& request) {
      app.exit(request);
    } catch (const CLI::ParseError& error) {
      const std::string unknown = unknown_word_message(app);
      bad_input("{}; see --help", unknown.empty() ? error.what() : unknown);
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      fail(ErrorKind::kFailed, "the output could not be written");
    }
  });
}

}  // namespace hone
