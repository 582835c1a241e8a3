// A caller's arrays, by their names, checked against a signature.
#pragma once

#include <span>

#include "client/include/hone/c_api.h"
#include "runtime/launcher.h"

namespace hone {

/// They point into the signature.
std::vector<hone_array_parameter> describe_arrays(const Signature& signature);

/// Throws kBadInput, with its name, for an array that is unknown, repeated, missing, or of the
/// wrong type, shape or strides.
Bindings bind_arrays(const Signature& signature, std::span<const hone_array> arrays);

}  // namespace hone
