#include "templates/attention/gpu_recipe.h"

#include <fmt/format.h>

#include "common/arithmetic.h"
#include "templates/attention/constants.h"

namespace hone {

Objection needs_whole_vectors(const Attention& op) {
  for (const HeadLayout& layout :
       {op.query_layout(), op.key_layout(), op.value_layout(), op.output_layout()}) {
    const auto [batch, head, token] = layout.strides;
    if ((layout.columns | batch | head | token) * element_bytes(op.element_type()) % 16 != 0) {
      return "it needs head sizes and strides that are multiples of 16 bytes";
    }
  }
  return std::nullopt;
}

int64_t register_limit(int64_t threads, int64_t occupancy) {
  // Each quarter of a multiprocessor has 512 for each lane, and gives them out in eights.
  return std::min<int64_t>(255, 512 / ceil_div(threads * occupancy, 128) / 8 * 8);
}

Objection check_occupancy(const Device& device, int64_t blocks, int64_t threads,
                          int64_t shared_bytes, int64_t registers, int64_t occupancy) {
  const int64_t reserved_bytes =
      device.shared_bytes_per_multiprocessor - device.shared_bytes_per_block;
  if (occupancy > 1 &&
      (occupancy * threads > device.threads_per_multiprocessor ||
       occupancy * (shared_bytes + reserved_bytes) > device.shared_bytes_per_multiprocessor ||
       registers > register_limit(threads, occupancy))) {
    return "so many blocks do not fit a multiprocessor";
  }
  return check_launch(device, blocks, threads, shared_bytes, registers);
}

bool shares_mask_row(const Attention& op, bool mixes_heads) {
  return op.mask_strides.token == 0 && (op.mask_strides.head == 0 || !mixes_heads);
}

Recipe gpu_attention_recipe(const AttentionSizes& at, const Device& device,
                            const KernelSpec& spec) {
  const Attention& op = at.op();
  Recipe recipe{.workload = to_text(at.workload), .arithmetic = tensor_arithmetic(op.precision)};
  std::string& source = Program(recipe, device).recipe().source;
  const std::string entry = fmt::format("hone_{}", spec.name);
  const std::string_view type = to_text(op.element_type());
  source += fmt::format("\nnamespace {}_parts {{\n", entry);
  auto macros = spec.macros;
  macros.emplace_back("HONE_KERNEL", entry);
  macros.emplace_back("PTX_INPUT", fmt::format("\"{}\"", type));
  macros.emplace_back("PTX_WEIGHT", "PTX_INPUT");
  for (const auto& [name, text] : macros) source += fmt::format("#define {} {}\n", name, text);
  source += fmt::format("using Input = {};\nusing Weight = Input;\nusing Sum = f32;\n", type);
  Kernel& kernel = recipe.launch.emplace_back(Kernel{.entry = entry,
                                                     .block = {spec.threads, 1, 1},
                                                     .cluster = {spec.cluster, 1, 1},
                                                     .shared_bytes = spec.shared_bytes,
                                                     .arguments = attention_arguments()});
  GpuSizes sizes(kernel);
  source += attention_constants(at, sizes);
  source += sizes.define(spec.parameters) +
            parameter_constants({{"STRICT", op.precision == Precision::kFp32},
                                 {"BLOCKS", spec.blocks},
                                 {"THREADS", spec.threads},
                                 {"SHARED_BYTES", spec.shared_bytes}});
  source += sizes.opening();
  std::vector<std::string_view> files{"attention/problem.cuh", "attention/softmax.cuh"};
  files.insert(files.end(), spec.files.begin(), spec.files.end());
  for (const std::string_view file : files) source += fmt::format("\n{}", kernel_file(file));
  for (const auto& [name, text] : macros) {
    source += fmt::format("#undef {}\n", name.substr(0, name.find('(')));
  }
  source += fmt::format("{}}}  // namespace {}_parts\n", sizes.closing(), entry);
  sizes.set_launch(spec.blocks, spec.tensor_maps);
  kernel.dependent_launch = device.compute_capability >= 90;
  return recipe;
}

}  // namespace hone
