#include <google/protobuf/util/json_util.h>

#include <cmath>
#include <set>

#include <nlohmann/json.hpp>
#include "common/error.h"
#include "common/text.h"
#include "graph/sources/lines.h"
#include "hone/v1/pack.pb.h"
#include "pack/pack.h"
#include "schedule_db/wire.h"
#include "workload/wire.h"

namespace hone {
namespace {

constexpr size_t kMaxPackLineBytes = 64 << 10;

void append_line(std::string& text, const v1::PackLine& line) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string json;
  if (!google::protobuf::util::MessageToJsonString(line, &json, options).ok()) {
    fail(ErrorKind::kFailed, "a record cannot be written as JSON");
  }
  text += json + "\n";
}

void write_packed_trial(const PackedTrial& trial, v1::PackLine::Trial& message) {
  v1::Record& record = *message.mutable_record() = to_proto(trial.record);
  record.clear_id();
  record.clear_job();
  record.clear_artifact_hash();
  record.clear_stale();
  record.clear_imported();
  message.set_template_hash(trial.record.template_hash);
  message.set_template_epoch(trial.template_epoch);
  if (trial.final_result) *message.mutable_final_result() = to_proto(*trial.final_result);
}

int known_timing_version(int version) {
  if (version >= 1 && version <= kTimingVersion) return version;
  bad_input("its records were timed or validated unlike this Hone's, and cannot stand beside them");
}

TrialResult read_packed_result(const v1::TrialResult& message) {
  TrialResult result = from_proto(message);
  const bool is_a_time = result.latency_us > 0 && result.latency_us < 1e15;  // False for NaN.
  if (result.outcome == Outcome::kOk && !is_a_time)
    bad_input("{} us is no time", result.latency_us);
  for (const double figure : {result.spread, result.error, result.compile_ms}) {
    if (!std::isfinite(figure) || figure < 0) bad_input("a result cannot hold {}", figure);
  }
  return result;
}

PackedTrial read_packed_trial(const v1::PackLine::Trial& message, const Operators& operators) {
  const v1::Record& record = message.record();
  if (!v1::CacheMode_IsValid(record.cache())) bad_input("the cache mode is unknown");
  if (!v1::Role_IsValid(record.role())) bad_input("the role is unknown");
  if (record.template_name().empty()) bad_input("the trial names no template");
  // GCC 12 destroys a nested aggregate twice if a later initialiser throws, so these come first.
  const Workload workload = operators.parse(record.workload());
  const Config config = parse_config(record.config());
  const TrialResult result = read_packed_result(record.result());
  PackedTrial trial{
      {.key = {record.device(), workload, static_cast<CacheMode>(record.cache()), true},
       .template_name = clean_text(record.template_name(), 60),
       .template_hash = clean_text(message.template_hash(), 64),
       .config = config,
       .role = static_cast<RecordRole>(record.role()),
       .result = result,
       .toolchain = clean_text(record.toolchain(), kMaxMessageBytes),
       .deterministic = record.deterministic(),
       .workspace_bytes = std::max<int64_t>(record.workspace_bytes(), 0),
       .arithmetic = clean_text(record.arithmetic(), 100),
       .created_unix_ms = record.created_unix_ms()},
      message.template_epoch()};
  constexpr int64_t kYear3000UnixMs = 32'503'680'000'000;
  if (record.created_unix_ms() < 0 || record.created_unix_ms() > kYear3000UnixMs) {
    bad_input("{} is no time stamp", record.created_unix_ms());
  }
  if (!message.has_final_result()) return trial;
  trial.final_result = read_packed_result(message.final_result());
  if (trial.record.result.outcome != Outcome::kOk || trial.final_result->outcome != Outcome::kOk) {
    bad_input("a trial that failed cannot stand in a final");
  }
  return trial;
}

/// Gives the timing version of the records that name none.
int read_pack_header(std::string_view text) {
  v1::PackLine line;
  google::protobuf::util::JsonParseOptions lenient;
  lenient.ignore_unknown_fields = true;
  if (!google::protobuf::util::JsonStringToMessage(std::string(text), &line, lenient).ok() ||
      !line.has_hone_pack()) {
    bad_input("this is not a file that `tunectl db export` wrote");
  }
  const v1::PackLine::Header& header = line.hone_pack();
  if (header.version() < 1 || header.version() > kPackVersion) {
    bad_input("the pack has version {}, and this Hone reads up to {}", header.version(),
              kPackVersion);
  }
  return known_timing_version(header.timing_version());
}

class PackParser {
 public:
  void read(std::string_view text, const Operators& operators) {
    if (text.size() > kMaxPackLineBytes) bad_input("it is past {} KiB", kMaxPackLineBytes >> 10);
    if (timing_version_ == 0) {
      timing_version_ = read_pack_header(text);
      return;
    }
    if (ended_) bad_input("it follows the end; import one pack at a time");
    v1::PackLine line;
    const auto status = google::protobuf::util::JsonStringToMessage(std::string(text), &line);
    if (!status.ok()) bad_input("{}", clean_text(trim(std::string(status.message())), 200));
    if (line.has_device()) {
      check_plausible(pack_.devices.emplace_back(from_proto(line.device())));
      devices_.insert(device_name(pack_.devices.back()));
    } else if (line.has_trial()) {
      if (!devices_.contains(line.trial().record().device())) {
        bad_input("no line before it describes its device");
      }
      const int own_version = line.trial().record().timing_version();
      pack_.trials.emplace_back(read_packed_trial(line.trial(), operators)).record.timing_version =
          own_version == 0 ? timing_version_ : known_timing_version(own_version);
    } else if (!line.has_end()) {
      bad_input("it is no device, trial or end");
    } else if (ended_ = true; line.end().trials() != std::ssize(pack_.trials)) {
      bad_input("it counts {} trials, and there are {}", line.end().trials(), pack_.trials.size());
    }
  }

  Pack finish() {
    if (timing_version_ == 0) bad_input("it is empty");
    if (!ended_) bad_input("it is cut short: the last line is missing");
    return std::move(pack_);
  }

 private:
  Pack pack_;
  std::set<std::string> devices_;
  int timing_version_ = 0;  ///< 0 until the header is read.
  bool ended_ = false;
};

bool is_pack_start(std::string_view start) {
  const std::string text = decode_text(start);
  const std::optional<Line> first = LineReader(text).next();
  return first && nlohmann::json::parse(first->text, nullptr, false).contains("hone_pack");
}

}  // namespace

constexpr OutputKind kPackOutput{"a pack", is_pack_start};

std::string pack_text(const Pack& pack) {
  std::string text;
  v1::PackLine line;
  line.mutable_hone_pack()->set_version(kPackVersion);
  line.mutable_hone_pack()->set_timing_version(kTimingVersion);
  line.mutable_hone_pack()->set_validator_epoch(kValidatorEpoch);
  append_line(text, line);
  for (const Device& device : pack.devices) {
    *line.mutable_device() = to_proto(device);
    append_line(text, line);
  }
  for (const PackedTrial& trial : pack.trials) {
    line.Clear();
    write_packed_trial(trial, *line.mutable_trial());
    append_line(text, line);
  }
  line.mutable_end()->set_trials(std::ssize(pack.trials));
  append_line(text, line);
  return text;
}

Pack parse_pack(std::string_view text, const Operators& operators) {
  PackParser parser;
  LineReader lines(text);
  while (const std::optional<Line> line = lines.next()) {
    try {
      parser.read(line->text, operators);
    } catch (const Error& error) {
      bad_input("line {}: {}", line->number, error.what());
    }
  }
  return parser.finish();
}

}  // namespace hone
