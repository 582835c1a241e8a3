// The arrays that --data gives, and the files that -o takes.
#pragma once

#include <map>

#include "engine/compiler/ir/array.h"
#include "tunectl/run/flags.h"

namespace hone {

using NamedArrays = std::map<std::string, engine::Array>;

NamedArrays read_data_flags(const std::vector<std::string>& flags);
/// Throws kBadInput for an array that has none of these names.
void check_data_names(const std::vector<std::string>& names, const NamedArrays& data);

struct InputForm {
  std::string name;
  DataType type = DataType::kFloat;
  Integers shape;
};

/// Takes each input's data out of `data`, unless there is none at all. With `any_extents` it is for
/// the engine to say which it takes.
std::vector<engine::Array> take_inputs(const std::vector<InputForm>& forms, bool any_extents,
                                       NamedArrays& data);

/// One for each output, or none if there is no -o; checked before any work. A name never leaves the
/// folder, and never takes another output's file.
std::vector<std::string> output_files(const std::vector<std::string>& names, const RunFlags& flags);

}  // namespace hone
