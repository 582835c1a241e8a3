// What a pipeline asks of hone-runner, and its answers, as the messages of runner.proto.
//
// A child first gets a Setup on its first channel. A compiler then takes artifacts. A device's
// runner takes MeasureJobs on the first channel and PlanRequests on each of the others.
#pragma once

#include <variant>

#include "worker/binary_cache.h"
#include "worker/harness/harness.h"
#include "worker/runner/channel.h"

namespace hone {

struct Setup {
  enum class Part { kCompiler, kCpu, kGpu };
  Part part = Part::kCompiler;
  int ordinal = 0;
  std::string cache_directory;
  int64_t cache_bytes = 0;
  std::string scratch_directory;  ///< Removed by the parent, even if the child is killed.
};

/// What a device's runner does next. More replies follow it.
struct Announcement {
  Activity activity = Activity::kOwnWork;
  size_t entry = 0;
};

struct PlanRequest {
  RecipeKind library = RecipeKind::kCudnn;
  Workload workload;
  std::optional<Config> config;  ///< To build; without one, the choices are listed.
};

struct PlanAnswer {
  std::string refusal;  ///< Empty unless the library refused, or is missing.
  std::vector<VendorChoice> choices;
  std::optional<Recipe> recipe;
};

using Reply = std::variant<Announcement, CachedCompilation, Verdict, PlanAnswer>;

std::string serialize(const Setup& setup);
std::string serialize(const MeasureJob& job);
std::string serialize(const PlanRequest& request);

Setup parse_setup(const std::string& bytes);
MeasureJob parse_measure_job(const std::string& bytes, const Operators& operators);
PlanRequest parse_plan_request(const std::string& bytes, const Operators& operators);

std::string serialize(const std::exception& fault);
std::string serialize(const Announcement& announcement);
std::string serialize(const CachedCompilation& answer);
std::string serialize(const Verdict& verdict);
std::string serialize(const PlanAnswer& answer);

/// A fault is thrown, as kUnavailable.
Reply parse_reply(const std::string& bytes);

}  // namespace hone
