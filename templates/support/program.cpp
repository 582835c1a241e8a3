#include "templates/support/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/arithmetic.h"
#include "common/hash.h"

namespace hone {
namespace {

std::string_view ptx_type(ElementType type) {
  if (type == ElementType::kF32) return "tf32";
  return type == ElementType::kI8 ? "s8" : to_text(type);
}

std::string step_text(std::string_view kind, float value = 0) {
  return fmt::format("{{{}, {:.8e}f}}, ", kind, value);
}

std::string steps_text(const EpilogueStep& step) {
  if (step.kind == StepKind::kRelu) return step_text("AT_LEAST");
  if (step.kind == StepKind::kClip) {
    return (std::isinf(step.a) ? "" : step_text("AT_LEAST", step.a)) +
           (std::isinf(step.b) ? "" : step_text("AT_MOST", step.b));
  }
  std::string name(to_text(step.kind));
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  return step_text(name, step.a);
}

std::string stride_constants(char prefix, const Strides& strides, KernelSizes& sizes) {
  const auto name = [&](std::string_view axis) { return fmt::format("{}_{}", prefix, axis); };
  return sizes.define("Index", {{name("GROUP"), strides.group},
                                {name("IMAGE"), strides.image},
                                {name("PIXEL"), strides.pixel},
                                {name("CHANNEL"), strides.channel}});
}

std::string type_aliases(const Problem& problem) {
  const bool wide = problem.needs_wide_index();
  return fmt::format(
      "using Index = {};\nusing Unsigned = {};\nusing Input = {};\nusing Weight = {};\n"
      "using Output = {};\nusing Sum = {};\n",
      wide ? "i64" : "i32", wide ? "u64" : "u32", to_text(problem.input.type),
      to_text(problem.weights.type), to_text(problem.output.type),
      problem.integer() ? "i32" : "f32");
}

std::string mode_constants(const Problem& problem) {
  const ZeroPoints& zero = problem.zero_points;
  return fmt::format(
      "constexpr Index UPSAMPLE_Y = {}, UPSAMPLE_X = {};\n"
      "constexpr i64 X_OFFSET = {}, W_OFFSET = {}, Y_OFFSET = {};\n"
      "constexpr bool STRICT = {}, CONSTANT_WEIGHTS = {}, PADDED = {};\n"
      "constexpr bool INPUT_ZERO = {}, WEIGHTS_ZERO = {}, OUTPUT_ZERO = {};\n",
      problem.edges.upsample[0], problem.edges.upsample[1], problem.input.offset_bytes,
      problem.weights.offset_bytes, problem.output.offset_bytes, problem.strict(),
      problem.constant_weights, problem.padded(), zero.input, zero.weights, zero.output);
}

}  // namespace

std::string problem_constants(const Problem& problem, KernelSizes& sizes) {
  const Extents at = problem.extents();
  const Operand& weights = problem.weights;
  std::string text = sizes.define("Index", {{"GROUPS", at.groups},
                                            {"N", at.n},
                                            {"H", at.h},
                                            {"W", at.w},
                                            {"P", at.p},
                                            {"Q", at.q},
                                            {"ROWS_Y", ceil_div(at.p, problem.phases(0))},
                                            {"ROWS_X", ceil_div(at.q, problem.phases(1))},
                                            {"ROWS", problem.sized_rows()}});
  text += fmt::format(
      "constexpr Index C = {}, K = {}, R = {}, S = {}, CHANNELS_PER_GROUP = {};\n"
      "constexpr Index STRIDE_Y = {}, STRIDE_X = {}, DILATION_Y = {}, DILATION_X = {};\n"
      "constexpr Index PAD_Y = {}, PAD_X = {}, PHASES_Y = {}, PHASES_X = {};\n"
      "constexpr bool TRANSPOSED = {}, ONE_GROUP = {}, ONE_IMAGE = {}, ONE_ROW_Y = {};\n"
      "constexpr bool X_CHANNELS_TOUCH = {}, Y_CHANNELS_TOUCH = {};\n"
      "// Strides of the input X, the weights W, the output Y and the residual Z.\n",
      problem.c, problem.k, problem.r, problem.s, problem.channels_per_group, problem.stride[0],
      problem.stride[1], problem.dilation[0], problem.dilation[1], problem.pad[0], problem.pad[1],
      problem.phases(0), problem.phases(1), problem.transposed, problem.groups == 1, problem.n == 1,
      problem.p <= problem.phases(0), problem.input.channel == 1, problem.output.channel == 1);
  text += stride_constants('X', at.of_input(problem.input), sizes);
  text +=
      stride_constants('W', {weights.group, weights.image, weights.pixel, weights.channel}, sizes);
  text += stride_constants('Y', at.of_output(problem.output), sizes);
  return text + stride_constants('Z', at.of_output(problem.residual), sizes);
}

std::string packing_facts(const Problem& problem) {
  const Operand& weights = problem.weights;
  const std::array numbers{
      problem.groups,       problem.c,     problem.k,     problem.r,     problem.s,
      weights.offset_bytes, weights.group, weights.image, weights.pixel, weights.channel};
  const std::array types{to_text(problem.precision), to_text(weights.type),
                         to_text(problem.output.type)};
  std::string facts =
      fmt::format("{} {} {} {} {}\n", fmt::join(numbers, ","), fmt::join(types, ","),
                  problem.has_step(StepKind::kBias), problem.gated(), problem.zero_points.input);
  // The sums of weights for a zero point differ near an image's edges.
  if (!problem.zero_points.input || !problem.padded()) return facts;
  return facts + fmt::format("{} {} {} {} {}\n", problem.h, problem.w, fmt::join(problem.pad, ","),
                             fmt::join(problem.stride, ","), fmt::join(problem.dilation, ","));
}

std::string epilogue_constants(const EpilogueSteps& epilogue) {
  std::string steps;
  for (const EpilogueStep& step : epilogue) steps += steps_text(step);
  const auto has = [&](StepKind kind) {
    return std::ranges::count(epilogue, kind, &EpilogueStep::kind) > 0;
  };
  return fmt::format(
      "constexpr Step EPILOGUE[] = {{{}{{END, 0}}}};\n"
      "constexpr bool HAS_BIAS = {}, HAS_SCALE = {}, HAS_RESIDUAL = {}, HAS_GATE = {};\n",
      steps, has(StepKind::kBias), has(StepKind::kScale), has(StepKind::kResidual),
      has(StepKind::kGate));
}

std::string parameter_constants(const Parameters& parameters) {
  std::string text;
  for (const auto& [name, value] : parameters) {
    text += fmt::format("constexpr auto {} = {};\n", name, value.top());
  }
  return text;
}

bool takes_prefetch_hint(const Kernel& kernel) {
  return !kernel.arguments.empty() && kernel.arguments.back() == Argument(kNoHint);
}

Program::Program(Recipe& recipe, const Device& device)
    : recipe_(recipe), compute_capability_(device.compute_capability) {
  recipe_.target =
      fmt::format("sm_{}{}", compute_capability_, compute_capability_ == 90 ? "a" : "");
  recipe_.source = fmt::format("{}\n{}\n{}", kernel_file("device/types.cuh"),
                               kernel_file("device/base.cuh"), kernel_file("device/steps.cuh"));
  // A kernel leaves some of the shared constants and functions unused.
  recipe_.compile_flags = {"--diag-suppress=177"};
}

int64_t Program::reserve(Buffer buffer, int64_t bytes) {
  int64_t& size = buffer == Buffer::kPacked ? recipe_.packed_bytes : recipe_.workspace_bytes;
  const int64_t offset = round_up(size, 256);
  size = offset + bytes;
  return offset;
}

void Program::launch(const Problem& problem, const KernelSpec& spec) {
  Kernel kernel = add_source(problem, spec);
  kernel.dependent_launch = compute_capability_ >= 90;
  recipe_.launch.push_back(std::move(kernel));
}

void Program::pack(const Problem& problem, const KernelSpec& spec) {
  Problem top = problem;
  top.range.reset();
  recipe_.pack.push_back(add_source(top, spec));
  std::string facts =
      recipe_.packed_layout + packing_facts(top) + parameter_constants(spec.parameters);
  for (const std::string_view file : spec.files) facts += kernel_file(file);
  recipe_.packed_layout = content_hash(facts);
}

Kernel Program::add_source(const Problem& problem, const KernelSpec& spec) {
  const std::string entry =
      fmt::format("hone_{}_{}", spec.name, recipe_.pack.size() + recipe_.launch.size());
  auto macros = spec.macros;
  macros.emplace_back("HONE_KERNEL", entry);
  macros.emplace_back("PTX_INPUT", fmt::format("\"{}\"", ptx_type(problem.input.type)));
  macros.emplace_back("PTX_WEIGHT", fmt::format("\"{}\"", ptx_type(problem.weights.type)));

  Kernel kernel{.entry = entry,
                .block = {spec.threads, 1, 1},
                .cluster = {spec.cluster, 1, 1},
                .shared_bytes = spec.shared_bytes,
                .arguments = {problem.input.buffer, problem.weights.buffer, problem.output.buffer,
                              Linear::kBias, Linear::kScale, Linear::kResidual, Linear::kSumScale,
                              Linear::kWeightsZero, Linear::kQuantisation, Buffer::kPacked,
                              Buffer::kWorkspace}};
  std::string declarations;
  for (const auto& [declaration, buffer] : spec.more_buffers) {
    declarations += fmt::format(", {}", declaration);
    kernel.arguments.emplace_back(buffer);
  }
  macros.emplace_back("HONE_MORE_BUFFERS", declarations);
  GpuSizes sizes(kernel);

  std::string& source = recipe_.source;
  source += fmt::format("\nnamespace {}_parts {{\n", entry);
  for (const auto& [name, text] : macros) source += fmt::format("#define {} {}\n", name, text);
  source += type_aliases(problem) + problem_constants(problem, sizes) + mode_constants(problem) +
            epilogue_constants(problem.epilogue);
  source += sizes.define(spec.parameters) + parameter_constants({{"THREADS", spec.threads}});
  source += sizes.opening();
  std::vector<std::string_view> files{"device/problem.cuh", "device/activations.cuh",
                                      "device/epilogue.cuh"};
  if (spec.takes_prefetch_hint) files.emplace_back("device/prefetch.cuh");
  for (const std::string_view file : files) source += fmt::format("\n{}", kernel_file(file));
  source += spec.prelude;
  for (const std::string_view file : spec.files) source += fmt::format("\n{}", kernel_file(file));
  for (const auto& [name, text] : macros) {
    source += fmt::format("#undef {}\n", name.substr(0, name.find('(')));
  }
  source += fmt::format("{}}}  // namespace {}_parts\n", sizes.closing(), entry);
  sizes.set_launch(spec.blocks, spec.tensor_maps);
  if (spec.takes_prefetch_hint) kernel.arguments.insert(kernel.arguments.end(), 2, kNoHint);
  return kernel;
}

}  // namespace hone
