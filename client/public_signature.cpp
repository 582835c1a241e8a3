#include "client/public_signature.h"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>

#include "common/error.h"
#include "workload/wire.h"

namespace hone {
namespace {

static_assert(HONE_WORKSPACE == static_cast<int>(Buffer::kWorkspace) + 1 &&
              HONE_F64 == static_cast<int>(ElementType::kF64) + 1);

hone_type public_type(ElementType type) {
  return static_cast<hone_type>(static_cast<int>(type) + 1);
}
bool is_element_type(hone_type type) { return type >= HONE_F32 && type <= HONE_F64; }
ElementType element_type(hone_type type) { return static_cast<ElementType>(type - 1); }

std::string_view type_name(hone_type type) {
  if (type == HONE_BYTES) return "bytes";
  return is_element_type(type) ? to_text(element_type(type)) : "unknown";
}

bool is_recipes_own(Buffer buffer) {
  return buffer == Buffer::kPacked || buffer == Buffer::kWorkspace;
}

/// A tensor's axes, made up to the greatest rank by leading ones. An axis of 1 has no stride.
struct Axes {
  std::array<int64_t, HONE_MAX_RANK> shape{1, 1, 1, 1}, strides{};
  int64_t elements = 1;
  bool contiguous = true;

  explicit Axes(const hone_tensor& tensor) {
    const auto given = std::span(tensor.strides).first(static_cast<size_t>(tensor.rank));
    const bool has_strides = std::ranges::any_of(given, [](int64_t each) { return each != 0; });
    for (int from = tensor.rank - 1, to = HONE_MAX_RANK - 1; from >= 0; --from, --to) {
      shape[to] = tensor.shape[from];
      if (shape[to] == 1) continue;
      strides[to] = has_strides ? tensor.strides[from] : elements;
      contiguous = contiguous && strides[to] == elements;
      if (shape[to] < 0 || __builtin_mul_overflow(elements, shape[to], &elements)) elements = 0;
    }
  }

  Axes with_channels_second() const {
    Axes turned = *this;
    std::rotate(turned.shape.begin() + 1, turned.shape.end() - 1, turned.shape.end());
    std::rotate(turned.strides.begin() + 1, turned.strides.end() - 1, turned.strides.end());
    return turned;
  }
  bool is_like(const Axes& other) const { return shape == other.shape && strides == other.strides; }
};

std::string listed(const int64_t* values, int count) {
  return fmt::format("[{}]", fmt::join(values, values + count, ", "));
}

void check_bytes(const hone_parameter& wanted, const hone_tensor& given) {
  const Axes axes(given);
  if (!axes.contiguous) bad_input("{} must be contiguous", wanted.name);
  const int size = is_element_type(given.type) ? element_bytes(element_type(given.type)) : 1;
  if (axes.elements < (wanted.bytes + size - 1) / size) {
    bad_input("{} has {} bytes, and needs {}", wanted.name, axes.elements * size, wanted.bytes);
  }
}

void check_tensor(const hone_parameter& parameter, bool channels_last, const hone_tensor& given) {
  const hone_tensor& wanted = parameter.tensor;
  const char* name = parameter.name;
  if (given.data == nullptr) bad_input("{} has no data", name);
  if (given.rank < 0 || given.rank > HONE_MAX_RANK) {
    bad_input("{} has {} axes, and needs shape {}", name, given.rank,
              listed(wanted.shape, wanted.rank));
  }
  if (wanted.type == HONE_BYTES) {
    check_bytes(parameter, given);
  } else if (given.type != wanted.type) {
    bad_input("{} has type {}, and needs {}", name, type_name(given.type), type_name(wanted.type));
  } else if (const Axes ours(wanted), theirs(given); !theirs.is_like(ours)) {
    const Axes turned = channels_last ? ours.with_channels_second() : ours;
    if (theirs.shape == ours.shape && !theirs.is_like(turned)) {
      bad_input("{} must have strides {}", name, listed(wanted.strides, wanted.rank));
    }
    if (!theirs.is_like(turned)) {
      bad_input("{} has shape {}, and needs {}{}", name, listed(given.shape, given.rank),
                listed(wanted.shape, wanted.rank),
                theirs.shape == turned.shape ? ", or this shape stored channels last" : "");
    }
  }
  if (reinterpret_cast<uintptr_t>(given.data) % parameter.alignment_bytes != 0) {
    bad_input("{} must be aligned to {} bytes", name, parameter.alignment_bytes);
  }
}

}  // namespace

PublicSignature::PublicSignature(const Signature& signature, const Recipe& recipe)
    : signature_(std::make_shared<const Signature>(with_own_buffers(signature, recipe))) {
  for (const Parameter& each : signature_->parameters) {
    if (each.shape.size() > HONE_MAX_RANK) {
      parameters_.clear();
      return;
    }
    hone_tensor tensor{.buffer = static_cast<hone_buffer>(static_cast<int>(each.buffer) + 1),
                       .type = each.opaque ? HONE_BYTES : public_type(each.type),
                       .rank = static_cast<int32_t>(each.shape.size())};
    std::ranges::copy(each.shape, tensor.shape);
    std::ranges::copy(each.strides, tensor.strides);
    const bool varies = each.role == ParameterRole::kInput || each.is_output();
    parameters_.push_back({each.name.c_str(), tensor, each.bytes(),
                           std::max(recipe.alignment_bytes, 1), varies ? 0 : 1});
  }
}

const hone_parameter* PublicSignature::find(hone_buffer buffer) const {
  const auto found = std::ranges::find(
      parameters_, buffer, [](const hone_parameter& each) { return each.tensor.buffer; });
  return found == parameters_.end() ? nullptr : &*found;
}

void PublicSignature::bind(BindTime time, std::span<const hone_tensor> tensors,
                           Bindings& bindings) const {
  if (parameters_.empty())
    bad_input("the kernel takes more axes than a hone_tensor holds; call hone_kernel_launch");
  const bool packing = time == BindTime::kPack;
  std::bitset<kMaxBuffers> given;
  for (const hone_tensor& tensor : tensors) {
    const hone_parameter* parameter = find(tensor.buffer);
    if (parameter == nullptr) {
      const bool is_named = tensor.buffer >= HONE_INPUT && tensor.buffer <= HONE_SUM;
      if (!is_named) bad_input("{} is not a hone_buffer", static_cast<int>(tensor.buffer));
      if (is_recipes_own(buffer_of(tensor.buffer))) continue;  // A later winner may not use it.
      bad_input("{} is no argument of this workload", public_name(buffer_of(tensor.buffer)));
    }
    if ((parameter->at_pack != 0) != packing) {
      bad_input("{} is an argument of {}", parameter->name, packing ? "launch" : "pack");
    }
    const auto index = static_cast<size_t>(parameter - parameters_.data());
    if (given[index]) bad_input("{} is given twice", parameter->name);
    given.set(index);
    check_tensor(*parameter, signature_->parameters[index].channels_last, tensor);
    bindings[buffer_of(tensor.buffer)] = {reinterpret_cast<uint64_t>(tensor.data),
                                          parameter->bytes};
  }
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (given[i] || is_recipes_own(signature_->parameters[i].buffer)) continue;
    if ((parameters_[i].at_pack != 0) == packing) bad_input("{} is missing", parameters_[i].name);
  }
}

}  // namespace hone
