#include "worker/harness/problem.h"

#include <algorithm>

#include "common/error.h"
#include "workload/host_reference.h"

namespace hone {
namespace {

int64_t reference_bytes(const Parameter& parameter) {
  return parameter.is_output() ? parameter.elements() * std::max(element_bytes(parameter.type), 4)
                               : 0;
}

int64_t problem_bytes(const Signature& signature, const Placement& placement) {
  // A fenced buffer takes whole pages, which are 2 MiB on a GPU.
  const int64_t overhead = placement.fenced ? int64_t{2} << 20 : int64_t{128} << 10;
  int64_t total = 0;
  for (const Parameter& each : signature.parameters) {
    total += each.bytes() + overhead + reference_bytes(each);
  }
  return total;
}

}  // namespace

DeviceProblem::DeviceProblem(Rig& rig, ProblemKey key, HostAnswers& answers)
    : rig_(rig), key_(std::move(key)), answers_(answers), signature_(key_.workload.signature()) {
  for (const Parameter& each : signature_.parameters) {
    buffers_[each.buffer] = GuardedBuffer(rig, each.bytes(), key_.placement);
    if (each.is_output()) {
      references_[each.buffer] = GuardedBuffer(rig, reference_bytes(each), {});
    } else {
      input_ranges_.items[input_ranges_.count++] = buffer(each.buffer).whole();
    }
  }
  generate();
}

Bindings DeviceProblem::bindings() const {
  Bindings result;
  for (const auto& [which, each] : buffers_) result[which] = each.binding();
  return result;
}

portable::Fill DeviceProblem::fill_of(const Parameter& input) const {
  const ValueRange range = key_.inputs.ranges.at(input.buffer);
  const auto salt = static_cast<portable::Word>(key_.workload.flops());
  return {describe_tensor(input, buffer(input.buffer).binding().address), range.draw, range.low,
          range.high, portable::scramble(salt * kMaxBuffers + static_cast<size_t>(input.buffer))};
}

void DeviceProblem::refill(const Parameter& parameter, unsigned char poison) const {
  const GuardedBuffer& memory = buffer(parameter.buffer);
  memory.reset(rig_, poison);
  if (key_.inputs.ranges.contains(parameter.buffer)) rig_.fill(fill_of(parameter));
  const HostReference* host = key_.workload.op().host_reference();
  if (host == nullptr || !host->values.contains(parameter.buffer)) return;
  const std::string_view values = host->values.at(parameter.buffer);
  rig_.write(memory.binding().address, values.data(), values.size());
}

void DeviceProblem::generate() {
  portable::Buffers addresses{};
  for (const Parameter& each : signature_.parameters) {
    refill(each);
    if (each.is_output()) references_.at(each.buffer).reset(rig_);

    addresses.at[static_cast<size_t>(each.buffer)] =
        each.is_output() ? reference_address(each.buffer) : buffer(each.buffer).binding().address;
  }
  for (const Patch& patch : key_.inputs.patches) {
    rig_.write(buffer(patch.buffer).binding().address + patch.offset_bytes, patch.bytes.data(),
               patch.bytes.size());
  }
  if (key_.workload.op().host_reference() == nullptr) {
    rig_.compute_reference(key_.workload.op().reference(), addresses);
  } else {
    for (const auto& [output, answer] : answers_.of(key_.workload, rig_, bindings())) {
      rig_.write(reference_address(output), answer.elements.data(), answer.elements.size());
      usual_sizes_[output] = answer.usual_size;
    }
  }
  when_intact_ = take_digests();
}

portable::Findings DeviceProblem::take_digests() const {
  portable::Ranges ranges = input_ranges_;
  for (const auto& [output, reference] : references_)
    ranges.items[ranges.count++] = reference.whole();
  return rig_.inspect(nullptr, ranges);
}

bool DeviceProblem::has_intact_inputs(const portable::Findings& findings) const {
  return std::equal(findings.digests, findings.digests + input_ranges_.count, when_intact_.digests);
}

void DeviceProblem::restore_if_damaged() {
  if (in_doubt_ && !std::ranges::equal(take_digests().digests, when_intact_.digests)) generate();
  in_doubt_ = false;
}

std::shared_ptr<DeviceProblem> ProblemCache::get(const ProblemKey& key) {
  const auto found = std::ranges::find(recent_, key, &DeviceProblem::key);
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
    recent_.front()->restore_if_damaged();
    return recent_.front();
  }
  int64_t bytes = problem_bytes(key.workload.signature(), key.placement);
  if (bytes > rig_.memory_bytes()) {
    fail(ErrorKind::kUnavailable, "checking the workload takes {} MiB, and the device has {}",
         bytes >> 20, rig_.memory_bytes() >> 20);
  }
  constexpr int kMostKept = 512;  // A job may try 128 ranges at once, at three sizes each.
  int count = 1;
  recent_.remove_if([&](const std::shared_ptr<DeviceProblem>& problem) {
    bytes += problem_bytes(problem->signature(), problem->key().placement);
    return (bytes > cap_bytes_ || ++count > kMostKept) && problem.use_count() == 1;
  });
  return recent_.emplace_front(std::make_shared<DeviceProblem>(rig_, key, answers_));
}

}  // namespace hone
