#include "templates/winograd/winograd_plan.h"

#include <type_traits>

#include "common/arithmetic.h"

namespace hone {
namespace {

/// ROLE in winograd/transforms.cuh.
enum TransformRole { kOfFilter, kOfInput, kOfOutput };

int64_t winograd_tiles(const Problem& problem) {
  return problem.n * ceil_div(problem.p, 2) * ceil_div(problem.q, 2);
}

SizeFormula winograd_tiles(const Extents& at) {
  return at.n * ceil_div(at.p, 2) * ceil_div(at.q, 2);
}

/// The 16 products, with operands that are yet to be given their offsets.
Problem products_of(const Problem& problem) {
  Problem products =
      lower(DenseShape{.batch = 16, .m = winograd_tiles(problem), .n = problem.k, .k = problem.c});
  products.input.buffer = products.output.buffer = Buffer::kWorkspace;
  products.weights.buffer = Buffer::kPacked;
  return products;
}

/// Calls `use` with a std::type_identity of the plan that multiplies.
template <class Use>
auto with_inner_family(const Device& device, const Use& use) {
  if (device.compute_capability == 90) return use(std::type_identity<HopperPlan>{});
  const bool splitting_pays = mma_multiply_adds_per_cycle(device, Precision::kFp32) >
                              multiply_adds_per_cycle(device, Precision::kFp32);
  return splitting_pays ? use(std::type_identity<MmaPlan>{}) : use(std::type_identity<SimtPlan>{});
}

KernelSpec transform_spec(TransformRole role, const Extents& at, int64_t offset, int64_t channels,
                          int64_t vector) {
  constexpr int64_t kThreads = 128;
  return {.name = "winograd",
          .files = {"winograd/transforms.cuh"},
          .parameters = {{"ROLE", role},
                         {"MATRICES_OFFSET", offset},
                         {"VECTOR", vector},
                         {"TILES_Y", ceil_div(at.p, 2)},
                         {"TILES_X", ceil_div(at.q, 2)},
                         {"TILES", winograd_tiles(at)}},
          .blocks = ceil_div(winograd_tiles(at) * (channels / vector), kThreads),
          .threads = kThreads};
}

}  // namespace

Objection WinogradPlan::why_not_applicable(const Problem& problem, const Device& device) {
  if (auto objection = needs_gpu(device, 61)) return objection;
  if (!problem.strict()) return "it pays only for strict fp32";
  constexpr std::array<int64_t, 2> kOnes{1, 1};
  if (problem.r != 3 || problem.s != 3 || problem.stride != kOnes || problem.dilation != kOnes ||
      problem.groups != 1 || problem.transposed) {
    return "it is for plain 3x3 convolutions of stride 1";
  }
  if (!problem.constant_weights) return "it needs constant weights";
  if (std::min(problem.c, problem.k) < 32)
    return "its transforms cost more than so few channels save";
  if (real(winograd_tiles(problem)) * real(problem.c + problem.k) * 64 > 0x1p30) {
    return "it would need over 1 GiB of workspace";
  }
  return std::nullopt;
}

std::vector<Knob> WinogradPlan::knobs(const Problem& problem, const Device& device) {
  return with_inner_family(device, [&]<class Plan>(std::type_identity<Plan>) {
    return Plan::knobs(products_of(problem), device);
  });
}

WinogradPlan::WinogradPlan(const Problem& problem, const Device& device, const Config& config)
    : problem_(problem), device_(device), config_(config) {}

Objection WinogradPlan::objection() const {
  return with_inner_family(device_, [&]<class Plan>(std::type_identity<Plan>) {
    return Plan(products_of(problem_), device_, config_).objection();
  });
}

Estimate WinogradPlan::estimate() const {
  Estimate estimate = with_inner_family(device_, [&]<class Plan>(std::type_identity<Plan>) {
    return Plan(products_of(problem_), device_, config_).estimate();
  });
  const double bytes_per_channel = real(winograd_tiles(problem_)) * (16 + 4) * 4;
  estimate.latency_us += pass_us(device_, bytes_per_channel * real(problem_.c)) +
                         pass_us(device_, bytes_per_channel * real(problem_.k));
  return estimate;
}

void WinogradPlan::build(Program& program) const {
  const int64_t tiles = winograd_tiles(problem_), c = problem_.c, k = problem_.k;
  Problem products = products_of(problem_);
  products.weights.offset_bytes = program.reserve(Buffer::kPacked, 64 * k * c);
  products.input.offset_bytes = program.reserve(Buffer::kWorkspace, 64 * tiles * c);
  products.output.offset_bytes = program.reserve(Buffer::kWorkspace, 64 * tiles * k);

  const Extents at = problem_.extents(), one_tile{1, 1, 1, 1, 1, 1};
  const SizeFormula rows = winograd_tiles(at);
  products.range = std::make_shared<Extents>(Extents{products.groups, 1, 1, rows, 1, rows});

  program.pack(problem_,
               transform_spec(kOfFilter, one_tile, products.weights.offset_bytes, k * c, 1));
  program.launch(problem_, transform_spec(kOfInput, at, products.input.offset_bytes, c,
                                          std::min<int64_t>(problem_.input.vector_width(c), 2)));
  with_inner_family(device_, [&]<class Plan>(std::type_identity<Plan>) {
    Plan(products, device_, config_).build(program);
  });
  program.launch(problem_, transform_spec(kOfOutput, at, products.output.offset_bytes, k,
                                          std::min<int64_t>(problem_.output_vector_width(), 2)));
  program.recipe().arithmetic += " winograd";
}

}  // namespace hone
