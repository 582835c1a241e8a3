// A kernel's definition: where its parts were written, whether it is sound, and its hashes.
#pragma once

#include <fmt/format.h>

#include "authored/expression.h"
#include "common/error.h"
#include "hone/v1/kernel.pb.h"
#include "workload/open_operator.h"
#include "workload/operators.h"

namespace hone::authored {

using Definition = v1::KernelDefinition;
using Text = Definition::Text;

/// Such as "kernel.toml:12".
std::string where(const Definition& definition, const Text& text);

template <class... Args>
[[noreturn]] void refuse_at(const Definition& definition, const Text& text,
                            fmt::format_string<Args...> format, Args&&... args) {
  bad_input("{}: {}", where(definition, text), fmt::format(format, std::forward<Args>(args)...));
}

inline Expression expression_of(const Definition& definition, const Text& text,
                                std::span<const std::string> names) {
  return {text.text(), where(definition, text), names};
}

/// Null if it implements none. Throws kBadInput if there is no such operator.
const OpenOperator* implemented_operator(const Definition& definition, const Operators& operators);

/// Checks the names and the limits, which is all that a definition from anywhere needs before its
/// text goes into generated source. Throws kBadInput with the line.
void check_definition(const Definition& definition, const Operators& operators);

/// Of all but its sizes' values, its workloads and the numbers of its lines. It begins with
/// kAuthoredHashPrefix.
std::string template_hash(const Definition& definition);
/// Of what decides whether a result is right: the arguments and the reference.
std::string judge_hash(const Definition& definition);

/// Those that the reference gets too.
std::vector<std::string> macro_flags(const Definition& definition);

/// As files spell it, such as "float32".
std::string_view long_type_name(ElementType type);
/// Takes those names, and the short ones. Throws kBadInput.
ElementType parse_long_type_name(std::string_view text);

}  // namespace hone::authored
