// Runs one kernel on one problem, and says what is wrong with what it did.
#pragma once

#include <optional>
#include <string>

#include "worker/harness/problem.h"
#include "worker/role.h"

namespace hone {

/// What is wrong, or nothing.
using Flaw = std::optional<std::string>;

class Checker {
 public:
  /// Allocates the recipe's own buffers and packs. The launcher must outlive the checker, and the
  /// problem must have the inputs of `test`.
  Checker(Rig& rig, std::shared_ptr<DeviceProblem> problem, const Launcher& launcher,
          const Finalist& entry, const TestCase& test);

  DeviceProblem& problem() const { return *problem_; }
  Call call() const;

  /// Poisons the outputs, and the workspace unless the kernel keeps zeros there.
  void poison();
  /// Judges what the calls since `poison` have left.
  Flaw inspect();

  /// The same after several calls; or, where each call builds on the last, after one more afresh.
  Flaw inspect_repeated();
  Flaw check_call();
  /// Directly behind a kernel that writes the activations late.
  Flaw check_behind_late_writer();
  /// With the input in the place of the output that it may alias.
  Flaw check_in_place(const Parameter& input);

  /// Of the last inspection, in norm.
  double error() const { return error_; }
  bool same_bits_so_far() const { return same_bits_; }

 private:
  struct Output {
    const Parameter& parameter;
    Bounds bounds;
    std::optional<portable::Word> digest;
  };

  portable::Comparison comparison(const Output& output) const;
  Flaw find_flaw(Output& output);

  Rig& rig_;
  std::shared_ptr<DeviceProblem> problem_;
  const Launcher& launcher_;
  std::vector<Output> outputs_;
  bool zeroed_workspace_;
  GuardedBuffer packed_, workspace_;
  Bindings bindings_;
  unsigned char poison_ = 0;
  double error_ = 0;
  bool same_bits_ = true;
};

}  // namespace hone
