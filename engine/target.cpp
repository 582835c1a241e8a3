#include "engine/target.h"

#include "common/error.h"
#include "common/text.h"

namespace hone::engine {

LocalDevice choose_target(std::string_view given) {
  const std::string choice = lower_case(trim(given));
  if (choice.empty() || choice == "cpu" || choice == "cuda" || choice.starts_with("cuda:")) {
    return choose_devices(choice).front();
  }
  std::vector<LocalDevice> devices = choose_devices("");
  devices.push_back(local_cpu());
  for (const LocalDevice& each : devices) {
    if (device_name(each.device) == choice) return each;
  }
  bad_input("a model runs on a device of this machine, and \"{}\" is none; use cpu, cuda or cuda:N",
            clean_text(choice, 100));
}

std::optional<int> gpu_for_saved(const v1::Executable& description, std::string_view given) {
  const std::string choice = lower_case(trim(given));
  const bool is_for_cpu = description.target().compute_capability() == 0;
  if (choice.empty() || choice == (is_for_cpu ? "cpu" : "cuda")) return std::nullopt;
  if (!is_for_cpu || !choice.starts_with("cuda")) {
    const LocalDevice chosen = choose_target(choice);
    if ((chosen.device.kind == DeviceKind::kCpu) == is_for_cpu) return chosen.ordinal;
  }
  bad_input("the engine is for {}, and cannot run on {}; build it for that device",
            clean_text(description.target().device(), 200), clean_text(choice, 100));
}

Plans plans_for(const std::filesystem::path& file, const ModelOptions& options,
                std::string_view device) {
  const bool coarse =
      options.import.has_ranges() && choose_target(device).device.kind == DeviceKind::kCpu;
  return {file, options, coarse};
}

}  // namespace hone::engine
