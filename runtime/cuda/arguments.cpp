#include "runtime/cuda/arguments.h"

#include "runtime/cuda/tensor_map.h"

namespace hone {

KernelArguments::KernelArguments(const Kernel& kernel, const DeviceAddresses& addresses)
    : values_(kernel.arguments.size()), pointers_(values_.size()) {
  for (size_t i = 0; i < values_.size(); ++i) {
    const Argument& argument = kernel.arguments[i];
    if (const auto* map = std::get_if<TensorMap>(&argument)) {
      values_[i].map = encode_tensor_map(*map, addresses.at(static_cast<size_t>(map->buffer)));
    } else if (const auto* buffer = std::get_if<Buffer>(&argument)) {
      values_[i].word = addresses.at(static_cast<size_t>(*buffer));
    } else {
      values_[i].word = static_cast<uint64_t>(std::get<int64_t>(argument));
    }
    pointers_[i] = &values_[i];
  }
}

}  // namespace hone
