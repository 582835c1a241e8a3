// An executable with no steps: its one output is the middle of its one constant.
#pragma once

#include "engine/executor/context.h"
#include "workload/device.h"

namespace hone::test {

inline engine::Executable greeting(const std::string& constant = "oh hello!") {
  v1::Executable description;
  description.set_version(engine::kExecutableVersion);
  description.mutable_target()->set_device("a-cpu");
  description.add_generic()->set_target(cpu_target({.vector_bytes = 16}));
  description.add_blocks()->set_bytes(9);
  description.mutable_blocks(0)->set_kind(v1::Executable::Block::KIND_CONSTANT);
  v1::Executable::Region& region = *description.add_programs()->add_outputs()->mutable_region();
  region.set_offset_bytes(3);
  region.set_bytes(5);
  return {description, [constant](const engine::ConstantSink& sink) { sink(constant); }};
}

inline std::string output_of(const engine::Executable& executable) {
  engine::Context context(executable, {});
  context.run();
  return context.read(0);
}

}  // namespace hone::test
