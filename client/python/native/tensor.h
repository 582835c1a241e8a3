// Another library's tensor, taken from its DLPack capsule.
#pragma once

#include <nanobind/ndarray.h>

#include <array>

#include "client/python/native/call.h"

namespace hone::python {

/// By their numbers in hone_buffer, less one, and in hone_type.
inline constexpr auto kBuffers = std::to_array(
    {"input", "weights", "output", "bias", "scale", "residual", "sum_scale", "weights_zero",
     "quantisation", "packed", "workspace", "query", "key", "value", "mask", "sum"});
inline constexpr auto kTypes = std::to_array({"bytes", "f32", "f16", "bf16", "i8", "u8", "i32"});

inline nb::tuple tuple_of(const auto* values, size_t count) {
  nb::list list;
  for (size_t i = 0; i < count; ++i) list.append(values[i]);
  return nb::tuple(list);
}

/// Keeps the memory alive. What is wrong with it is refused by its name.
class Tensor {
 public:
  Tensor(nb::str name, nb::handle capsule, bool written);
  /// Refuses what a hone_tensor cannot say; the library checks the rest.
  hone_tensor as_argument() const;
  /// Refuses all but a contiguous tensor of this type, as NumPy names it, and shape.
  uintptr_t address_as(const nb::str& type, const nb::tuple& shape) const;

 private:
  nb::str type_name() const;

  nb::str name_;
  nb::ndarray<nb::ro> array_;
};

}  // namespace hone::python
