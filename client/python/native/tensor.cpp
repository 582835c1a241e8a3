#include "client/python/native/tensor.h"

#include <algorithm>
#include <string_view>

namespace hone::python {
namespace {

/// By their numbers in DLPack, and in hone_type less one.
constexpr auto kKinds = std::to_array({"int", "uint", "float", "handle", "bfloat", "complex"});
constexpr auto kElements = std::to_array<nb::dlpack::dtype>({{2, 32, 1},
                                                             {2, 16, 1},
                                                             {4, 16, 1},
                                                             {0, 8, 1},
                                                             {1, 8, 1},
                                                             {0, 32, 1},
                                                             {1, 32, 1},
                                                             {0, 64, 1},
                                                             {2, 64, 1}});

}  // namespace

Tensor::Tensor(nb::str name, nb::handle capsule, bool written) : name_(std::move(name)) {
  if (nb::ndarray<> writable; nb::try_cast(capsule, writable, false)) {
    array_ = nb::ndarray<nb::ro>(writable);
  } else if (!nb::try_cast(capsule, array_, false)) {
    fail(HONE_BAD_INPUT, "{} speaks an unknown version of DLPack", name_);
  } else if (written) {
    fail(HONE_BAD_INPUT, "{} is read-only", name_);
  }
  view_ = {.data = const_cast<void*>(array_.data()),
           .ndim = static_cast<int32_t>(array_.ndim()),
           .dtype = array_.dtype(),
           .shape = const_cast<int64_t*>(array_.shape_ptr()),
           .strides = const_cast<int64_t*>(array_.stride_ptr())};
}

void* Tensor::data() const {
  if (view_.data == nullptr && std::ranges::count(shape(), 0) == 0) {
    fail(HONE_BAD_INPUT, "{} has no memory of its own; pass a copy", name_);
  }
  return static_cast<char*>(view_.data) + view_.byte_offset;
}

std::string Tensor::type_name() const {
  const auto [code, bits, lanes] = view_.dtype;
  if (view_.dtype == nb::dtype<bool>()) return "bool";
  const std::string one = (code < kKinds.size() ? kKinds[code] : "unknown") + std::to_string(bits);
  return lanes == 1 ? one : one + "x" + std::to_string(lanes);
}

hone_type Tensor::element_type() const {
  const auto* element = std::find(kElements.begin(), kElements.end(), view_.dtype);
  if (element == kElements.end()) {
    fail(HONE_BAD_INPUT, "{} has type {}, which no kernel takes", name_, type_name().c_str());
  }
  return static_cast<hone_type>(element - kElements.begin() + 1);
}

hone_array Tensor::as_array() const {
  return {name_.c_str(), data(), element_type(), view_.ndim, view_.shape, view_.strides};
}

hone_tensor Tensor::as_argument() const {
  const auto* buffer = std::find(kBuffers.begin(), kBuffers.end(), name());
  if (buffer == kBuffers.end()) {
    const nb::tuple known = tuple_of(kBuffers.data(), kBuffers.size());
    fail(HONE_BAD_INPUT, "{} is no argument; use {}", name_, nb::str(", ").attr("join")(known));
  }

  hone_tensor tensor{.buffer = static_cast<hone_buffer>(buffer - kBuffers.begin() + 1),
                     .data = data(),
                     .type = element_type(),
                     .rank = view_.ndim};
  for (int axis = 0; axis < std::min(tensor.rank, HONE_MAX_RANK); ++axis) {
    tensor.shape[axis] = view_.shape[axis];
    // To the library, all zeros mean contiguous; here they mean a broadcast.
    tensor.strides[axis] = view_.strides[axis] == 0 ? -1 : view_.strides[axis];
  }
  return tensor;
}

void* Tensor::address_as(std::string_view type, std::span<const int64_t> shape) const {
  const std::span own = this->shape();
  if (type_name() != type || !std::ranges::equal(own, shape)) {
    fail(HONE_BAD_INPUT, "{} is {} {}, and must be {} {}", name_, type_name().c_str(),
         tuple_of(own.data(), own.size()), nb::str(type.data(), type.size()),
         tuple_of(shape.data(), shape.size()));
  }
  int64_t stride = 1;
  // An empty tensor's strides mean nothing, and libraries differ on them.
  for (size_t axis = std::ranges::count(own, 0) != 0 ? 0 : own.size(); axis-- > 0;) {
    if (own[axis] > 1 && view_.strides[axis] != stride) {
      fail(HONE_BAD_INPUT, "{} must be contiguous", name_);
    }
    stride *= own[axis];
  }
  return data();
}

}  // namespace hone::python
