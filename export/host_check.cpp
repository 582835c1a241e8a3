#include "export/host_check.h"

#include <fmt/format.h>

#include "export/plan.h"
#include "workload/host_reference.h"

namespace hone {
namespace {

std::string copy_statement(size_t index, std::string_view bytes) {
  constexpr size_t kBytesOnLine = 1024;
  std::string text = fmt::format("  std::memcpy(arrays[{}],", index);
  for (size_t at = 0; at < bytes.size(); at += kBytesOnLine)
    text += "\n      " + c_literal(bytes.substr(at, kBytesOnLine));
  return text + fmt::format(", {});\n", bytes.size());
}

/// From -DNAME or -DNAME=VALUE.
std::string macro_definition(std::string_view flag) {
  const size_t equals = flag.find('=');
  return fmt::format("#define {} {}\n", flag.substr(2, equals - 2),
                     equals == std::string_view::npos ? "1" : flag.substr(equals + 1));
}

}  // namespace

std::string host_reference_source(const Workload& workload) {
  const HostReference& reference = *workload.op().host_reference();
  const Signature signature = workload.signature();
  std::string values, answers, macros;
  if (!reference.source.empty()) answers = fmt::format("  {}(arrays);\n", HostReference::kEntry);
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    const Parameter& each = signature.parameters[i];
    if (reference.values.contains(each.buffer))
      values += copy_statement(i, reference.values.at(each.buffer));
    if (reference.expected.contains(each.buffer))
      answers += copy_statement(i, reference.expected.at(each.buffer));
    if (!each.is_output()) continue;
    answers += fmt::format(
        "  sizes[{0}] = store_answer(Type({1}), Word(arrays[{0}]), Word(answers[{0}]), {2});\n", i,
        static_cast<int>(each.type), each.elements());
  }
  for (const std::string& flag : reference.compile_flags) macros += macro_definition(flag);
  return fmt::format(R"(// The author's reference, and the arrays that came as files.
#include <cstring>

// A GPU's self-check has these functions too, for the device alone.
#define hone hone_on_host
#include {}
#undef hone

extern "C" void {}(void* const* arrays);

void set_host_values([[maybe_unused]] void* const* arrays) {{
{}}}

void compute_host_answers(void* const* arrays, void* const* answers, double* sizes) {{
  using namespace hone_on_host::portable;
{}}}

{}{})",
                     c_literal("inspection.h"), HostReference::kEntry, values, answers, macros,
                     reference.source);
}

}  // namespace hone
