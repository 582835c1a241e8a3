// The operator of a kernel that a user wrote. Its text holds its signature and no code, so any
// client, pack or lock can name it:
//
//   kernel name=scale sizes=n:8 arrays=x:input:f32:8,y:output:f32:8 flops=8 bytes=64 judge=3f...
#pragma once

#include <memory>

#include "workload/host_reference.h"
#include "workload/operators.h"
#include "workload/test_cases.h"

namespace hone::authored {

/// What only the kernel's definition has.
struct Judge {
  TestCases tests;
  HostReference reference;
  /// The serialised definition, and what keeps the reference's arrays alive.
  std::shared_ptr<const std::string> definition;
  std::shared_ptr<const void> owner;
};

struct KernelFields {
  std::string name;
  std::vector<std::pair<std::string, int64_t>> sizes;
  Signature arrays;
  int64_t flops = 1, bytes = 1;
  std::string judge_hash;
};

class KernelOperator final : public Operator {
 public:
  static OperatorType type();
  /// The number of the array at this index.
  static Buffer buffer_at(size_t index);

  /// Without a judge it can be looked up and launched, and not validated.
  explicit KernelOperator(KernelFields given, std::shared_ptr<const Judge> its_judge = {});

  std::string_view name() const override { return "kernel"; }
  void write(FieldWriter& writer) const override;
  std::string summary() const override;
  Signature signature() const override { return fields.arrays; }
  Precision arithmetic() const override;
  int64_t flops() const override { return fields.flops; }
  int64_t least_traffic_bytes() const override { return fields.bytes; }
  TestCases test_cases() const override { return required_judge().tests; }
  Reference reference() const override;
  const HostReference* host_reference() const override { return &required_judge().reference; }
  double distance(const Operator& other) const override;

  const KernelFields fields;
  const std::shared_ptr<const Judge> judge;

 private:
  const Judge& required_judge() const;
};

inline bool is_authored(const Workload& workload) {
  return workload.as<KernelOperator>() != nullptr;
}

}  // namespace hone::authored
