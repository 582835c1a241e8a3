// From a user's file to its tasks. These functions throw kBadInput with the cause, and may be
// called from any thread.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "graph/limits.h"
#include "graph/options.h"
#include "graph/task.h"
#include "workload/operators.h"

namespace hone {

struct Graph;

/// The bytes to import or upload, at most kMaxSourceBytes: an ONNX model without its weights, which
/// are never read, or a text source.
std::string read_source(const std::filesystem::path& path);

/// The tasks of an ONNX model, a Darknet cfg, workload text, a DeepBench list or an AutoTVM log,
/// told apart by content. The bytes need not be trusted, and no file is ever opened. Workload
/// text is read by `operators`.
TaskList import_tasks(std::string_view source, const ImportOptions& options,
                      const Operators& operators);

/// Refuses a source as `import_tasks` would, and gives its first task's workload. Of ranges it
/// tries only a few sizes, which is much quicker.
std::optional<Workload> check_source(std::string_view source, const ImportOptions& options,
                                     const Operators& operators);

/// The graph of an ONNX model or a Darknet cfg, for expand_nodes, infer_shapes and then
/// fuse_layers.
Graph load_graph(std::string_view source);

}  // namespace hone
