#include "templates/hopper/operands.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/arithmetic.h"

namespace hone {
namespace {

// CUtensorMapDataType.
constexpr int kMapUint8 = 0, kMapUint16 = 1, kMapUint32 = 2, kMapTf32 = 11;

std::string wgmma_type(ElementType type) {
  if (type == ElementType::kF32) return "tf32";
  return std::string(type == ElementType::kI8 ? "s8" : to_text(type));
}

}  // namespace

SizedMap tensor_map(const Operand& operand, bool rounds, int64_t channels, int64_t row_bytes,
                    std::initializer_list<MapAxis> axes) {
  const int64_t bytes = operand.bytes();
  SizedMap map{{.buffer = operand.buffer,
                .offset_bytes = operand.offset_bytes,
                .data_type = rounds       ? kMapTf32
                             : bytes == 4 ? kMapUint32
                             : bytes == 2 ? kMapUint16
                                          : kMapUint8,
                .extents = {channels},
                .element_strides = std::vector<int64_t>(axes.size() + 1, 1),
                .box = {row_bytes / bytes},
                .swizzle_bytes = static_cast<int>(row_bytes)}};
  const auto add = [&](std::vector<int64_t>& values, SizeRule::Target target,
                       const SizeFormula& value) {
    if (value.varies())
      map.rules.push_back({target, 0, static_cast<int>(values.size()), value.text()});
    values.push_back(value.top());
  };
  int64_t span_bytes = round_up(channels * bytes, 16);
  for (const MapAxis& axis : axes) {
    // An axis with no stride has one element, or is broadcast; any valid stride does for it.
    const bool used = axis.stride_bytes.top() > 0;
    add(map.extents, SizeRule::Target::kExtent, used ? axis.extent : 1);
    add(map.stride_bytes, SizeRule::Target::kStrideBytes, used ? axis.stride_bytes : span_bytes);
    map.box.push_back(axis.box);
    span_bytes = std::max(span_bytes, map.extents.back() * map.stride_bytes.back());
  }
  return map;
}

void add_wgmma_macros(std::vector<std::pair<std::string, std::string>>& macros,
                      const std::string& prefix, int64_t width, ElementType first,
                      ElementType second) {
  const int64_t count = width / 2, bytes = element_bytes(first);
  std::vector<std::string> names, bindings;
  for (int64_t i = 0; i < count; ++i) {
    names.push_back(fmt::format("%{}", i));
    bindings.push_back(fmt::format("\"+{}\"(d[{}])", bytes == 1 ? 'r' : 'f', i));
  }
  macros.emplace_back(prefix + "_KIND", fmt::format("\"m64n{}k{}.{}.{}.{}\"", width, 32 / bytes,
                                                    bytes == 1 ? "s32" : "f32", wgmma_type(first),
                                                    wgmma_type(second)));
  macros.emplace_back(prefix + "_SUMS", fmt::format("\"{}\"", fmt::join(names, ",")));
  macros.emplace_back(prefix + "_BIND(d)", fmt::format("{}", fmt::join(bindings, ",")));
  for (int64_t i = 0; i < 6; ++i) {
    macros.emplace_back(fmt::format("{}_IN{}", prefix, i), fmt::format("\"%{}\"", count + i));
  }
}

}  // namespace hone
