#include "client/named_arrays.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.h"
#include "common/suggestion.h"
#include "common/text.h"

namespace hone {
namespace {

const Parameter& parameter_named(const Signature& signature, const char* name) {
  if (name == nullptr) bad_input("an array has no name");
  std::vector<std::string> names;
  for (const Parameter& each : signature.parameters) {
    if (each.name == name) return each;
    names.push_back(each.name);
  }
  bad_input("the kernel has no array \"{}\"{}; it takes {}, and its scalars are those of its file",
            clean_text(name, 60), did_you_mean(name, names), fmt::join(names, ", "));
}

void check_array(const Parameter& wanted, const hone_array& given) {
  const int type = static_cast<int>(given.type) - 1;
  if (type != static_cast<int>(wanted.type)) {
    const bool is_known = type >= 0 && type <= static_cast<int>(ElementType::kF64);
    bad_input("{} has type {}, and needs {}", wanted.name,
              is_known ? to_text(static_cast<ElementType>(type)) : "unknown", to_text(wanted.type));
  }
  if (given.rank != std::ssize(wanted.shape) || given.shape == nullptr) {
    bad_input("{} has {} axes, and needs shape [{}]", wanted.name, given.rank,
              fmt::join(wanted.shape, ", "));
  }
  const std::span shape(given.shape, wanted.shape.size());
  if (!std::ranges::equal(shape, wanted.shape)) {
    bad_input("{} has shape [{}], and needs [{}]", wanted.name, fmt::join(shape, ", "),
              fmt::join(wanted.shape, ", "));
  }
  const std::vector<int64_t> contiguous = Parameter::contiguous_strides(wanted.shape);
  const int64_t* strides = given.strides != nullptr ? given.strides : contiguous.data();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1 || strides[axis] == wanted.strides[axis]) continue;
    bad_input("{} must have strides [{}]", wanted.name, fmt::join(wanted.strides, ", "));
  }
}

}  // namespace

std::vector<hone_array_parameter> describe_arrays(const Signature& signature) {
  std::vector<hone_array_parameter> described;
  for (const Parameter& each : signature.parameters) {
    described.push_back(
        {{each.name.c_str(), nullptr, static_cast<hone_type>(static_cast<int>(each.type) + 1),
          static_cast<int32_t>(each.shape.size()), each.shape.data(), each.strides.data()},
         each.role != ParameterRole::kOutput,
         each.is_written()});
  }
  return described;
}

Bindings bind_arrays(const Signature& signature, std::span<const hone_array> arrays) {
  Bindings bindings;
  for (const hone_array& array : arrays) {
    const Parameter& parameter = parameter_named(signature, array.name);
    if (array.data == nullptr) bad_input("{} has no data", parameter.name);
    if (bindings[parameter.buffer].address != 0) bad_input("{} is given twice", parameter.name);
    check_array(parameter, array);
    bindings[parameter.buffer] = {reinterpret_cast<uint64_t>(array.data), parameter.bytes()};
  }
  for (const Parameter& each : signature.parameters) {
    if (bindings[each.buffer].address == 0) bad_input("{} is missing", each.name);
  }
  return bindings;
}

}  // namespace hone
