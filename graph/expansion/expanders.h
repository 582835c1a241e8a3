// Each throws ShapeConflict for a node that it cannot spell out.
#pragma once

#include "graph/expansion/expansion.h"

namespace hone {

void expand_einsum(Expansion& e);
void expand_recurrent(Expansion& e);
void expand_if(Expansion& e);
void expand_scan(Expansion& e);
void expand_loss(Expansion& e);

/// Attention, rotary embedding, and what ONNX Runtime's optimiser fuses round them.
bool is_transformer_operator(const Node& node);
void expand_transformer_operator(Expansion& e);

bool is_quantised_operator(const Node& node);
void expand_quantised(Expansion& e);

/// A MatMulInteger whose input comes from DynamicQuantizeLinear.
bool is_dynamic_product(const Graph& graph, const Node& node);
void expand_dynamic_product(Expansion& e);

/// Gives up a subgraph whose nodes have been adopted or copied.
void dissolve(Expansion& e, BodyId id);

}  // namespace hone
