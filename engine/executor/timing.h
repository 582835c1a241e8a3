// How long to time a pass and its steps. Every call is for within Processor::enter.
#pragma once

#include "runtime/queue.h"
#include "runtime/timing.h"

namespace hone::engine {

/// The steps as one piece of work.
Work recorded(const Queue& queue, const std::vector<Work>& steps);

/// In microseconds.
SampleSummary time_work(const Queue& queue, const Work& work);

/// What each step adds to a pass of them all. Where steps overlap, that is the time which the pass
/// saves without it, so the sum need not be the pass's time.
std::vector<double> time_steps_us(const Queue& queue, const std::vector<Work>& steps);

}  // namespace hone::engine
