// What is behind a hone_engine: one context, whose passes take turns.
#pragma once

#include <hone/engine.h>

#include "client/c_boundary.h"
#include "client/turns.h"
#include "engine/executor/context.h"

struct hone_engine {
  explicit hone_engine(std::shared_ptr<const hone::engine::Engine> engine);

  void in_turn(void* stream, const std::function<void()>& work) const {
    owner.check();
    turns.take(stream, work);
  }

  void on_host(const std::function<void()>& work) const {
    owner.check();
    turns.take_on_host(work);
  }

  mutable hone::engine::Context context;
  hone::GpuOwner owner;
  mutable hone::Turns turns;
  std::vector<hone_port> inputs, outputs;
  std::vector<int32_t> counted;
  hone_engine_info info{};
};

namespace hone::engine {

/// With the vendors' libraries at hand. The caller owns the result.
hone_engine* new_handle(const Executable& executable, std::optional<int> gpu,
                        bool dependent_launch);

}  // namespace hone::engine
