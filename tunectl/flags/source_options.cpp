#include "tunectl/flags/source_options.h"

#include <CLI/CLI.hpp>

#include "common/error.h"
#include "common/text.h"
#include "graph/import.h"
#include "tunectl/flags/tensorflow_model.h"

namespace hone {

void SourceOptions::add_to(CLI::App& command) {
  // Each use of a repeatable option takes one value, so that SOURCE may follow it.
  const auto repeatable = [&](const char* flag, std::vector<std::string>& values, const char* form,
                              const char* help) {
    command.add_option(flag, values, help)->type_name(form)->allow_extra_args(false);
  };
  command
      .add_option("SOURCE", path_,
                  "An ONNX, TensorFlow or Keras model, Darknet cfg, list of workloads, DeepBench "
                  "CSV or AutoTVM log")
      ->type_name("FILE");
  repeatable("--workload", workloads_, "TEXT", "A workload, in place of a file; may be repeated");
  repeatable("--input", inputs_, "NAME=1x3x416x416",
             "An input's shape, ranges (1..32x1..512) or list of shapes; may be repeated");
  repeatable("--batch", batches_, "N[,N...]", "Batch sizes, or a range such as 1..32");
  command
      .add_option("--precision", precision_,
                  "fp32, tf32, fp16, bf16 or int8 (default: each node's own)")
      ->type_name("P");
  repeatable("--precision-for", precision_for_, "GLOB=P",
             "The precision of the nodes whose names match; may be repeated");
  command.add_option("--layout", layout_, "nhwc (default) or nchw")->type_name("L");
}

ImportOptions SourceOptions::import_options() const {
  ImportOptions options;
  for (const std::string& text : inputs_) add_input(options, text);
  for (const std::string& text : batches_) add_batches(options, text);
  if (precision_) options.precision = parse_precision(*precision_);
  for (const std::string& text : precision_for_) {
    options.precision_for.push_back(parse_precision_rule(text));
  }
  if (layout_) options.layout = parse_layout(*layout_);
  check(options);
  return options;
}

const std::string& SourceOptions::readable_path() const {
  if (!TensorFlowModel::is_at(path_)) return path_;
  if (converted_ == nullptr) converted_ = std::make_shared<TensorFlowModel>(path_, inputs_);
  return converted_->onnx_file();
}

Source SourceOptions::load(const Operators& operators) const {
  if (!given()) bad_input("name a model file, or pass --workload TEXT");
  if (!path_.empty() && !workloads_.empty()) bad_input("name a file or pass --workload, not both");
  Source source{.name = "workload", .options = import_options()};
  if (path_.empty()) {
    // Parsed here, so that a slip is reported as one in a workload and not as an unknown format.
    for (const std::string& text : workloads_)
      source.bytes += to_text(operators.parse(text)) + "\n";
  } else {
    source.name = clean_text(std::filesystem::path(path_).filename().string(), kMaxNameBytes);
    source.path = readable_path();
    source.bytes = read_source(source.path);
  }
  return source;
}

}  // namespace hone
