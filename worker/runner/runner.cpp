#include "worker/runner/runner.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <thread>

#include "authored/kernel.h"
#include "common/error.h"
#include "common/priority.h"
#include "common/text.h"
#include "worker/runner/protocol.h"
#include "workload/wire.h"

namespace hone {
namespace {

using FutureRig = std::shared_future<std::shared_ptr<Rig>>;

/// Answers each request with what `handle` returns or throws. Calls `rest` when they stop coming.
void serve(Channel& channel, const auto& handle, const std::function<void()>& rest = {}) {
  constexpr std::chrono::seconds kLongPause(15);
  while (true) {
    if (rest && !channel.has_news_within(kLongPause)) rest();
    std::optional<std::string> request = channel.receive();
    if (!request) return;
    try {
      channel.send(serialize(handle(*request)));
    } catch (const std::exception& fault) {
      channel.send(serialize(fault));
    }
  }
}

/// NVRTC frees its memory after each kernel, and would have to fault it in again for the next.
void keep_freed_memory() {
#ifdef M_TOP_PAD
  constexpr int kKeptBytes = 64 << 20;
  mallopt(M_TOP_PAD, kKeptBytes);
  mallopt(M_TRIM_THRESHOLD, kKeptBytes);
  mallopt(M_MMAP_THRESHOLD, kKeptBytes / 4);
#endif
}

[[noreturn]] void run_compiler(const Setup& setup, Channel& channel) {
  keep_freed_memory();
  BinaryCache cache(setup.cache_directory, setup.cache_bytes);
  std::atomic<bool> compiling = false;
  std::thread([&] {
    lower_thread_priority();  // The threads that feed a device go first.
    serve(channel, [&](const std::string& request) {
      compiling = true;
      CachedCompilation answer = cache.compile(parse_artifact(request));
      compiling = false;
      return answer;
    });
  }).detach();
  channel.wait_for_hang_up();
  if (compiling && getpgrp() == getpid()) kill(0, SIGKILL);  // The host's compiler goes too.
  _exit(0);
}

PlanAnswer plan(Rig& rig, const PlanRequest& request) {
  rig.attach_thread();
  Vendor* vendor = nullptr;
  try {
    vendor = &rig.vendor(request.library);
    if (request.config) return {.recipe = vendor->build(request.workload, *request.config)};
    return {.choices = vendor->choices(request.workload)};
  } catch (const Error& error) {
    if (!rig.damage().empty()) {
      // That is no refusal. Give the measuring thread time to charge the kernel that did it.
      std::this_thread::sleep_for(std::chrono::seconds(2));
      _exit(1);
    }
    if (vendor != nullptr && error.kind() == ErrorKind::kUnavailable) throw;
    return {.refusal = error.what()};
  }
}

void serve_measuring(Channel& channel, const Setup& setup, const Operators& operators,
                     const FutureRig& rig, const double& start_s) {
  std::optional<Harness> harness;
  Workload last_authored;
  const Announce announce = [&](Activity activity, size_t entry) {
    channel.send(serialize(Announcement{activity, entry}));
  };
  // The host's memory has other users.
  const int64_t share = setup.part == Setup::Part::kGpu ? 2 : 8;
  const auto measure = [&](const std::string& request) {
    const bool first = !harness;
    if (first) {
      harness.emplace(*rig.get(), operators, rig.get()->memory_bytes() / share,
                      BinaryCache(setup.cache_directory, setup.cache_bytes));
    }
    rig.get()->attach_thread();
    MeasureJob job = parse_measure_job(request, operators);
    if (!job.definition.empty()) {
      last_authored =
          authored::load_kernel(std::move(job.definition), operators)->with_reference(job.workload);
    }
    if (job.workload == last_authored) job.workload = last_authored;
    Verdict verdict = harness->measure(job, announce);
    if (first) verdict.spent += {.runner_starts = 1, .start_s = start_s};
    return verdict;
  };
  serve(channel, measure, [&] {
    if (harness) harness->release_memory();
  });
}

[[noreturn]] void run_device(const Setup& setup, const Catalogue& catalogue,
                             std::vector<Channel>& channels) {
  // The harness has one stream, and a context with one queue takes half as long to make.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  double start_s = 0;
  std::packaged_task<std::shared_ptr<Rig>()> start([&]() -> std::shared_ptr<Rig> {
    const Stopwatch stopwatch(start_s);
    if (setup.part == Setup::Part::kCpu) return make_cpu_rig();
    const BinaryCache cache(setup.cache_directory, setup.cache_bytes);
    return make_cuda_rig(local_gpus().at(static_cast<size_t>(setup.ordinal)), cache, catalogue);
  });
  const FutureRig rig = start.get_future();
  std::thread(std::move(start)).detach();
  std::thread([&, rig] {
    serve_measuring(channels[0], setup, catalogue.operators, rig, start_s);
  }).detach();
  for (size_t i = 1; i < channels.size(); ++i) {
    std::thread([&channel = channels[i], &catalogue, rig] {
      lower_thread_priority();
      serve(channel, [&](const std::string& request) {
        return plan(*rig.get(), parse_plan_request(request, catalogue.operators));
      });
    }).detach();
  }
  channels[0].wait_for_hang_up();
  _exit(0);  // Other threads may be deep in a kernel or a library.
}

int run_parts(int count, char** arguments, const Catalogue& catalogue) {
  std::vector<Channel> channels;
  for (int i = 1; i < count; ++i) {
    const auto number = static_cast<int>(parse_integer(arguments[i]).value_or(-1));
    if (fcntl(number, F_SETFD, FD_CLOEXEC) == 0) channels.emplace_back(Descriptor(number));
  }
  if (channels.empty() || std::ssize(channels) != count - 1) {
    std::fputs("hone-runner is started by hone-worker, and is of no use on its own\n", stderr);
    return 2;
  }
  std::optional<std::string> first = channels[0].receive();
  if (!first) return 0;
  const Setup setup = parse_setup(*first);
  setenv("TMPDIR", setup.scratch_directory.c_str(), 1);
  const rlimit no_core_files{};
  setrlimit(RLIMIT_CORE, &no_core_files);
  // A background process group is stopped when it writes to some terminals.
  std::signal(SIGTTOU, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on files' size then fails a write, as a full disk does.
  if (setup.part == Setup::Part::kCompiler) run_compiler(setup, channels[0]);
  run_device(setup, catalogue, channels);
}

}  // namespace

int run_runner_program(int argc, char** argv, const Catalogue& catalogue) {
  try {
    return run_parts(argc, argv, catalogue);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hone-runner: %s\n", error.what());
    return 1;
  }
}

}  // namespace hone
