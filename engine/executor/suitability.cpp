#include "engine/executor/suitability.h"

#include "common/error.h"
#include "common/text.h"
#include "runtime/discovery.h"

namespace hone::engine {
namespace {

std::shared_ptr<Processor> suitable_cpu(const v1::Executable& description) {
  for (const v1::Recipe& recipe : description.generic()) check_cpu_target(recipe.target());
  for (const v1::Executable::Layer& layer : description.layers()) {
    check_cpu_target(layer.recipe().target());
  }
  return open_cpu();
}

std::shared_ptr<Processor> suitable_gpu(const v1::Executable::Target& target,
                                        std::optional<int> gpu) {
  std::shared_ptr<Processor> processor = open_gpu(gpu, target.compute_capability());
  const int count = local_gpus().at(processor->ordinal()).device.multiprocessors;
  if (count < target.multiprocessors()) {
    bad_input("its kernels count on {} multiprocessors, and GPU {} has {}",
              target.multiprocessors(), processor->ordinal(), count);
  }
  return processor;
}

}  // namespace

std::shared_ptr<Processor> processor_for(const v1::Executable& description,
                                         std::optional<int> gpu) {
  const v1::Executable::Target& target = description.target();
  try {
    return target.compute_capability() == 0 ? suitable_cpu(description) : suitable_gpu(target, gpu);
  } catch (const Error& error) {
    fail(error.kind(), "the engine is for {}, and cannot run here: {}",
         clean_text(target.device(), 200), error.what());
  }
}

void with_driver_advice(const v1::Executable::Target& target, const std::function<void()>& load) {
  try {
    load();
  } catch (const Error& error) {
    if (target.cuda_major() == 0 || cuda_driver_version() / 1000 >= target.cuda_major()) throw;
    fail(error.kind(), "{}; the engine was built with a driver for CUDA {}, and this one is for {}",
         error.what(), target.cuda_major(), cuda_driver_version() / 1000);
  }
}

}  // namespace hone::engine
