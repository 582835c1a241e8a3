// Another library's tensor, as DLPack describes it.
#pragma once

#include <nanobind/ndarray.h>

#include <array>
#include <span>
#include <string_view>

#include "client/python/native/call.h"

namespace hone::python {

/// By their numbers in hone_buffer, less one, and in hone_type.
inline constexpr auto kBuffers = std::to_array(
    {"input", "weights", "output", "bias", "scale", "residual", "sum_scale", "weights_zero",
     "quantisation", "packed", "workspace", "query", "key", "value", "mask", "sum"});
inline constexpr auto kTypes =
    std::to_array({"bytes", "f32", "f16", "bf16", "i8", "u8", "i32", "u32", "i64", "f64"});

inline nb::tuple tuple_of(const auto* values, size_t count) {
  nb::list list;
  for (size_t i = 0; i < count; ++i) list.append(values[i]);
  return nb::tuple(list);
}

/// Keeps the memory alive. What is wrong with it is refused by its name.
class Tensor {
 public:
  Tensor(nb::str name, nb::handle capsule, bool written);
  /// A view of `owner`, which must not be reshaped while this is in use.
  Tensor(nb::str name, nb::handle owner, const nb::dlpack::dltensor& view)
      : name_(std::move(name)), owner_(nb::borrow(owner)), view_(view) {}

  std::string_view name() const { return name_.c_str(); }
  std::span<const int64_t> shape() const { return {view_.shape, static_cast<size_t>(view_.ndim)}; }
  /// Refuses what a hone_tensor cannot say; the library checks the rest.
  hone_tensor as_argument() const;
  /// It points into this object.
  hone_array as_array() const;
  /// Refuses all but a contiguous tensor of this type, as NumPy names it, and shape.
  void* address_as(std::string_view type, std::span<const int64_t> shape) const;

 private:
  std::string type_name() const;
  hone_type element_type() const;
  void* data() const;

  nb::str name_;
  // One of these two keeps the memory.
  nb::ndarray<nb::ro> array_;
  nb::object owner_;
  nb::dlpack::dltensor view_;  ///< With strides.
};

/// The dictionaries' tensors in order, and their library's current stream; or None, unless all are
/// PyTorch's, are on that GPU (None for the CPU) and need no gradient. It takes a fraction of the
/// time of their `__dlpack__`.
nb::object exchange(nb::handle gpu, const nb::args& dictionaries);

}  // namespace hone::python
