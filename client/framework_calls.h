// What the Python package needs of libhone for a framework's graphs. It is no public interface.
#pragma once

#include <hone/engine.h>

extern "C" {

/// As hone_engine_build. If it borrows weights, those whose values the model leaves out are lent
/// before the first pass, and may change between passes.
hone_status hone_python_build(const char* model, const hone_engine_options* options,
                              int32_t borrows_weights, hone_engine** engine);

/// Builds nothing. Gives lines of three fields between tabs: "blocker", a node that cannot run and
/// why; or if there is none, "layer", a node and its workload. For hone_text_free.
hone_status hone_python_review(const char* model, const hone_engine_options* options,
                               int32_t borrows_weights, char** lines);

/// The name of the weights in a block. Empty for one that is not lent, and NULL past the last.
const char* hone_python_lent_weights(const hone_engine* engine, size_t block);

/// An address for each of those, on the engine's device and aligned to 16 bytes.
hone_status hone_python_lend(const hone_engine* engine, void* const* weights, size_t count);
}
