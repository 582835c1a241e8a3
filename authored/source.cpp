#include "authored/source.h"

#include <algorithm>
#include <cmath>

#include "common/text.h"

namespace hone {

std::string_view authored_file(std::string_view path);

namespace authored {
namespace {

class SourceWriter {
 public:
  SourceWriter(const Definition& definition, std::span<const NamedConstant> constants)
      : definition_(definition), text_(authored_file("files/parameter_checks.inc")) {
    for (const auto& [name, value] : constants) {
      const auto size = std::ranges::find_if(
          definition.sizes(),
          [&, wanted = name](const auto& each) { return each.name().text() == wanted; });
      const char* type = value != std::floor(value)     ? "float"
                         : std::abs(value) > kMaxExtent ? "long long"
                                                        : "int";
      add(size == definition.sizes().end() ? definition.implements() : size->name(),
          fmt::format("[[maybe_unused]] constexpr {} {} = {};", type, name, value));
    }
  }

  /// A knob is a constant too, since a pragma may not expand a macro.
  void add_code(const std::string& code, const Config& config) {
    for (const Definition::Knob& knob : definition_.knobs()) {
      const auto set = config.find(knob.name().text());
      if (set == config.end()) continue;
      add(knob.name(),
          fmt::format("[[maybe_unused]] constexpr int {} = {};", set->first, set->second));
      add(knob.name(), fmt::format("#define {} {}", set->first, set->second));
    }
    text_ += code + "\n\n";
    for (const auto& [name, value] : config) text_ += fmt::format("#undef {}\n", name);
  }

  void add_checks(const Text& entry, std::span<const Passed> arguments) {
    add(entry, fmt::format("using HoneEntry = decltype({});", entry.text()));
    add(entry, fmt::format("static_assert(hone_parameters::Of<HoneEntry>::count == {0}, "
                           "\"{1} must have {0} parameters, one for each argument\");",
                           arguments.size(), entry.text()));
    for (size_t i = 0; i < arguments.size(); ++i) {
      const auto& [name, type, value, symbol] = arguments[i];
      const bool is_array = std::holds_alternative<Buffer>(value);
      const bool is_wide_float = type == ElementType::kF32 || type == ElementType::kF64;
      add(name,
          fmt::format("static_assert(hone_parameters::fits<HoneEntry, {}, {}, {}>, "
                      "\"{} is {} {}, and parameter {} of {} is not\");",
                      i, is_array, type ? element_bytes(*type) + (is_wide_float ? 100 : 0) : 0,
                      name.text(), is_array ? "an array of" : "a scalar of",
                      type ? long_type_name(*type) : "any type", i + 1, entry.text()));
    }
  }

  /// A function that takes the arrays' addresses, as Hone calls code on the host.
  void add_caller(std::string_view caller, const Text& entry, std::span<const Passed> arguments) {
    std::vector<std::string> bits;
    std::string indices;
    int arrays = 0;
    for (const Passed& argument : arguments) {
      indices += fmt::format(", {}", bits.size());
      const int64_t* scalar = std::get_if<int64_t>(&argument.value);
      bits.push_back(scalar != nullptr
                         ? fmt::format("{}ULL", static_cast<uint64_t>(*scalar))
                         : fmt::format("(unsigned long long)hone_addresses[{}]", arrays++));
    }
    add(entry, fmt::format("extern \"C\" [[gnu::visibility(\"default\")]] "
                           "void {}(void* const* hone_addresses) {{ "
                           "const unsigned long long hone_bits[] = {{{}}}; "
                           "hone_parameters::call<HoneEntry{}>({}, hone_bits); }}",
                           caller, fmt::join(bits, ", "), indices, entry.text()));
  }

  std::string finish() { return std::move(text_); }

 private:
  void add(const Text& origin, const std::string& line) {
    text_ += line_directive(std::max(origin.line(), 1), definition_.file()) + line + "\n";
  }

  const Definition& definition_;
  std::string text_;
};

}  // namespace

std::string line_directive(int64_t line, std::string_view file) {
  std::string name = clean_text(file, 200);
  std::ranges::replace_if(
      name, [](char letter) { return letter == '"' || letter == '\\' || letter == '\n'; }, '_');
  return fmt::format("#line {} \"{}\"\n", line, name);
}

std::string kernel_source(const Definition& definition, std::span<const NamedConstant> constants,
                          const Config& config, std::span<const Passed> arguments) {
  SourceWriter writer(definition, constants);
  writer.add_code(definition.source(), config);
  writer.add_checks(definition.entry(), arguments);
  if (definition.for_cpu()) {
    writer.add_caller(definition.entry().text() + std::string(kByAddresses), definition.entry(),
                      arguments);
  }
  return writer.finish();
}

std::string reference_source(const Definition& definition, const Sizes& sizes,
                             std::span<const Passed> arguments) {
  std::vector<NamedConstant> constants;
  for (const auto& [name, value] : sizes) constants.push_back({name, static_cast<double>(value)});
  Text entry = definition.entry();
  entry.set_text("reference");
  SourceWriter writer(definition, constants);
  writer.add_code(definition.reference(), {});
  writer.add_checks(entry, arguments);
  writer.add_caller(HostReference::kEntry, entry, arguments);
  return writer.finish();
}

}  // namespace authored
}  // namespace hone
