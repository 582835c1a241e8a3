#pragma once

#include "engine/compiler/ir/plan.h"
#include "engine/executor/executable.h"

namespace hone::engine {

/// Writes how a bucket's sizes follow from its inputs' shapes. The program has its ports already.
void describe_sizes(const Plan& plan, const sizes::BucketSizes& bucket,
                    v1::Executable::Program& program);

}  // namespace hone::engine
