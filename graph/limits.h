// The limits on a source. docs/models.md states them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hone {

/// Of a model without its weights, or of a text source.
inline constexpr size_t kMaxSourceBytes = size_t{64} << 20;
/// Of a model that comes through a pipe, and of a log that `tunectl log` reads: both are held
/// whole.
inline constexpr size_t kMaxHeldBytes = size_t{1} << 30;
/// Names, attributes and other records in a model, each of which costs memory once parsed.
inline constexpr size_t kMaxModelRecords = 4'000'000;
/// With functions inlined. Also the workloads of a list, and the sections of a Darknet cfg.
inline constexpr size_t kMaxNodes = 250'000;
/// Of subgraphs and function calls.
inline constexpr int kMaxNesting = 24;
inline constexpr size_t kMaxRank = 32;
inline constexpr size_t kMaxNameBytes = 1024;
inline constexpr size_t kMaxLineBytes = size_t{1} << 20;
inline constexpr size_t kMaxBatches = 64;
/// Static graphs that a model's ranges of sizes are cut into, and their nodes together.
inline constexpr size_t kMaxBuckets = 1536, kMaxNodesInBuckets = 2'000'000;
/// Of `--input` and of `--precision-for` options.
inline constexpr size_t kMaxOptionEntries = 1024;
/// A larger constant keeps its shape, and its values count as unknown.
inline constexpr int64_t kMaxFoldedElements = 16'384;

}  // namespace hone
