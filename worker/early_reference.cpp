#include "worker/early_reference.h"

#include "authored/kernel.h"
#include "common/error.h"
#include "worker/harness/host_answers.h"
#include "worker/pipeline.h"
#include "workload/host_reference.h"

namespace hone {

void cache_reference_early(const Workload& workload, const Catalogue& catalogue) {
  const PipelineOptions worker{.cache_directory = default_cache_directory()};
  if (worker.cache_directory.empty()) return;
  try {
    const Workload judged = authored::with_reference(workload, authored::kernels_in(catalogue));
    const HostReference* reference = judged.op().host_reference();
    if (reference == nullptr || reference->source.empty()) return;
    BinaryCache(worker.cache_directory, worker.cache_bytes).compile(reference_recipe(judged));
  } catch (const Error&) {
    return;
  }
}

}  // namespace hone
