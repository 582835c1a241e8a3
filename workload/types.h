// The kinds of number and the limits that all operators share.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace hone {

enum class Precision { kFp32, kTf32, kFp16, kBf16, kInt8 };
enum class ElementType { kF32, kF16, kBf16, kI8, kU8, kI32, kU32, kI64, kF64 };
enum class Layout { kNhwc, kNchw };

/// No extent, stride or pad is larger than this.
inline constexpr int64_t kMaxExtent = (int64_t{1} << 31) - 1;
/// No operand has more elements than this.
inline constexpr int64_t kMaxElements = int64_t{1} << 40;

/// Throws kBadInput unless the value is from `least` to kMaxExtent.
void check_extent(std::string_view name, int64_t value, int64_t least = 1);
/// Throws kBadInput if the product is past `most`. `what` is such as "the input's elements are".
void check_product(std::string_view what, std::initializer_list<int64_t> factors, int64_t most);

int element_bytes(ElementType type);
bool is_float(ElementType type);
ElementType default_element_type(Precision precision);

std::string_view to_text(Precision precision);
std::string_view to_text(ElementType type);
std::string_view to_text(Layout layout);
Precision parse_precision(std::string_view text);
ElementType parse_element_type(std::string_view text, std::string_view what);
Layout parse_layout(std::string_view text, std::string_view what = "layout");

}  // namespace hone
