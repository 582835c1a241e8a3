#include "client/turns.h"

#ifdef HONE_HAS_CUDA
#include "runtime/cuda/resources.h"
#include "runtime/discovery.h"
#include "runtime/libraries.h"
#endif

namespace hone {

#ifdef HONE_HAS_CUDA

bool is_being_captured(void* stream) {
  return cuda_driver_version() != 0 && is_capturing(static_cast<CUstream>(stream));
}

/// The event is recorded after each turn, since by the next its stream may have been destroyed.
class Turns::StreamOrder {
 public:
  StreamOrder() {
    CUevent event = nullptr;
    HONE_CUDA(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
    last_turn_.reset(event);
  }

  void queue(void* stream, const std::function<void()>& work) const {
    if (is_being_captured(stream)) return work();
    check_cuda(wait_(static_cast<CUstream>(stream), last_turn_.get(), 0), "cuStreamWaitEvent");
    work();
    HONE_CUDA(cuEventRecord, last_turn_.get(), static_cast<CUstream>(stream));
  }

 private:
  decltype(&cuStreamWaitEvent) wait_ =
      HONE_SYMBOL(require_library(Library::kDriver), cuStreamWaitEvent);
  CudaOwner<CUevent> last_turn_;
};

#else

bool is_being_captured(void* /*stream*/) { return false; }

class Turns::StreamOrder {
 public:
  void queue(void* /*stream*/, const std::function<void()>& work) const { work(); }
};

#endif

Turns::Turns(std::shared_ptr<const Processor> processor) : processor_(std::move(processor)) {
  if (processor_->ordinal() < 0) return;
  processor_->enter([this] { order_ = std::make_unique<StreamOrder>(); });
}

Turns::~Turns() {
  processor_->enter_to_release([this] { order_.reset(); });
}

void Turns::take(void* stream, const std::function<void()>& work) {
  const std::scoped_lock lock(mutex_);
  processor_->enter([&] { order_ ? order_->queue(stream, work) : work(); });
}

void Turns::take_on_host(const std::function<void()>& work) {
  const std::scoped_lock lock(mutex_);
  work();
}

}  // namespace hone
