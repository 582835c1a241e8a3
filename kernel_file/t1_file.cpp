#include "kernel_file/t1_file.h"

#include <nlohmann/json.hpp>

#include "authored/limits.h"
#include "common/text.h"
#include "graph/sources/file.h"
#include "kernel_file/code_files.h"
#include "kernel_file/python_list.h"

namespace hone::authored {
namespace {

using nlohmann::json;
using T1Argument = Definition::Argument;

void replace_each(std::string& text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

class T1Reader {
 public:
  T1Reader(std::filesystem::path folder, Definition& definition)
      : folder_(std::move(folder)), kernel_(definition) {}

  void run(const json& problem) {
    const json& space = problem.at("ConfigurationSpace");
    const json& spec = problem.at("KernelSpecification");
    for_each(space, "TuningParameters", [&](const json& knob) {
      const json& values = knob.at("Values");
      add_knob(kernel_, here(knob.at("Name")), read_python_list(here(values).text()));
    });
    for_each(spec, "ProblemSize", [&](const json& extent) {
      Definition::Size& size = *kernel_.add_sizes();
      *size.mutable_name() = here(fmt::format("problem_size_{}", kernel_.sizes_size() - 1));
      size.set_value(extent.get<int64_t>());
    });
    for_each(space, "Conditions",
             [&](const json& rule) { *kernel_.add_rules() = expression(rule.at("Expression")); });
    read_launch(spec);
    for_each(spec, "CompilerOptions", [&](const json& flag) {
      // NVRTC always optimises, and Hone's own text needs C++17.
      const std::string text = flag;
      if (!text.starts_with("-O") && !text.starts_with("-std=c++1"))
        *kernel_.add_flags() = here(text);
    });
    for_each(spec, "Arguments", [&](const json& argument) { read_argument(argument); });
    for_each(spec, "ReferenceArguments", [&](const json& expected) { read_expected(expected); });
    read_source(spec);
  }

  std::string place;  ///< Of what is being read.

 private:
  void for_each(const json& object, const char* key, const auto& read) {
    const json items = object.value(key, json::array());
    int index = 0;
    for (const json& item : items) {
      place = fmt::format("{}[{}]", key, index++);
      read(item);
    }
  }

  Text here(const json& value) const {
    Text text;
    text.set_text(value.is_string() ? value.get<std::string>() : value.dump());
    text.set_place(place);
    return text;
  }

  Text expression(const json& value) const {
    Text text = here(value);
    for (int i = 0; i < kernel_.sizes_size(); ++i) {
      replace_each(*text.mutable_text(), fmt::format("ProblemSize[{}]", i),
                   kernel_.sizes(i).name().text());
    }
    return text;
  }

  /// In an array's size, a knob's name stands for the list of its values.
  Text size_expression(const json& value) const {
    Text text = expression(value);
    for (const Definition::Knob& knob : kernel_.knobs()) {
      if (knob.values().empty()) continue;
      replace_each(*text.mutable_text(), "max(" + knob.name().text() + ")",
                   std::to_string(*knob.values().rbegin()));
      replace_each(*text.mutable_text(), "min(" + knob.name().text() + ")",
                   std::to_string(knob.values(0)));
    }
    return text;
  }

  /// With a ProblemSize, Kernel Tuner takes no notice of GlobalSize.
  void read_launch(const json& spec) {
    for (int axis = 0; axis < 3; ++axis) {
      const std::string letter(1, static_cast<char>('X' + axis));
      place = "LocalSize." + letter;
      const Text threads = *kernel_.add_block() =
          expression(spec.at("LocalSize").value(letter, json(1)));
      place = "GlobalSize." + letter;
      std::string blocks = "1";
      if (axis < kernel_.sizes_size()) {
        std::vector<std::string> divisors =
            spec.value("GridDiv" + letter, std::vector<std::string>());
        if (divisors.empty()) divisors = {threads.text()};
        place = "GridDiv" + letter;
        blocks = fmt::format("ceil(ProblemSize[{}] / (({})))", axis, fmt::join(divisors, ") * ("));
      } else if (kernel_.sizes().empty()) {
        blocks = here(spec.at("GlobalSize").value(letter, json(1))).text();
        if (spec.value("GlobalSizeType", "CUDA") == "OpenCL")
          blocks = fmt::format("ceil(({}) / ({}))", blocks, threads.text());
      }
      *kernel_.add_grid() = expression(blocks);
    }
    place = "SharedMemory";
    if (spec.contains(place) && !spec[place].is_null())
      *kernel_.mutable_shared_bytes() = expression(spec[place]);
  }

  void read_argument(const json& given) {
    T1Argument& argument = *kernel_.add_arguments();
    *argument.mutable_name() =
        here(given.value("Name", fmt::format("argument_{}", kernel_.arguments_size())));
    const ElementType type = parse_long_type_name(given.at("Type").get<std::string>());
    argument.set_type(std::string(to_text(type)));
    const std::string memory = given.at("MemoryType"), fill = given.value("FillType", "Constant");
    if (memory == "Scalar") {
      argument.set_role(T1Argument::ROLE_SCALAR);
      *argument.mutable_value() = expression(given.at("FillValue"));
      return;
    }
    if (memory != "Vector")
      bad_input("Hone passes a Vector or a Scalar, and no {}", clean_text(memory, 40));
    const bool is_output =
        given.value("Output", json(0)) != json(0) && given["Output"] != json(false);
    const std::string access = given.value("AccessType", is_output ? "ReadWrite" : "ReadOnly");
    argument.set_role(access == "ReadOnly"    ? T1Argument::ROLE_INPUT
                      : access == "WriteOnly" ? T1Argument::ROLE_OUTPUT
                                              : T1Argument::ROLE_IN_OUT);
    *argument.add_shape() = size_expression(given.at("Size"));
    if (given.value("MemType", "") == "Constant") argument.set_symbol(argument.name().text());
    if (argument.role() == T1Argument::ROLE_OUTPUT) return;
    if (fill == "Constant") {
      *argument.add_range() = *argument.add_range() = here(given.value("FillValue", json(0)));
    } else if (fill != "Random") {
      read_raw(given, type, *argument.mutable_values());
    } else if (!is_float(type)) {
      *argument.add_range() = here(0);
      *argument.add_range() = here(given.value("FillValue", json(1)));
    }
  }

  void read_raw(const json& given, ElementType type, Definition::Values& values) const {
    if (given.at("FillType") != "BinaryRaw") {
      bad_input("Hone cannot fill it by {}; use BinaryRaw",
                clean_text(given["FillType"].dump(), 40));
    }
    *values.mutable_file() = here(given.at("DataSource"));
    values.set_data(SourceFile(folder_ / values.file().text()).read_all(kMaxDataBytes));
    values.add_shape(std::ssize(values.data()) / element_bytes(type));
  }

  void read_expected(const json& given) {
    if (!kernel_.reference().empty()) return;
    for (T1Argument& argument : *kernel_.mutable_arguments()) {
      if (given.at("TargetName") != argument.name().text()) continue;
      read_raw(given, parse_long_type_name(argument.type()), *argument.mutable_expected());
      if (!given.contains("ValidationThreshold")) return;
      const bool relative = given.value("ValidationMethod", "") == "SideBySideRelativeComparison";
      argument.mutable_tolerance()->set_absolute(
          relative ? 0 : given["ValidationThreshold"].get<double>());
      argument.mutable_tolerance()->set_relative(
          relative ? given["ValidationThreshold"].get<double>() : 0);
      return;
    }
    bad_input("its TargetName is no argument's");
  }

  /// Kernel Tuner looks for the file in the folder above too.
  void read_source(const json& spec) {
    place = "Language";
    if (spec.at(place) != "CUDA")
      bad_input("Hone tunes CUDA, not {}", clean_text(spec[place].dump(), 40));
    place = "KernelName";
    *kernel_.mutable_name() = *kernel_.mutable_entry() = here(spec.at(place));
    place = "KernelFile";
    const std::string name = spec.at(place);
    std::error_code ignored;
    const bool is_above =
        !exists(folder_ / name, ignored) && exists(folder_ / ".." / name, ignored);
    kernel_.set_source(with_c_linkage(read_code(is_above ? folder_ / ".." : folder_, name, {}),
                                      kernel_.entry().text()));
    place.clear();
    if (kernel_.reference().empty() && !spec.contains("ReferenceArguments")) {
      bad_input(
          "it does not say what is right, and Hone checks every result; pass --reference FILE.cpp, "
          "with "
          "a function `reference` of the kernel's arguments");
    }
  }

  std::filesystem::path folder_;
  Definition& kernel_;
};

}  // namespace

void read_t1_file(std::string_view text, const std::filesystem::path& folder,
                  Definition& definition) {
  T1Reader reader(folder, definition);
  try {
    const auto limit_depth = [](int depth, json::parse_event_t, const json&) {
      if (depth > kMaxExpressionDepth)
        bad_input("it is nested past the limit of {} levels", kMaxExpressionDepth);
      return true;
    };
    reader.run(json::parse(text, limit_depth, true, true));
  } catch (const std::exception& error) {
    std::string_view cause = error.what();
    if (cause.starts_with("[json")) cause = trim(cause.substr(cause.find(']') + 1));
    Text place;
    place.set_place(reader.place);
    refuse_at(definition, place, "{}", clean_text(cause, 600));
  }
}

}  // namespace hone::authored
