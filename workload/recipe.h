// A recipe is all that is needed to launch one kernel for one workload. It is plain data, and
// proto/hone/v1/recipe.proto documents each field.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "workload/signature.h"

namespace hone {

inline constexpr int kRecipeVersion = 1;

enum class RecipeKind { kGenerated, kCudnn, kCublasLt, kCpu };

struct TensorMap {
  Buffer buffer{};
  int64_t offset_bytes = 0;
  int data_type = 0;
  std::vector<int64_t> extents;
  std::vector<int64_t> stride_bytes;
  std::vector<int64_t> element_strides;
  std::vector<int64_t> box;
  int swizzle_bytes = 0;
  bool im2col = false;
  std::vector<int64_t> lower_corner;
  std::vector<int64_t> upper_corner;
  bool operator==(const TensorMap&) const = default;

  /// Of each CUtensorMapDataType, from UINT8 to BFLOAT16; the later ones have 4.
  int element_bytes() const {
    constexpr std::array kBytes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2};
    return data_type >= 0 && data_type < 10 ? kBytes.at(static_cast<size_t>(data_type)) : 4;
  }
};

/// A buffer's address (null if there is no such buffer), a tensor map, or a 64-bit integer.
using Argument = std::variant<Buffer, TensorMap, int64_t>;

/// How one number of a launch follows the sizes of a ranged workload; see workload/size_formula.h.
struct SizeRule {
  enum class Target { kGrid, kArgument, kExtent, kStrideBytes };
  Target target = Target::kGrid;
  int argument = 0, axis = 0;
  std::string formula;
  bool operator==(const SizeRule&) const = default;
};

struct SymbolCopy {
  std::string symbol;
  Buffer buffer{};
  int64_t bytes = 0;
  bool operator==(const SymbolCopy&) const = default;
};

struct Kernel {
  std::string entry;
  std::array<int64_t, 3> grid{1, 1, 1};
  std::array<int64_t, 3> block{1, 1, 1};
  std::array<int64_t, 3> cluster{1, 1, 1};
  int64_t shared_bytes = 0;
  std::vector<Argument> arguments;
  bool dependent_launch = false;
  std::vector<SizeRule> rules;
  std::vector<SymbolCopy> symbols;
  bool operator==(const Kernel&) const = default;
};

struct VendorCall {
  std::string workload;
  int64_t library_version = 0;
  std::string plan;
  bool packed_bias = false;
  bool packed_scales = false;
  std::vector<int64_t> packed_weight_strides;
  bool operator==(const VendorCall&) const = default;
};

struct Recipe {
  int version = kRecipeVersion;
  RecipeKind kind = RecipeKind::kGenerated;
  std::string workload;
  std::string target;
  std::string source;
  std::vector<std::string> compile_flags;
  std::string binary;
  std::vector<Kernel> pack;
  VendorCall vendor;
  std::vector<Kernel> launch;
  int64_t packed_bytes = 0;
  int64_t workspace_bytes = 0;
  bool zeroed_workspace = false;
  int alignment_bytes = 16;
  bool residual_may_be_output = false;
  int least_driver = 0;
  bool deterministic = true;
  std::string arithmetic;
  std::string packed_layout;
  bool operator==(const Recipe&) const = default;
};

/// A workload's signature, with the recipe's packed buffer and workspace if it has them.
Signature with_own_buffers(Signature signature, const Recipe& recipe);

}  // namespace hone
