#include "shim/graph_snapshot.h"

#include <algorithm>
#include <array>

#include "shim/graph_nodes.h"
#include "shim/graph_queries.h"

namespace wavestep::shim {

wire::NodeParameters parameters_in(const Operands& operands) {
  return {.subject = operands.subject,
          .source = operands.source,
          .size = operands.size,
          .has_variable = operands.has_variable};
}

GraphSnapshot::GraphSnapshot(uint64_t graph) {
  add_graph(graph, 0);
  for (uint32_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i].kind != wire::NodeKind::Child) continue;
    if (const uint64_t child = child_of(handles[i])) add_graph(child, i + 1);
  }
}

void GraphSnapshot::add_graph(uint64_t graph, uint32_t parent) {
  Array<uint64_t> listed;
  list_nodes(graph, listed);
  // Each node's call and its place in the list. The subtraction puts unknown calls last.
  Array<std::array<uint64_t, 2>> order;
  for (size_t i = 0; i < listed.size(); ++i) order.add({origin_of(listed[i]).call - 1, i});
  std::ranges::sort(order);

  Table numbers;
  for (const auto& [call, place] : order) {
    const uint64_t handle = listed[place];
    const NodeOrigin origin = origin_of(handle);
    wire::Node node{.kind = kind_of(handle),
                    .parent = parent,
                    .made_at = origin.site,
                    .is_captured = origin.is_captured};
    if (!query_parameters(handle, node.kind, node.parameters)) {
      node.parameters = parameters_in(origin.operands);
    }
    is_in_order &= origin.call != 0;
    nodes.add(node);
    handles.add(handle);
    numbers.set(handle, nodes.size());
  }

  Array<uint64_t> from, to;
  list_edges(graph, from, to);
  for (size_t i = 0; i < from.size(); ++i) {
    edges.add(
        {static_cast<uint32_t>(numbers.find(from[i])), static_cast<uint32_t>(numbers.find(to[i]))});
  }
  numbers.clear();
}

}  // namespace wavestep::shim
