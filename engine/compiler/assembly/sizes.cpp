#include "engine/compiler/assembly/sizes.h"

#include <algorithm>

#include "common/error.h"

namespace hone::engine {
namespace {

v1::Executable::Size size_message(const sizes::Size& size) {
  v1::Executable::Size message;
  if (size.table() == nullptr) message.set_base(*to_dim(size.base()));
  for (const sizes::Size::Term& term : size.terms()) {
    message.add_variables(static_cast<int>(term.variable));
    if (size.table() == nullptr) message.add_factors(*to_dim(term.factor));
  }
  if (size.table() == nullptr) return message;
  for (const Scalar value : *size.table()) message.add_table(*to_dim(value));
  return message;
}

void describe_port(const sizes::BucketSizes& bucket, const Port& port,
                   v1::Executable::Port& described) {
  const auto found = bucket.ports.find(port.tensor);
  if (found == bucket.ports.end() ||
      std::ranges::all_of(found->second, &sizes::Size::is_constant)) {
    return;
  }
  for (const sizes::Size& size : found->second) *described.add_sizes() = size_message(size);
}

/// Finds the input's axis that gives a variable.
void locate(const Plan& plan, const sizes::BucketSizes& bucket, size_t variable,
            v1::Executable::Variable& described) {
  const sizes::Size wanted = sizes::Size::of_variable(bucket.box, variable);
  for (int input = 0; input < std::ssize(plan.inputs); ++input) {
    const auto port = bucket.ports.find(plan.inputs[input].tensor);
    if (port == bucket.ports.end()) continue;
    const auto found = std::ranges::find(port->second, wanted);
    if (found == port->second.end()) continue;
    described.set_input(input);
    return described.set_axis(static_cast<int>(found - port->second.begin()));
  }
  bad_input("no input that the outputs need shows the extent {}", to_text(bucket.box[variable]));
}

}  // namespace

void describe_sizes(const Plan& plan, const sizes::BucketSizes& bucket,
                    v1::Executable::Program& program) {
  for (size_t variable = 0; variable < bucket.box.size(); ++variable) {
    v1::Executable::Variable& described = *program.add_variables();
    described.set_least(bucket.box[variable].least);
    described.set_most(bucket.box[variable].most);
    if (bucket.cache && bucket.cache->variable == variable) {
      described.set_input(-1);
    } else if (!bucket.box[variable].is_single()) {
      locate(plan, bucket, variable, described);
    }
  }
  for (int i = 0; i < program.inputs_size(); ++i) {
    describe_port(bucket, plan.inputs[i], *program.mutable_inputs(i));
  }
  for (int i = 0; i < program.outputs_size(); ++i) {
    describe_port(bucket, plan.outputs[i], *program.mutable_outputs(i));
  }
  for (const auto& [excess, node] : bucket.requirements) {
    v1::Executable::Requirement& described = *program.add_requirements();
    *described.mutable_excess() = size_message(excess);
    described.set_node(node);
  }
  if (plan.sizes >= 0) {
    for (const sizes::Size& size : bucket.sizes) *program.add_sizes() = size_message(size);
  }
  if (!bucket.cache) return;
  *program.mutable_cached_tokens() = size_message(bucket.cache->tokens);
  for (const sizes::Size& size : bucket.cache->others) {
    *program.add_cache_extents() = size_message(size);
  }
}

}  // namespace hone::engine
