#include <algorithm>
#include <cmath>
#include <set>

#include "authored/definition.h"
#include "authored/expression_syntax.h"
#include "authored/limits.h"
#include "common/suggestion.h"
#include "common/text.h"

namespace hone::authored {
namespace {

class DefinitionCheck {
 public:
  DefinitionCheck(const Definition& definition, const Operators& operators)
      : kernel_(definition), open_(implemented_operator(definition, operators)) {
    if (open_ == nullptr) return;
    for (const NamedConstant& each : open_->constants(operators.parse(open_->example))) {
      taken_.insert(std::string(each.name));
    }
  }

  void run() {
    check_name(kernel_.name());
    check_name(kernel_.entry());
    if (std::max(kernel_.source().size(), kernel_.reference().size()) > kMaxCodeBytes) {
      refuse({}, "a source, with its headers, is past the limit of {} MiB", kMaxCodeBytes >> 20);
    }
    check_count(kernel_.rules(), kMaxRules, "rules");
    check_count(kernel_.applies(), kMaxRules, "conditions");
    check_count(kernel_.flags(), kMaxRules, "flags");
    check_count(kernel_.sizes(), kMaxSizes, "sizes");
    check_count(kernel_.knobs(), kMaxKnobs, "knobs");
    check_count(kernel_.arguments(), kMaxArguments, "arguments");
    for (const Text& flag : kernel_.flags()) check_flag(flag);
    check_sizes_and_knobs();
    check_launch();
    std::set<std::string> names;
    for (const Definition::Argument& argument : kernel_.arguments()) {
      check_name(argument.name());
      if (!names.insert(argument.name().text()).second) {
        refuse(argument.name(), "there are two arguments named {}", argument.name().text());
      }
    }
    open_ == nullptr ? check_own_operator() : check_implementation();
  }

 private:
  template <class... Args>
  [[noreturn]] void refuse(const Text& text, fmt::format_string<Args...> format,
                           Args&&... args) const {
    refuse_at(kernel_, text, format, std::forward<Args>(args)...);
  }

  void check_name(const Text& name) const {
    if (is_identifier(name.text()) && name.text().size() <= kMaxNameLength) return;
    refuse(name, "\"{}\" is no name: use up to {} letters, digits and underscores, as in C",
           clean_text(name.text(), 60), kMaxNameLength);
  }

  static const Text& text_of(const Text& text) { return text; }
  static const Text& text_of(const auto& named) { return named.name(); }
  void check_count(const auto& items, int most, std::string_view what) const {
    if (items.size() > most) refuse(text_of(items[most]), "the limit is {} {}", most, what);
  }

  void check_flag(const Text& flag) const {
    const std::string& text = flag.text();
    if (text.starts_with("-I")) refuse(flag, "list folders of headers under `include`");
    const bool is_plain = text.size() > 1 && text.size() <= 200 && text[0] == '-' &&
                          std::ranges::all_of(text, [](unsigned char letter) {
                            return std::isalnum(letter) != 0 ||
                                   std::string_view("_=.,+-").find(letter) != std::string::npos;
                          });
    if (is_plain && !text.starts_with("-o")) return;
    refuse(flag,
           "\"{}\" is no flag that Hone passes on: each is one word such as -DNAME=1, with no path",
           clean_text(text, 60));
  }

  void check_sizes_and_knobs() {
    const auto claim = [&](const Text& name) {
      check_name(name);
      if (!taken_.insert(name.text()).second) {
        refuse(name, "{} is already the name of a size or a constant", name.text());
      }
    };
    for (const Definition::Size& size : kernel_.sizes()) {
      claim(size.name());
      if (size.value() < 0 || size.value() > kMaxExtent) {
        refuse(size.name(), "{} is {}; it must be from 0 to {}", size.name().text(), size.value(),
               kMaxExtent);
      }
    }
    double configs = 1;
    for (const Definition::Knob& knob : kernel_.knobs()) {
      claim(knob.name());
      const auto& values = knob.values();
      if (values.empty() || values.size() > kMaxKnobValues) {
        refuse(knob.name(), "{} needs from 1 to {} values", knob.name().text(), kMaxKnobValues);
      }
      if (std::ranges::adjacent_find(values, std::greater_equal()) != values.end() ||
          values[0] < -kMaxExtent || *values.rbegin() > kMaxExtent) {
        refuse(knob.name(), "the values of {} must differ, and fit 32 bits", knob.name().text());
      }
      if ((configs *= values.size()) > kMaxConfigs) {
        refuse(knob.name(), "with {}, the configs are past the limit of {:g}", knob.name().text(),
               kMaxConfigs);
      }
    }
  }

  void check_launch() const {
    check_count(kernel_.grid(), 3, "extents");
    check_count(kernel_.block(), 3, "extents");
    if (!kernel_.for_cpu()) {
      if (kernel_.grid().empty())
        refuse({}, "a CUDA kernel needs `grid`, such as grid = [\"ceil(n / 256)\"]");
      if (kernel_.block().empty()) refuse({}, "a CUDA kernel needs `block`, such as block = [256]");
      return;
    }
    for (const auto* extents : {&kernel_.grid(), &kernel_.block()}) {
      if (!extents->empty()) refuse((*extents)[0], "a CPU kernel has no grid or block");
    }
    if (kernel_.has_shared_bytes())
      refuse(kernel_.shared_bytes(), "a CPU kernel has no shared_bytes");
  }

  void check_own_operator() const {
    for (const auto* list : {&kernel_.applies(), &kernel_.workloads()}) {
      if (!list->empty()) refuse((*list)[0], "`applies` and `workloads` go with `implements`");
    }
    size_t data_bytes = 0;
    for (const Definition::Argument& argument : kernel_.arguments()) {
      const Text& name = argument.name();
      if (!Definition::Argument::Role_IsValid(argument.role())) refuse(name, "its role is unknown");
      check_count(argument.shape(), kMaxAxes, "axes");
      const Definition::Tolerance& tolerance = argument.tolerance();
      for (const double bound : {tolerance.absolute(), tolerance.relative()}) {
        if (!std::isfinite(bound) || bound < 0) refuse(name, "a tolerance cannot be {}", bound);
      }
      if (!argument.symbol().empty() && (!is_identifier(argument.symbol()) || kernel_.for_cpu() ||
                                         argument.role() != Definition::Argument::ROLE_INPUT)) {
        refuse(name, "`symbol` is the name of a CUDA kernel's __constant__ array, for an input");
      }
      data_bytes += argument.values().data().size() + argument.expected().data().size();
      if (data_bytes > kMaxDataBytes) {
        refuse(
            name,
            "with {}, the arrays' files are past the limit of {} MiB; use a range and a reference",
            name.text(), kMaxDataBytes >> 20);
      }
    }
  }

  void check_implementation() const {
    if (!kernel_.reference().empty() || !kernel_.sizes().empty() || kernel_.has_flops() ||
        kernel_.has_bytes_moved()) {
      refuse(kernel_.implements(),
             "{} brings its own reference, sizes, flops and bytes; leave those out", open_->name);
    }
    std::vector<std::string> known = open_->usual_arguments;
    known.insert(known.end(), open_->other_arguments.begin(), open_->other_arguments.end());
    for (const Definition::Argument& argument : kernel_.arguments()) {
      const std::string& name = argument.name().text();
      if (std::ranges::count(known, name) != 0) continue;
      refuse(argument.name(), "{} has no argument \"{}\"{}; it has {}", open_->name, name,
             did_you_mean(name, known), fmt::join(known, ", "));
    }
  }

  const Definition& kernel_;
  const OpenOperator* open_;
  std::set<std::string> taken_{"MULTIPROCESSORS"};
};

}  // namespace

void check_definition(const Definition& definition, const Operators& operators) {
  DefinitionCheck(definition, operators).run();
}

}  // namespace hone::authored
