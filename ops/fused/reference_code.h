#pragma once

namespace hone {

struct ReferenceCode;

/// That of all the operators of this folder.
const ReferenceCode& fused_reference_code();

}  // namespace hone
