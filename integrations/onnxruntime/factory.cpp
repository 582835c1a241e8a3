// What ONNX Runtime calls when it registers the library. It offers each GPU, or else the CPU.
#include <algorithm>
#include <span>

#include "common/error.h"
#include "integrations/onnxruntime/provider.h"

namespace hone::ort {
namespace {

constexpr const char* kDeviceKey = "device";

std::string device_choice(const LocalDevice& target) {
  return target.device.kind == DeviceKind::kCpu ? "cpu" : fmt::format("cuda:{}", target.ordinal);
}

class Factory : public OrtEpFactory {
 public:
  Factory() : OrtEpFactory{} {
    for (const LocalDevice& device : choose_devices("")) {
      devices_.push_back(std::make_unique<DeviceMemory>(device));
    }
    ort_version_supported = ORT_API_VERSION;
    GetName = [](const OrtEpFactory*) noexcept { return kProviderName; };
    GetVendor = [](const OrtEpFactory*) noexcept { return "Hone"; };
    GetVendorId = [](const OrtEpFactory*) noexcept { return uint32_t{0}; };
    GetVersion = [](const OrtEpFactory*) noexcept { return HONE_VERSION; };
    GetSupportedDevices = [](OrtEpFactory* self, const OrtHardwareDevice* const* hardware,
                             size_t hardware_count, OrtEpDevice** offers, size_t room,
                             size_t* count) noexcept {
      return as_ort_status([&] {
        *count = of(self).offer({hardware, hardware_count}, {offers, room});
      });
    };
    CreateEp = [](OrtEpFactory* self, const OrtHardwareDevice* const*,
                  const OrtKeyValuePairs* const* chosen, size_t, const OrtSessionOptions* session,
                  const OrtLogger* logger, OrtEp** provider) noexcept {
      return as_ort_status([&] {
        const char* choice = Ort::ConstKeyValuePairs(chosen[0]).GetValue(kDeviceKey);
        *provider = std::make_unique<Provider>(*session, of(self).device(choice), logger).release();
      });
    };
    ReleaseEp = [](OrtEpFactory*, OrtEp* provider) noexcept {
      delete static_cast<Provider*>(provider);
    };
    set_memory_calls();
  }

 private:
  static Factory& of(OrtEpFactory* self) { return *static_cast<Factory*>(self); }

  void set_memory_calls() {
    CreateAllocator = [](OrtEpFactory* self, const OrtMemoryInfo* memory, const OrtKeyValuePairs*,
                         OrtAllocator** allocator) noexcept {
      return as_ort_status([&] {
        *allocator = of(self).devices_.at(Ort::ConstMemoryInfo(memory).GetDeviceId()).get();
      });
    };
    ReleaseAllocator = [](OrtEpFactory*, OrtAllocator*) noexcept {};
    CreateDataTransfer = [](OrtEpFactory* self, OrtDataTransferImpl** transfer) noexcept {
      return as_ort_status([&] {
        const DeviceMemories& devices = of(self).devices_;
        *transfer = devices.front()->info() != nullptr ? new_data_transfer(devices) : nullptr;
      });
    };
    // All runs on the default stream, and has ended when a call returns.
    IsStreamAware = [](const OrtEpFactory*) noexcept { return false; };
  }

  size_t offer(std::span<const OrtHardwareDevice* const> hardware, std::span<OrtEpDevice*> offers) {
    // ONNX Runtime finds no GPU in many containers, and does not number them as CUDA does. So each
    // offer names the CPU as its hardware, and its metadata tells the device.
    const auto cpu = std::ranges::find(hardware, OrtHardwareDeviceType_CPU, [](const auto* each) {
      return Ort::ConstHardwareDevice(each).Type();
    });
    if (cpu == hardware.end()) return 0;
    const size_t count = std::min(offers.size(), devices_.size());
    for (size_t i = 0; i < count; ++i) {
      const DeviceMemory& memory = *devices_[i];
      Ort::KeyValuePairs metadata;
      metadata.Add(kDeviceKey, device_choice(memory.target()).c_str());
      metadata.Add("name", device_name(memory.target().device).c_str());
      const OrtEpApi& api = Ort::GetEpApi();
      Ort::ThrowOnError(api.CreateEpDevice(this, *cpu, metadata, nullptr, &offers[i]));
      if (memory.info() == nullptr) continue;
      Ort::ThrowOnError(api.EpDevice_AddAllocatorInfo(offers[i], memory.info()));
    }
    return count;
  }

  DeviceMemory& device(std::string_view choice) const {
    for (const auto& each : devices_) {
      if (device_choice(each->target()) == choice) return *each;
    }
    bad_input("{} has no device {}", kProviderName, choice);
  }

  DeviceMemories devices_;
};

}  // namespace
}  // namespace hone::ort

// NOLINTBEGIN(readability-identifier-naming): ONNX Runtime looks for these names.
extern "C" OrtStatus* CreateEpFactories(const char* /*name*/, const OrtApiBase* base,
                                        const OrtLogger* /*logger*/, OrtEpFactory** factories,
                                        size_t /*room*/, size_t* count) {
  const OrtApi* api = base->GetApi(ORT_API_VERSION);
  if (api == nullptr) {
    const std::string message = fmt::format("Hone needs ONNX Runtime 1.{} or later, and this is {}",
                                            ORT_API_VERSION, base->GetVersionString());
    return base->GetApi(1)->CreateStatus(ORT_FAIL, message.c_str());
  }
  Ort::InitApi(api);
  return hone::ort::as_ort_status([&] {
    factories[0] = new hone::ort::Factory;
    *count = 1;
  });
}

extern "C" OrtStatus* ReleaseEpFactory(OrtEpFactory* factory) {
  delete static_cast<hone::ort::Factory*>(factory);
  return nullptr;
}
// NOLINTEND(readability-identifier-naming)
