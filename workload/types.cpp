#include "workload/types.h"

#include <array>

#include "common/enum_names.h"

namespace hone {
namespace {

constexpr auto kPrecisionNames =
    std::to_array<std::string_view>({"fp32", "tf32", "fp16", "bf16", "int8"});
constexpr auto kTypeNames =
    std::to_array<std::string_view>({"f32", "f16", "bf16", "i8", "u8", "i32", "u32", "i64", "f64"});
constexpr auto kLayoutNames = std::to_array<std::string_view>({"nhwc", "nchw"});

}  // namespace

void check_extent(std::string_view name, int64_t value, int64_t least) {
  if (value < least || value > kMaxExtent) {
    bad_input("{} is {}; it must be from {} to {}", name, value, least, kMaxExtent);
  }
}

void check_product(std::string_view what, std::initializer_list<int64_t> factors, int64_t most) {
  int64_t product = 1;
  for (const int64_t factor : factors) {
    if (__builtin_mul_overflow(product, factor, &product) || product > most) {
      bad_input("the size overflows: {} past the limit of {}", what, most);
    }
  }
}

bool is_float(ElementType type) { return type <= ElementType::kBf16 || type == ElementType::kF64; }

int element_bytes(ElementType type) {
  if (type == ElementType::kI64 || type == ElementType::kF64) return 8;
  if (type == ElementType::kI8 || type == ElementType::kU8) return 1;
  return type == ElementType::kF16 || type == ElementType::kBf16 ? 2 : 4;
}

ElementType default_element_type(Precision precision) {
  if (precision == Precision::kFp16) return ElementType::kF16;
  if (precision == Precision::kBf16) return ElementType::kBf16;
  return precision == Precision::kInt8 ? ElementType::kI8 : ElementType::kF32;
}

std::string_view to_text(Precision precision) {
  return kPrecisionNames.at(static_cast<size_t>(precision));
}
std::string_view to_text(ElementType type) { return kTypeNames.at(static_cast<size_t>(type)); }
std::string_view to_text(Layout layout) { return kLayoutNames.at(static_cast<size_t>(layout)); }

Precision parse_precision(std::string_view text) {
  return enum_from_name<Precision>(kPrecisionNames, "precision", text);
}
ElementType parse_element_type(std::string_view text, std::string_view what) {
  return enum_from_name<ElementType>(kTypeNames, what, text);
}
Layout parse_layout(std::string_view text, std::string_view what) {
  return enum_from_name<Layout>(kLayoutNames, what, text);
}

}  // namespace hone
