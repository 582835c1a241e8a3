// The C functions that need the compiler.
#include <map>

#include "client/framework_calls.h"
#include "engine/executor/saved_file.h"
#include "engine/library/handle.h"
#include "engine/served_kernels.h"
#include "engine/target.h"
#include "engine/tuning_list.h"
#include "graph/sources/lists.h"

namespace hone::engine {
namespace {

std::vector<std::string> listed_texts(const char* const* list) {
  std::vector<std::string> texts;
  for (; list != nullptr && *list != nullptr; ++list) texts.emplace_back(*list);
  return texts;
}

ModelOptions model_options(const hone_engine_options& given, bool borrows_weights) {
  // A caller here can give values only through ports.
  ModelOptions options{.outputs = listed_texts(given.outputs),
                       .inputs_may_be_weights = given.random_weights != 0,
                       .borrows_weights = borrows_weights};
  ImportOptions& import = options.import;
  for (const std::string& text : listed_texts(given.inputs)) add_input(import, text);
  for (const std::string& text : listed_texts(given.precision_for)) {
    import.precision_for.push_back(parse_precision_rule(text));
  }
  if (given.batch != 0) import.batches = {given.batch};
  if (given.batches != nullptr) add_batches(import, given.batches);
  if (given.precision != nullptr) import.precision = parse_precision(given.precision);
  if (given.layout != nullptr) import.layout = parse_layout(given.layout);
  return options;
}

hone_engine* load_saved(const char* path, const hone_engine_options& given) {
  const auto has_any = [](const char* const* list) { return !listed_texts(list).empty(); };
  const std::map<std::string_view, bool> of_models{
      {"precision", given.precision != nullptr},
      {"layout", given.layout != nullptr},
      {"weights", given.weights != nullptr},
      {"precision_for", has_any(given.precision_for)},
      {"inputs", has_any(given.inputs)},
      {"outputs", has_any(given.outputs)},
      {"batch", given.batch != 0 || given.batches != nullptr},
      {"random_weights", given.random_weights != 0},
      {"no_vendor", given.no_vendor != 0}};
  for (const auto& [name, is_set] : of_models) {
    if (is_set) bad_input("{} is an option for a model, and this engine is built already", name);
  }
  const Executable saved = read_executable(path);
  return new_handle(saved, gpu_for_saved(saved.description, text_or_empty(given.device)),
                    given.no_dependent_launch == 0);
}

hone_engine* build_engine(const char* path, const hone_engine_options& given,
                          bool borrows_weights) {
  if (is_saved_engine(path)) return load_saved(path, given);
  check_default_device(text_or_empty(given.device));
  Plans plans = plans_for(path, model_options(given, borrows_weights), text_or_empty(given.device));
  Weights weights(plans.model(),
                  {text_or_empty(given.weights),
                   given.random_weights != 0 ? RandomWeights::kAlways : RandomWeights::kNever});
  const LocalDevice target = choose_target(text_or_empty(given.device));
  const ServedKernels kernels(read_client_options(given.records), plans, target,
                              given.no_vendor != 0);
  plans.take_fusions(kernels.times(), target.device);
  return new_handle(make_executable(plans, weights, kernels.compile(plans), target), target.ordinal,
                    given.no_dependent_launch == 0);
}

std::string review(const char* path, const hone_engine_options& given, bool borrows_weights) {
  const ModelOptions options = model_options(given, borrows_weights);
  std::string lines;
  if (!options.import.has_ranges()) {
    const Model model(path, options);
    for (const auto& [node, reason] : supported_nodes(model).blockers) {
      lines += fmt::format("blocker\t{}\t{}\n", node->name, reason);
    }
    if (!lines.empty()) return lines;
  }
  const Plans plans = plans_for(path, options, text_or_empty(given.device));
  const bool is_cpu = text_or_empty(given.device) == "cpu";
  for (const auto& [node, range, is_fusion] :
       layers_to_tune(plans, is_cpu ? DeviceKind::kCpu : DeviceKind::kCuda,
                      [](const Workload&) { return true; })) {
    lines += fmt::format("layer\t{}\t{}{}\n", node, is_fusion ? kFusionPrefix : "", range);
  }
  return lines;
}

}  // namespace
}  // namespace hone::engine

hone_status hone_engine_build(const char* model, const hone_engine_options* options,
                              hone_engine** engine) {
  return hone_python_build(model, options, 0, engine);
}

hone_status hone_python_review(const char* model, const hone_engine_options* options,
                               int32_t borrows_weights, char** lines) {
  return hone::as_status([&] {
    *lines = hone::copy_for_caller(
        hone::engine::review(model, hone::read_options(options), borrows_weights != 0));
  });
}

const char* hone_python_lent_weights(const hone_engine* engine, size_t block) {
  const auto& blocks = engine->context.engine()->description().blocks();
  return std::cmp_less(block, blocks.size()) ? blocks[static_cast<int>(block)].weights().c_str()
                                             : nullptr;
}

hone_status hone_python_lend(const hone_engine* engine, void* const* weights, size_t count) {
  return hone::as_status([&] { engine->on_host([&] { engine->context.lend({weights, count}); }); });
}

hone_status hone_python_build(const char* model, const hone_engine_options* options,
                              int32_t borrows_weights, hone_engine** engine) {
  return hone::as_status([&] {
    hone_engine*& result = hone::required(engine, "engine");
    const char* path = &hone::required(model, "model");
    result = hone::engine::build_engine(path, hone::read_options(options), borrows_weights != 0);
  });
}
