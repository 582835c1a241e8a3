// A template that is made from data: a kernel that a user wrote. docs/kernels.md is the manual.
#pragma once

#include <memory>

#include "catalogue/catalogue.h"

namespace hone::authored {

/// What its recipes name as their arithmetic.
inline constexpr std::string_view kArithmetic = "authored";
/// A CPU recipe's entry point is the author's own with this behind it.
inline constexpr std::string_view kByAddresses = "_by_addresses";

class AuthoredKernel : public Template {
 public:
  bool predicts_time() const final { return false; }

  /// The serialised v1::KernelDefinition, and its content_hash.
  virtual const std::string& definition() const = 0;
  virtual const std::string& definition_hash() const = 0;
  virtual DeviceKind device_kind() const = 0;
  /// What it is a kernel for, as subject_of names it.
  virtual const std::string& subject() const = 0;
  /// Whether that is a built-in operator.
  virtual bool implements() const = 0;
  /// Its own operator at its sizes, or those that its file lists.
  virtual std::vector<Workload> workloads() const = 0;
  /// The same workload, with its reference if it is of this kernel's own operator.
  virtual Workload with_reference(const Workload& workload) const = 0;
  /// For a workload that it applies to. Throws kBadInput, with the line, for rules that nothing
  /// satisfies and for expressions that fail.
  virtual void check_rules(const Workload& workload) const = 0;
};

using SharedKernel = std::shared_ptr<const AuthoredKernel>;

/// Takes a definition from anywhere. Throws kBadInput with the cause.
SharedKernel load_kernel(std::string definition, const Operators& operators);

/// The name of a built-in operator, or the hash of an authored one's arguments and reference.
std::string subject_of(const Workload& workload);

/// Throws kBadInput for a kernel whose name is taken.
Catalogue with_kernels(Catalogue catalogue, std::span<const SharedKernel> kernels);
std::vector<SharedKernel> kernels_in(const Catalogue& catalogue);
Workload with_reference(Workload workload, std::span<const SharedKernel> kernels);

}  // namespace hone::authored
