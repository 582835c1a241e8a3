// The memory that a workload's kernels are called with. The harness, launches, export and clients
// know nothing else of an operator.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "workload/types.h"

namespace hone {

/// The number by which a recipe names a parameter: hone_buffer's less one. These two are the
/// recipe's own, and each operator gives its parameters others below kMaxBuffers.
enum class Buffer {
  kPacked = 9,      ///< Written once by a recipe's pack kernels.
  kWorkspace = 10,  ///< Scratch.
};
inline constexpr int kMaxBuffers = 24;

enum class ParameterRole {
  kInput,     ///< May change from call to call.
  kConstant,  ///< Stays as it is from packing on, so a kernel may read it early.
  kOutput,
  kWorkspace,
  kInOut,  ///< An output that starts with values of the caller's.
};

struct Parameter {
  Buffer buffer{};
  std::string name;
  ParameterRole role = ParameterRole::kInput;
  ElementType type = ElementType::kF32;
  std::vector<int64_t> shape;
  /// In elements, and descending. They may leave gaps, which belong to others.
  std::vector<int64_t> strides = contiguous_strides(shape);
  std::vector<std::string> axis_names;  ///< For messages; may be empty.
  bool opaque = false;                  ///< It is so many bytes, of any type and shape.
  bool channels_last = false;           ///< A caller may also list its last axis second.
  /// The output whose memory it may be, for a recipe with `residual_may_be_output`.
  std::optional<Buffer> may_alias;

  int64_t elements() const;
  /// From its first element to its last, gaps included.
  int64_t bytes() const;
  bool is_output() const { return role == ParameterRole::kOutput || role == ParameterRole::kInOut; }
  bool is_written() const { return is_output() || role == ParameterRole::kWorkspace; }
  bool operator==(const Parameter&) const = default;

  static std::vector<int64_t> contiguous_strides(const std::vector<int64_t>& shape);
  static Parameter of_bytes(Buffer buffer, std::string name, ParameterRole role, int64_t bytes);
};

struct Signature {
  std::vector<Parameter> parameters;

  /// Null if there is none.
  const Parameter* find(Buffer buffer) const;
  /// 0 if there is none.
  int64_t bytes(Buffer buffer) const;
  bool operator==(const Signature&) const = default;
};

}  // namespace hone
