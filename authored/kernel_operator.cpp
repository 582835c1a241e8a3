#include "authored/kernel_operator.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "authored/expression_syntax.h"
#include "authored/limits.h"
#include "common/enum_names.h"
#include "workload/fields.h"
#include "workload/reference.h"

namespace hone::authored {
namespace {

constexpr std::array<std::string_view, 3> kArrayRoleNames{"input", "output", "inout"};
constexpr std::array kArrayRoles{ParameterRole::kInput, ParameterRole::kOutput,
                                 ParameterRole::kInOut};

std::string field_name(std::string_view text) {
  if (!is_identifier(text) || text.size() > kMaxNameLength) {
    bad_input("\"{}\" is no name; `tunectl tasks kernel.toml --json` gives a kernel's workload",
              clean_text(text, 60));
  }
  return std::string(text);
}

int64_t field_extent(std::string_view name, std::string_view text, int64_t least) {
  const std::optional<int64_t> value = parse_integer(text);
  if (!value) bad_input("{} needs a whole number, not \"{}\"", name, clean_text(text, 60));
  check_extent(name, *value, least);
  return *value;
}

Parameter read_array_field(std::string_view text, size_t index) {
  const std::vector<std::string_view> parts = split(text, ":");
  if (parts.size() != 4) bad_input("\"{}\" must look like x:input:f32:8x8", clean_text(text, 60));
  const std::string name = field_name(parts[0]);
  std::vector<int64_t> shape;
  int64_t elements = 1;
  for (const std::string_view extent : split(parts[3], "x")) {
    shape.push_back(field_extent("an axis of " + name, extent, 1));
    check_product("the elements of " + name + " are", {elements, shape.back()}, kMaxElements);
    elements *= shape.back();
  }
  if (shape.size() > kMaxAxes) bad_input("{} has over {} axes", name, kMaxAxes);
  return {KernelOperator::buffer_at(index), name,
          kArrayRoles.at(enum_from_name<size_t>(kArrayRoleNames, "role", parts[1])),
          parse_element_type(parts[2], "type"), shape};
}

Workload read_kernel_fields(FieldReader& reader) {
  const std::string_view name = reader.take("name").value_or("");
  const auto sizes = reader.take("sizes"), arrays = reader.take("arrays"),
             judge = reader.take("judge");
  KernelFields fields{.name = field_name(name), .judge_hash = lower_case(judge.value_or(""))};
  reader.require("flops", fields.flops);
  reader.require("bytes", fields.bytes);
  reader.finish();
  if (!arrays || fields.flops < 1 || fields.bytes < 1 || fields.judge_hash.size() != 32 ||
      fields.judge_hash.find_first_not_of("0123456789abcdef") != std::string::npos) {
    bad_input("the workload of {} is not whole; `tunectl tasks kernel.toml --json` gives it",
              fields.name);
  }
  for (const std::string_view size : sizes ? split(*sizes, ",") : std::vector<std::string_view>()) {
    const size_t colon = size.find(':');
    const std::string size_name = field_name(size.substr(0, colon));
    fields.sizes.emplace_back(size_name, field_extent(size_name, size.substr(colon + 1), 0));
  }
  for (const std::string_view array : split(*arrays, ",")) {
    fields.arrays.parameters.push_back(read_array_field(array, fields.arrays.parameters.size()));
  }
  return KernelOperator(std::move(fields));
}

}  // namespace

OperatorType KernelOperator::type() {
  return {.name = "kernel", .read = read_kernel_fields, .keeps_case = true};
}

Buffer KernelOperator::buffer_at(size_t index) {
  if (index >= kMaxArrays) bad_input("the limit is {} arrays", kMaxArrays);
  return static_cast<Buffer>((static_cast<size_t>(Buffer::kWorkspace) + 1 + index) % kMaxBuffers);
}

KernelOperator::KernelOperator(KernelFields given, std::shared_ptr<const Judge> its_judge)
    : fields(std::move(given)), judge(std::move(its_judge)) {}

void KernelOperator::write(FieldWriter& writer) const {
  std::vector<std::string> sizes, arrays;
  for (const auto& [size, value] : fields.sizes) sizes.push_back(fmt::format("{}:{}", size, value));
  for (const Parameter& each : fields.arrays.parameters) {
    const auto role = std::ranges::find(kArrayRoles, each.role) - kArrayRoles.begin();
    arrays.push_back(fmt::format("{}:{}:{}:{}", each.name, kArrayRoleNames.at(role),
                                 to_text(each.type), fmt::join(each.shape, "x")));
  }
  writer.put("name", fields.name);
  if (!sizes.empty()) writer.put("sizes", fmt::format("{}", fmt::join(sizes, ",")));
  writer.put("arrays", fmt::format("{}", fmt::join(arrays, ",")));
  writer.put("flops", fields.flops);
  writer.put("bytes", fields.bytes);
  writer.put("judge", fields.judge_hash);
}

std::string KernelOperator::summary() const {
  std::vector<std::string> sizes;
  for (const auto& [size, value] : fields.sizes) sizes.push_back(fmt::format("{}={}", size, value));
  if (sizes.empty()) return fmt::format("{}", fmt::join(fields.arrays.parameters[0].shape, "x"));
  return fmt::format("{}", fmt::join(sizes, " "));
}

Precision KernelOperator::arithmetic() const {
  const ElementType type = fields.arrays.parameters.front().type;
  if (type == ElementType::kF16) return Precision::kFp16;
  return type == ElementType::kBf16 ? Precision::kBf16 : Precision::kFp32;
}

Reference KernelOperator::reference() const {
  fail(ErrorKind::kFailed, "the reference of {} runs on the host", fields.name);
}

double KernelOperator::distance(const Operator& other) const {
  const auto* that = dynamic_cast<const KernelOperator*>(&other);
  if (that == nullptr || that->fields.name != fields.name)
    return std::numeric_limits<double>::infinity();
  return octaves_apart(fields.bytes, that->fields.bytes) +
         (fields.sizes == that->fields.sizes ? 0 : 0.5);
}

const Judge& KernelOperator::required_judge() const {
  if (!judge) bad_input("only its file has the reference of {}; name that file", fields.name);
  return *judge;
}

}  // namespace hone::authored
