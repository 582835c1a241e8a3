#include "authored/definition.h"

#include <algorithm>
#include <array>

#include "common/hash.h"
#include "common/suggestion.h"
#include "common/text.h"
#include "workload/config.h"

namespace hone::authored {
namespace {

constexpr std::array<std::string_view, 9> kLongTypeNames{
    "float32", "float16", "bfloat16", "int8", "uint8", "int32", "uint32", "int64", "float64"};

void forget_places(google::protobuf::Message& message) {
  if (auto* text = dynamic_cast<Text*>(&message)) {
    text->clear_line();
    text->clear_place();
    return;
  }
  if (auto* values = dynamic_cast<Definition::Values*>(&message)) return values->clear_file();
  const google::protobuf::Reflection& access = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  access.ListFields(message, &fields);
  for (const google::protobuf::FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) forget_places(*access.MutableMessage(&message, field));
    for (int i = 0; field->is_repeated() && i < access.FieldSize(message, field); ++i) {
      forget_places(*access.MutableRepeatedMessage(&message, field, i));
    }
  }
}

std::string hash_of_meaning(Definition definition) {
  definition.clear_file();
  definition.clear_workloads();
  for (Definition::Size& size : *definition.mutable_sizes()) size.clear_value();
  forget_places(definition);
  return content_hash(definition.SerializeAsString());
}

}  // namespace

std::string where(const Definition& definition, const Text& text) {
  const std::string file = clean_text(definition.file(), 200);
  if (text.line() > 0) return fmt::format("{}:{}", file, text.line());
  return text.place().empty() ? file : fmt::format("{}: {}", file, clean_text(text.place(), 100));
}

const OpenOperator* implemented_operator(const Definition& definition, const Operators& operators) {
  if (!definition.has_implements()) return nullptr;
  const std::string& name = definition.implements().text();
  std::vector<std::string> names;
  for (const OpenOperator& each : operators.open) {
    if (each.name == name) return &each;
    names.push_back(each.name);
  }
  refuse_at(definition, definition.implements(),
            "a kernel cannot implement \"{}\"{}; use one of {}", clean_text(name, 60),
            did_you_mean(name, names), fmt::join(names, ", "));
}

std::string template_hash(const Definition& definition) {
  return hash_of_meaning(definition).replace(0, kAuthoredHashPrefix.size(), kAuthoredHashPrefix);
}

std::string judge_hash(const Definition& definition) {
  constexpr size_t kDigits = 32;
  Definition judge;
  *judge.mutable_sizes() = definition.sizes();
  *judge.mutable_arguments() = definition.arguments();
  for (Definition::Argument& argument : *judge.mutable_arguments()) argument.clear_symbol();
  judge.set_reference(definition.reference());
  for (const std::string& flag : macro_flags(definition)) judge.add_flags()->set_text(flag);
  return hash_of_meaning(std::move(judge)).substr(0, kDigits);
}

std::vector<std::string> macro_flags(const Definition& definition) {
  std::vector<std::string> flags;
  for (const Text& flag : definition.flags()) {
    if (flag.text().starts_with("-D")) flags.push_back(flag.text());
  }
  return flags;
}

std::string_view long_type_name(ElementType type) {
  return kLongTypeNames.at(static_cast<size_t>(type));
}

ElementType parse_long_type_name(std::string_view text) {
  using enum ElementType;
  const std::string name = lower_case(trim(text));
  for (const auto& [word, type] :
       {std::pair{"float", kF32}, {"double", kF64}, {"half", kF16}, {"int", kI32}}) {
    if (name == word) return type;
  }
  for (size_t i = 0; i < kLongTypeNames.size(); ++i) {
    const auto type = static_cast<ElementType>(i);
    if (name == kLongTypeNames[i] || name == to_text(type)) return type;
  }
  bad_input("unknown type \"{}\"; use one of {}", clean_text(text, 60),
            fmt::join(kLongTypeNames, ", "));
}

}  // namespace hone::authored
