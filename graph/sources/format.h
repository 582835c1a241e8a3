// Tells sources apart by their content.
#pragma once

#include <string_view>

#include "workload/operators.h"

namespace hone {

enum class TextFormat { kWorkloads, kDeepBench, kDarknet, kAutoTvm };

/// Whether a file that starts so is text. If not, it is ONNX or nothing that we read.
bool is_text(std::string_view start);
/// Whether a file that starts so is a frozen graph, a SavedModel or a Keras model.
bool is_tensorflow(std::string_view start);

/// Throws kBadInput, with the way to convert it, for a binary format that we know and do not read.
void refuse_foreign_binary(std::string_view start);

/// Throws kBadInput for a line of either file of a MetaSchedule database.
void refuse_meta_schedule(std::string_view line);

/// `text` is from decode_text. Throws kBadInput for text that is none of the formats.
TextFormat text_format(std::string_view text, const Operators& operators);

}  // namespace hone
