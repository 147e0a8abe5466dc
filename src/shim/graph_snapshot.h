#pragma once

#include "shim/containers.h"
#include "shim/logged_call.h"

namespace wavestep::shim {

/// A graph with its child graphs, as HIP has it now, in the log's numbering.
struct GraphSnapshot {
  explicit GraphSnapshot(uint64_t graph);

  Array<wire::Node> nodes;
  Array<uint64_t> handles;  ///< One for each node.
  Array<wire::Edge> edges;
  bool is_in_order = true;  ///< It is known in which order all the nodes were made.

 private:
  void add_graph(uint64_t graph, uint32_t parent);
};

/// Of a node that copies, allocates or frees.
wire::NodeParameters parameters_in(const Operands& operands);

}  // namespace wavestep::shim
