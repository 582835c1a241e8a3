#include "engine/compiler/codegen/kernel_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "graph/model/element_types.h"

namespace hone::engine {
namespace {

std::string_view computed_name(const Value& value) {
  return facts_of(computed_type(value.type)).kernel;
}

/// Prints the types of kernels/expressions.cuh.
class ExpressionPrinter {
 public:
  ExpressionPrinter(const Plan& plan, std::vector<Slot> slots)
      : plan_(plan), slots_(std::move(slots)) {}

  std::string text(const Value& value) const {
    std::string text = std::visit([&](const auto& form) { return head(form, value); }, value.form);
    for (const Value& operand : value.operands) text += ", " + this->text(operand);
    return text + ">";
  }

 private:
  // Each gives the type up to its operands.
  std::string head(const View& view, const Value&) const {
    const auto slot = std::ranges::find(slots_, view.storage, &Slot::storage);
    return fmt::format("Memory<{}, {}, {}{}{}", slot - slots_.begin(),
                       facts_of(plan_.storages[view.storage].type).kernel,
                       view.offset - slot->offset, view.strides.empty() ? "" : ", ",
                       fmt::join(view.strides, ", "));
  }
  static std::string head(const form::Constant& constant, const Value& value) {
    if (is_float(value.type)) return fmt::format("Real<{:#x}u", constant.bits);
    return fmt::format("Whole<{}, {:#x}ull", computed_name(value), constant.bits);
  }
  static std::string head(const form::Coordinate& coordinate, const Value&) {
    return fmt::format("Coordinate<{}", coordinate.axis);
  }
  static std::string head(const form::Statistic& statistic, const Value& value) {
    return fmt::format("Statistic<{}, {}", computed_name(value), statistic.stage);
  }
  static std::string head(const form::Apply& apply, const Value& value) {
    const std::string_view type = facts_of(value.type).kernel, name = to_text(apply.function);
    if (apply.function != Function::kQuantise) return fmt::format("Apply<{}, {}", type, name);
    const auto [lowest, highest] = range_of(value.type);
    return fmt::format("Apply<{}, Saturated<{}, {:.0f}, {:.0f}>", type, name, lowest, highest);
  }
  static std::string head(const form::Join& join, const Value& value) {
    return fmt::format("Join<{}, {}", join.axis, value.operands[0].shape[join.axis]);
  }
  static std::string head(const form::Padded& padded, const Value& value) {
    return fmt::format("Padded<{}, {}, {}", padded.axis, padded.before,
                       value.operands[0].shape[padded.axis]);
  }
  static std::string head(const form::Lookup& lookup, const Value&) {
    return fmt::format("Lookup<{}, {:#x}u", lookup.axis, lookup.varying_axes);
  }
  static std::string head(const form::Checked& checked, const Value&) {
    return fmt::format("Checked<{}", checked.extent);
  }
  static std::string head(const form::Window& window, const Value& value) {
    const auto [outputs, taps, stride, dilation, pad] = window.sliding;
    const int64_t extent = value.operands[0].shape[window.axis];
    const bool overhangs = pad != 0 || (outputs - 1) * stride + (taps - 1) * dilation >= extent;
    return fmt::format("Window<{}, {}, {}, {}, {}, {}, {}, {}", to_text(window.combine),
                       window.axis, extent, taps, stride, dilation, pad, overhangs);
  }
  static std::string head(const form::Span& span, const Value& value) {
    return fmt::format("Span<{}, {}, {:#x}u, {}", to_text(span.combine), span.axis,
                       span.varying_axes, value.operands[0].shape[span.axis]);
  }
  static std::string head(const form::Merged& merged, const Value& value) {
    return fmt::format("Merged<{}, {}, {}, {}", merged.axis, value.operands[0].shape[merged.axis],
                       merged.run, merged.kept);
  }
  static std::string head(const form::CountBelow& count, const Value& value) {
    return fmt::format("CountBelow<{}, {}", count.axis, value.operands[0].shape[count.axis]);
  }
  static std::string head(const form::Suppressed& suppressed, const Value& value) {
    return fmt::format("Suppressed<{}, {}, {}", fmt::join(value.operands[1].shape, ", "),
                       value.shape.back(), suppressed.centred);
  }

  static std::string head(const form::Shifted& shifted, const Value&) {
    return fmt::format("Shifted<{}, {}", shifted.axis, shifted.most);
  }

  const Plan& plan_;
  std::vector<Slot> slots_;
};

std::string walk_text(const Walk& walk) {
  std::vector<std::string> parts;
  for (const auto& [axis, count, step, last] : walk) {
    parts.push_back(fmt::format("Digit<{}, {}, {}>", axis, count, step));
    if (last) parts.push_back(fmt::format("Limit<{}, {}>", axis, *last));
  }
  return fmt::format("Walk<{}>", fmt::join(parts, ", "));
}

/// The kernel's type, up to its target.
std::string schedule_text(const Schedule& schedule) {
  if (!schedule.rows) {
    return fmt::format("Points<{}, {}, {}, {}, {}", schedule.axis, schedule.lanes,
                       schedule.block_threads, schedule.turns, walk_text(schedule.walk));
  }
  const RowSchedule& rows = *schedule.rows;
  return fmt::format("Rows<{}, {}, {}, {}, Teams<{}, {}, {}>, {}, {}", schedule.axis,
                     schedule.lanes, rows.lanes_in_row, rows.per_row, schedule.block_threads,
                     rows.across, rows.group, walk_text(schedule.walk), walk_text(rows.terms));
}

std::string assignment_text(const Plan& plan, const Assignment& assignment) {
  const ExpressionPrinter printer(plan, plan.slots_of(assignment));
  const bool suppresses = std::holds_alternative<form::Suppressed>(assignment.result.form);
  const std::string kernel = suppresses
                                 ? fmt::format("Suppression<{}", assignment.schedule.block_threads)
                                 : schedule_text(assignment.schedule);
  std::string text = fmt::format("{}, {}, {}", kernel, printer.text(assignment.target),
                                 printer.text(assignment.result));
  for (const auto& [combine, term] : assignment.stages) {
    text += fmt::format(", Stage<{}, {}, {}>", to_text(combine),
                        printer.text(identity_of(combine, term.type)), printer.text(term));
  }
  return text + ">";
}

}  // namespace

std::string kernel_text(const Plan& plan, const Step& step) {
  std::string text;
  size_t slots = 0;
  for (const Assignment& assignment : step.assignments) {
    const std::string own = assignment_text(plan, assignment);
    text = text.empty() ? own : fmt::format("Together<{}, {}, {}>", slots, text, own);
    slots += assignment.storages().size();
  }
  return text;
}

}  // namespace hone::engine
