// A workload's inputs and the right answer to them, on the device.
#pragma once

#include <list>
#include <memory>

#include "worker/harness/guarded.h"
#include "worker/harness/host_answers.h"
#include "workload/test_cases.h"

namespace hone {

struct ProblemKey {
  Workload workload;
  TestInputs inputs;
  Placement placement;
  bool operator==(const ProblemKey&) const = default;
};

class DeviceProblem {
 public:
  /// Throws ReferenceFailure if the workload has a host reference, and that fails.
  DeviceProblem(Rig& rig, ProblemKey key, HostAnswers& answers);

  const ProblemKey& key() const { return key_; }
  const Signature& signature() const { return signature_; }
  const GuardedBuffer& buffer(Buffer which) const { return buffers_.at(which); }
  /// All but the packed buffer and the workspace.
  Bindings bindings() const;
  uint64_t reference_address(Buffer output) const {
    return references_.at(output).binding().address;
  }
  /// What makes the values of one of the inputs that has a range.
  portable::Fill fill_of(const Parameter& input) const;

  /// Poisons a parameter's bands, and gives it the values that it has before a call.
  void refill(const Parameter& parameter, unsigned char poison = portable::kPoison) const;
  /// Of an output of a host reference.
  double usual_size(Buffer output) const { return usual_sizes_.at(output); }
  /// The inputs with their bands, which no kernel may change.
  const portable::Ranges& input_ranges() const { return input_ranges_; }
  /// The digests must start with those of `input_ranges`.
  bool has_intact_inputs(const portable::Findings& findings) const;
  /// A problem is in doubt from a launch until its result is found flawless.
  void set_in_doubt(bool in_doubt) { in_doubt_ = in_doubt; }
  /// Undoes whatever a faulty kernel did, so that the next is not blamed.
  void restore_if_damaged();

 private:
  void generate();
  /// Of the inputs, and then the references.
  portable::Findings take_digests() const;

  Rig& rig_;
  ProblemKey key_;
  HostAnswers& answers_;
  Signature signature_;
  std::map<Buffer, GuardedBuffer> buffers_;
  std::map<Buffer, GuardedBuffer> references_;  ///< For each output.
  std::map<Buffer, double> usual_sizes_;
  portable::Ranges input_ranges_{};
  bool in_doubt_ = false;
  portable::Findings when_intact_{};
};

/// Keeps the problems used last, up to a cap on their memory, and those in use.
class ProblemCache {
 public:
  /// `binaries` keeps those of host references.
  ProblemCache(Rig& rig, int64_t cap_bytes, BinaryCache binaries = {{}, 0})
      : rig_(rig), cap_bytes_(cap_bytes), answers_(std::move(binaries)) {}

  /// An intact problem.
  std::shared_ptr<DeviceProblem> get(const ProblemKey& key);
  void clear() { recent_.clear(); }

 private:
  Rig& rig_;
  int64_t cap_bytes_;
  HostAnswers answers_;
  std::list<std::shared_ptr<DeviceProblem>> recent_;
};

}  // namespace hone
