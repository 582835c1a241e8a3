// A signature as the C interface shows it, and the check of a caller's tensors against it.
#pragma once

#include <memory>
#include <span>

#include "client/include/hone/c_api.h"
#include "runtime/launcher.h"

namespace hone {

enum class BindTime { kPack, kLaunch };

/// A copy's parameters stay valid without the original.
class PublicSignature {
 public:
  /// The recipe adds its own buffers. If one has more axes than a hone_tensor, none is shown.
  PublicSignature(const Signature& signature, const Recipe& recipe);

  const std::vector<hone_parameter>& parameters() const { return parameters_; }
  /// Null if the recipe has no such buffer.
  const hone_parameter* find(hone_buffer buffer) const;

  /// Adds the tensors to `bindings`. Throws kBadInput, with its name, for one that is unknown,
  /// repeated or of the wrong type, shape, strides or alignment, or that is missing; the packed
  /// buffer and the workspace may be.
  void bind(BindTime time, std::span<const hone_tensor> tensors, Bindings& bindings) const;

 private:
  std::shared_ptr<const Signature> signature_;  ///< Holds the names.
  std::vector<hone_parameter> parameters_;      ///< In its order.
};

inline Buffer buffer_of(hone_buffer buffer) { return static_cast<Buffer>(buffer - 1); }

}  // namespace hone
