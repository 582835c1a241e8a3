#include "integrations/onnxruntime/device_memory.h"

#include <algorithm>
#include <bit>

#include "common/error.h"

namespace hone::ort {
namespace {

constexpr uint32_t kNvidia = 0x10DE;  ///< Its number as a PCI vendor.
/// Past this many, the freed blocks all go back to the driver.
constexpr size_t kMostSpareBlocks = 256;

/// Eight sizes to each doubling, so that a block suits tensors of nearly its size.
size_t block_bytes_for(size_t bytes) {
  const size_t step = std::max<size_t>(std::bit_floor(bytes) / 8, 256);
  return (std::max<size_t>(bytes, 1) + step - 1) / step * step;
}

class DataTransfer : public OrtDataTransferImpl {
 public:
  explicit DataTransfer(const DeviceMemories& gpus) : OrtDataTransferImpl{}, gpus_(gpus) {
    ort_version_supported = ORT_API_VERSION;
    Release = [](OrtDataTransferImpl* self) noexcept { delete static_cast<DataTransfer*>(self); };
    CanCopy = [](const OrtDataTransferImpl* self, const OrtMemoryDevice* from,
                 const OrtMemoryDevice* to) noexcept {
      return static_cast<const DataTransfer*>(self)->copier(from, to) != nullptr;
    };
    CopyTensors = [](OrtDataTransferImpl* self, const OrtValue** from, OrtValue** to,
                     OrtSyncStream** /*streams*/, size_t count) noexcept {
      return as_ort_status([&] {
        for (size_t i = 0; i < count; ++i) static_cast<DataTransfer*>(self)->copy(from[i], to[i]);
      });
    };
  }

 private:
  DeviceMemory* owner(const OrtMemoryDevice* device) const {
    const OrtEpApi& api = Ort::GetEpApi();
    const bool is_gpu = api.MemoryDevice_GetDeviceType(device) == OrtMemoryInfoDeviceType_GPU &&
                        api.MemoryDevice_GetVendorId(device) == kNvidia;
    const size_t ordinal = api.MemoryDevice_GetDeviceId(device);
    return is_gpu && ordinal < gpus_.size() ? gpus_[ordinal].get() : nullptr;
  }

  DeviceMemory* copier(const OrtMemoryDevice* from, const OrtMemoryDevice* to) const {
    for (const OrtMemoryDevice* end : {from, to}) {
      const auto type = Ort::GetEpApi().MemoryDevice_GetDeviceType(end);
      if (type != OrtMemoryInfoDeviceType_CPU && owner(end) == nullptr) return nullptr;
    }
    return owner(to) != nullptr ? owner(to) : owner(from);
  }

  void copy(const OrtValue* from, OrtValue* to) const {
    const OrtEpApi& api = Ort::GetEpApi();
    const Ort::ConstValue source(from);
    copier(api.Value_GetMemoryDevice(from), api.Value_GetMemoryDevice(to))
        ->copy(Ort::UnownedValue(to).GetTensorMutableRawData(), source.GetTensorRawData(),
               source.GetTensorSizeInBytes());
  }

  const DeviceMemories& gpus_;
};

}  // namespace

DeviceMemory::DeviceMemory(LocalDevice target) : OrtAllocator{}, target_(std::move(target)) {
  if (target_.device.kind == DeviceKind::kCpu) return;
  // As the CUDA provider describes it, so that binding memory as "cuda" means this.
  info_ = Ort::MemoryInfo("Cuda", OrtMemoryInfoDeviceType_GPU, kNvidia, target_.ordinal,
                          OrtDeviceMemoryType_DEFAULT, 0, OrtDeviceAllocator);
  version = ORT_API_VERSION;
  Info = [](const OrtAllocator* self) { return static_cast<const DeviceMemory*>(self)->info(); };
  Alloc = Reserve = [](OrtAllocator* self, size_t bytes) -> void* {
    try {
      return static_cast<DeviceMemory*>(self)->allocate(bytes);
    } catch (const std::exception&) {
      return nullptr;
    }
  };
  Free = [](OrtAllocator* self, void* address) {
    static_cast<DeviceMemory*>(self)->keep_for_later(address);
  };
}

DeviceMemory::~DeviceMemory() {
  if (processor_ == nullptr) return;
  processor_->enter_to_release([&] {
    in_use_.clear();
    spare_.clear();
    queue_.reset();
  });
}

const Processor& DeviceMemory::processor() {
  std::call_once(opened_, [&] {
    processor_ = target_.device.kind == DeviceKind::kCpu
                     ? open_cpu()
                     : open_gpu(target_.ordinal, target_.device.compute_capability);
    processor_->enter([&] { queue_ = open_queue(*processor_); });
  });
  return *processor_;
}

void DeviceMemory::copy(void* to, const void* from, size_t bytes) {
  if (bytes == 0) return;
  processor().enter([&] {
    queue_->copy(to, from, static_cast<int64_t>(bytes), nullptr);
    processor_->wait(nullptr);
  });
}

void* DeviceMemory::allocate(size_t bytes) {
  Block block{.bytes = block_bytes_for(bytes)};
  const std::scoped_lock lock(mutex_);
  if (const auto spare = spare_.find(block.bytes); spare != spare_.end()) {
    block = std::move(spare_.extract(spare).mapped());
  } else {
    const auto allocate_anew = [&] {
      block.memory = processor_->allocate(static_cast<int64_t>(block.bytes));
    };
    processor().enter([&] {
      try {
        allocate_anew();
      } catch (const Error&) {
        spare_.clear();
        allocate_anew();
      }
    });
  }
  void* address = block.memory.get();
  in_use_.emplace(address, std::move(block));
  return address;
}

void DeviceMemory::keep_for_later(void* address) {
  const std::scoped_lock lock(mutex_);
  auto used = in_use_.extract(address);
  if (used.empty()) return;
  if (spare_.size() >= kMostSpareBlocks) processor_->enter_to_release([&] { spare_.clear(); });
  spare_.emplace(used.mapped().bytes, std::move(used.mapped()));
}

OrtDataTransferImpl* new_data_transfer(const DeviceMemories& gpus) {
  return new DataTransfer(gpus);
}

}  // namespace hone::ort
