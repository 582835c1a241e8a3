#include "worker/harness/checker.h"

#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "worker/harness/diagnosis.h"

namespace hone {
namespace {

/// Any byte is a fair 8-bit output, so checks take turns with a second poison, far from the first.
/// As a float it is huge.
constexpr unsigned char kSecondPoison = 0x7B;

bool is_patched(const TestInputs& inputs, const Parameter& input) {
  return std::ranges::count(inputs.patches, input.buffer, &Patch::buffer) != 0;
}

}  // namespace

Checker::Checker(Rig& rig, std::shared_ptr<DeviceProblem> problem, const Launcher& launcher,
                 const Finalist& entry, const TestCase& test)
    : rig_(rig),
      problem_(std::move(problem)),
      launcher_(launcher),
      zeroed_workspace_(entry.recipe.zeroed_workspace),
      packed_(rig, entry.recipe.packed_bytes, problem_->key().placement),
      workspace_(rig, entry.recipe.workspace_bytes, problem_->key().placement),
      bindings_(problem_->bindings()) {
  for (const Parameter& each : problem_->signature().parameters) {
    if (!each.is_output()) continue;
    // A baseline is never served. Large Winograd tiles and FFTs may stand in the comparison.
    Bounds bounds = test.bounds.at(each.buffer).loosened(entry.role == Role::kBaseline ? 4 : 1);
    if (!spreads_nan(entry.recipe)) bounds.spread_end = 0;
    if (bounds.scales_with_reference) bounds.absolute *= problem_->usual_size(each.buffer);
    outputs_.push_back({each, bounds});
  }
  bindings_[Buffer::kPacked] = packed_.binding();
  bindings_[Buffer::kWorkspace] = workspace_.binding();
  packed_.reset(rig);
  workspace_.reset(rig, zeroed_workspace_ ? 0 : portable::kPoison);
  problem_->set_in_doubt(true);
  launcher.pack(bindings_, rig.stream());
  rig.synchronise();
}

Call Checker::call() const {
  return [this] { launcher_.launch(bindings_, rig_.stream()); };
}

void Checker::poison() {
  problem_->set_in_doubt(true);
  poison_ = poison_ == portable::kPoison ? kSecondPoison : portable::kPoison;
  for (const Output& output : outputs_) problem_->refill(output.parameter, poison_);
  const Binding& workspace = workspace_.binding();
  if (!zeroed_workspace_ && workspace.bytes != 0) {
    rig_.set_bytes(workspace.address, poison_, workspace.bytes);
  }
}

portable::Comparison Checker::comparison(const Output& output) const {
  const Buffer buffer = output.parameter.buffer;
  const portable::Tensor tensor = describe_tensor(output.parameter, bindings_[buffer].address);
  const portable::Word poison_bits =
      portable::repeated_byte(poison_, portable::bytes_of(tensor.type));
  const Bounds& bounds = output.bounds;
  return {tensor,           problem_->reference_address(buffer),
          bounds.absolute,  bounds.relative,
          poison_bits,      bounds.spread_begin,
          bounds.spread_end};
}

Flaw Checker::inspect() {
  error_ = 0;
  for (Output& output : outputs_) {
    if (const Flaw flaw = find_flaw(output)) {
      problem_->set_in_doubt(true);
      return outputs_.size() == 1 ? *flaw : fmt::format("{}: {}", output.parameter.name, *flaw);
    }
  }
  problem_->set_in_doubt(false);
  return std::nullopt;
}

Flaw Checker::find_flaw(Output& output) {
  const Parameter& parameter = output.parameter;
  const GuardedBuffer& written = problem_->buffer(parameter.buffer);
  portable::Ranges ranges = problem_->input_ranges();
  const int output_slot = ranges.count++;
  ranges.items[output_slot] = written.contents();
  std::vector<std::pair<int, std::string>> bands;
  const auto watch_bands = [&](const GuardedBuffer& buffer, std::string_view name) {
    if (buffer.binding().bytes == 0) return;
    bands.emplace_back(ranges.count, fmt::format("before the start of the {}", name));
    ranges.items[ranges.count++] = buffer.front_band();
    bands.emplace_back(ranges.count, fmt::format("past the end of the {}", name));
    ranges.items[ranges.count++] = buffer.back_band();
  };
  watch_bands(written, parameter.name);
  watch_bands(packed_, "packed");
  watch_bands(workspace_, "workspace");

  const portable::Comparison job = comparison(output);
  const portable::Findings findings = rig_.inspect(&job, ranges);
  const portable::Tally& tally = findings.tally;
  const double error = std::sqrt(tally.error_squares / std::max(tally.reference_squares, 1e-30));
  error_ = std::max(error_, std::isfinite(error) ? error : 1);
  // Gaps hold the poison, so only outputs under the same poison have comparable digests.
  if (job.output.run_count == 0 || poison_ == portable::kPoison) {
    const portable::Word digest = findings.digests[output_slot];
    same_bits_ = same_bits_ && digest == output.digest.value_or(digest);
    output.digest = digest;
  }

  for (const auto& [slot, where] : bands) {
    if (findings.digests[slot] != 0) return fmt::format("it wrote {} buffer", where);
  }
  if (tally.gaps_written != 0) return "it wrote into the gaps of the output's pitch";
  if (!problem_->has_intact_inputs(findings)) return "it wrote to its inputs, or next to them";
  if (tally.wrong != 0) return describe_wrong_outputs(rig_, parameter, job, tally);
  const double most =
      output.bounds.most_error_squares(tally.reference_squares, parameter.elements());
  if (tally.error_squares <= most) return std::nullopt;
  return fmt::format("the error in norm is {:.2g}, and {} allows {:.2g}", error,
                     to_text(problem_->key().workload.precision()),
                     error * std::sqrt(most / tally.error_squares));
}

Flaw Checker::inspect_repeated() {
  const auto is_read = [](const Output& output) {
    return output.parameter.role == ParameterRole::kInOut;
  };
  return std::ranges::any_of(outputs_, is_read) ? check_call() : inspect();
}

Flaw Checker::check_call() {
  poison();
  call()();
  return inspect();
}

Flaw Checker::check_behind_late_writer() {
  poison_ = kSecondPoison;  // The late writer knows only the first, which comes next.
  poison();
  portable::LateWrite writes{};
  const auto poisoned = [](const portable::Tensor& tensor) {
    return portable::Fill{.tensor = tensor, .draw = portable::Draw::kPoisoned};
  };
  // Patches are not written again, so an input that has one is left as it is.
  const TestInputs& inputs = problem_->key().inputs;
  for (const Parameter& each : problem_->signature().parameters) {
    if (each.role != ParameterRole::kInput || is_patched(inputs, each)) continue;
    problem_->buffer(each.buffer).reset(rig_);
    writes.fills[writes.count++] = problem_->fill_of(each);
  }
  // Whatever the kernel writes too early is wiped out.
  for (const Output& output : outputs_)
    writes.fills[writes.count++] = poisoned(comparison(output).output);
  if (const Binding& workspace = workspace_.binding(); !zeroed_workspace_) {
    writes.fills[writes.count++] =
        poisoned({workspace.address, portable::Type::kU8, workspace.bytes});
  }
  rig_.call_behind(writes, call());
  return inspect();
}

Flaw Checker::check_in_place(const Parameter& input) {
  poison();
  Bindings in_place = bindings_;
  in_place[input.buffer] = bindings_[input.may_alias.value_or(input.buffer)];
  portable::Fill values = problem_->fill_of(input);
  values.tensor.address = in_place[input.buffer].address;
  rig_.fill(values);
  for (const Patch& patch : problem_->key().inputs.patches) {
    if (patch.buffer != input.buffer) continue;
    rig_.write(values.tensor.address + patch.offset_bytes, patch.bytes.data(), patch.bytes.size());
  }
  launcher_.launch(in_place, rig_.stream());
  return inspect();
}

}  // namespace hone
