// Which of an executable's programs takes the shapes of a pass, and its sizes in that pass.
#pragma once

#include <span>
#include <vector>

#include "engine/executor/executable.h"

namespace hone::engine {

using Extents = std::vector<int64_t>;

/// A program, and a value for each of its variables.
struct Choice {
  const v1::Executable::Program* program = nullptr;
  Extents point;

  int64_t value_of(const v1::Executable::Size& size) const;
  Extents values_of(const google::protobuf::RepeatedPtrField<v1::Executable::Size>& sizes) const;
  Extents shape_of(const v1::Executable::Port& port) const;
};

/// The first that takes these shapes, one for each input, after so many tokens in the caches.
/// Throws kBadInput, with the input's name and the shapes that it may have.
Choice choose_program(const v1::Executable& description, std::span<const Extents> shapes,
                      int64_t cached_tokens);

/// The last program's greatest, with empty caches.
std::vector<Extents> greatest_shapes(const v1::Executable& description);

/// The most tokens that the caches may hold before a pass; 0 if there are no caches.
int64_t most_past_tokens(const v1::Executable& description);

}  // namespace hone::engine
