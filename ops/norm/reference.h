// Norms and softmax in float64. On a GPU, a block's threads share each group.
#ifndef __CUDACC_RTC__
#pragma once
#include "workload/portable/values.h"
#endif
#include "ops/linear/activations.h"

namespace hone::portable {

struct NormJob {
  enum { kInput = 0, kOutput = 2, kBias = 3, kScale = 4, kResidual = 5, kSum = 15 };
  enum Kind { kLayer, kRms, kGroup, kSoftmax };
  Index samples, pixels, channels, groups;
  double epsilon;
  Index step_count;
  Kind kind;
  Type type;
  StepWithValues steps[8];
};

namespace norms {

HONE_PORTABLE double combined(double a, double b, bool greatest) {
  return !greatest ? a + b : b > a ? b : a;
}

#ifdef __CUDACC_RTC__
HONE_PORTABLE Index team_size() { return blockDim.x; }
HONE_PORTABLE double over_team(double part, bool greatest) {
  __shared__ double parts[32];
  for (int distance = 16; distance > 0; distance /= 2) {
    part = combined(part, __shfl_xor_sync(~0U, part, distance), greatest);
  }
  __syncthreads();
  parts[threadIdx.x / 32] = part;
  __syncthreads();
  double all = parts[0];
  for (unsigned warp = 1; warp < blockDim.x / 32; ++warp)
    all = combined(all, parts[warp], greatest);
  return all;
}
#else
inline Index team_size() { return 1; }
inline double over_team(double part, bool) { return part; }
#endif

/// Calls `visit` with the offset, the channel and the value of this thread's elements of a group.
template <class Visitor>
HONE_PORTABLE void for_each(const NormJob& job, const Buffers& buffers, Index group,
                            Visitor visit) {
  const Index width = job.channels / job.groups;
  const Word residual = buffers.at[NormJob::kResidual];
  for (Index i = thread_number() % team_size(); i < job.pixels * width; i += team_size()) {
    const Index channel = group % job.groups * width + i % width;
    const Index offset = (group / job.groups * job.pixels + i / width) * job.channels + channel;
    const double value = load(job.type, buffers.at[NormJob::kInput], offset);
    visit(offset, channel, residual == 0 ? value : value + load(job.type, residual, offset));
  }
}

HONE_PORTABLE double through_steps(const NormJob& job, const Buffers& buffers, Index channel,
                                   double value) {
  for (int i = 0; i < job.step_count; ++i) {
    const Step kind = job.steps[i].kind;
    if (kind == Step::kBias) {
      value += at<float>(buffers.at[NormJob::kBias], channel);
    } else if (kind == Step::kScale) {
      value *= at<float>(buffers.at[NormJob::kScale], channel);
    } else {
      value = activate(kind, value, job.steps[i].a, job.steps[i].b);
    }
  }
  return value;
}

HONE_PORTABLE void normalise(const NormJob& job, const Buffers& buffers, Index group) {
  const bool is_softmax = job.kind == NormJob::kSoftmax;
  const Index elements = job.pixels * (job.channels / job.groups);
  const auto count = static_cast<double>(elements);

  double centre = is_softmax ? float_of_bits(0xFF800000U) : 0;
  if (job.kind != NormJob::kRms) {
    for_each(job, buffers, group,
             [&](Index, Index, double x) { centre = combined(centre, x, is_softmax); });
    centre = over_team(centre, is_softmax) / (is_softmax ? 1 : count);
  }

  double total = 0;
  for_each(job, buffers, group, [&](Index, Index, double x) {
    total += is_softmax ? exp(x - centre) : (x - centre) * (x - centre);
  });
  total = over_team(total, false);
  const double divisor = is_softmax ? total : sqrt(total / count + job.epsilon);

  for_each(job, buffers, group, [&](Index offset, Index channel, double x) {
    const double scaled = (is_softmax ? exp(x - centre) : x - centre) / divisor;
    at<float>(buffers.at[NormJob::kOutput], offset) =
        static_cast<float>(through_steps(job, buffers, channel, scaled));
    if (const Word sum = buffers.at[NormJob::kSum]) at<float>(sum, offset) = static_cast<float>(x);
  });
}

}  // namespace norms

HONE_PORTABLE void compute(const NormJob& job, const Buffers& buffers) {
  const Index teams = thread_count() / norms::team_size(), groups = job.samples * job.groups;
  for (Index group = thread_number() / norms::team_size(); group < groups; group += teams) {
    norms::normalise(job, buffers, group);
  }
}

HONE_REFERENCE(NormJob)

}  // namespace hone::portable
