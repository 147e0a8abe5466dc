#pragma once

#include "shim/graph_queries.h"
#include "shim/logged_call.h"

// What HIP cannot be asked about the nodes of graphs that are being built: where each was made,
// and what a copy copies.

namespace wavestep::shim {

struct NodeOrigin {
  uint64_t call = 0;  ///< Zero if the node was made by a call that is not logged.
  uint64_t site = 0;
  bool is_captured = false;
  Operands operands;
};

NodeOrigin origin_of(uint64_t node);

/// Until this, no stream is asked whether it is capturing.
void expect_captures();
std::optional<Capture> capture_on(uint64_t stream);

void note_node(uint64_t graph, uint64_t node, const wire::Call& call, const Operands& operands);
void note_node_change(const Operands& operands);
void note_clone(uint64_t clone, uint64_t original);
/// Call while it still exists.
void forget_node(uint64_t node);
void forget_graph(uint64_t graph);

}  // namespace wavestep::shim
