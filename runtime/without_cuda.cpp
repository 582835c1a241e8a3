// What stands for runtime/cuda/ in a build without the toolkit's headers.
#ifndef HONE_HAS_CUDA

#include "common/error.h"
#include "runtime/discovery.h"
#include "runtime/processor.h"
#include "runtime/program.h"
#include "runtime/queue.h"

namespace hone {
namespace {

[[noreturn]] void cuda_was_left_out() {
  fail(ErrorKind::kUnavailable,
       "this build has no CUDA support; install the toolkit's headers and build again");
}

}  // namespace

std::vector<LocalDevice> local_gpus() { cuda_was_left_out(); }
std::shared_ptr<Processor> open_gpu(std::optional<int>, int) { cuda_was_left_out(); }
std::unique_ptr<Queue> open_cuda_queue(int) { cuda_was_left_out(); }
int cuda_driver_version() { return 0; }
std::unique_ptr<LoadedProgram> load_cuda_program(const Recipe&, bool) { cuda_was_left_out(); }

}  // namespace hone

#endif
