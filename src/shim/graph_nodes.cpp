#include "shim/graph_nodes.h"

#include "shim/containers.h"

namespace wavestep::shim {
namespace {

constinit Table origins;
/// HIP does not check a graph's handle before it lists the nodes, and a program may destroy a graph
/// twice. So only those that are known to have had a node are asked.
constinit Table graphs_with_nodes;
constinit std::atomic<bool> has_captured = false;

void set_origin(uint64_t node, const NodeOrigin& origin) {
  const LogLock lock;
  std::free(object_at<NodeOrigin>(origins.set(node, address_of(make(origin)))));
}

void mark_as_filled(uint64_t graph) {
  const LogLock lock;
  graphs_with_nodes.set(graph, 1);
}

}  // namespace

NodeOrigin origin_of(uint64_t node) {
  const LogLock lock;
  const auto* const origin = object_at<NodeOrigin>(origins.find(node));
  return origin != nullptr ? *origin : NodeOrigin();
}

void expect_captures() { has_captured = true; }

std::optional<Capture> capture_on(uint64_t stream) {
  constexpr uint64_t kLegacyStream = 1;  // Neither it nor the null stream can capture.
  return has_captured && stream > kLegacyStream ? query_capture(stream) : std::nullopt;
}

void note_node(uint64_t graph, uint64_t node, const wire::Call& call, const Operands& operands) {
  mark_as_filled(graph);
  set_origin(node, {call.number, call.site, call.kind != wire::CallKind::AddNode, operands});
  if (operands.graph != 0) note_clone(child_of(node), operands.graph);
}

void note_node_change(const Operands& operands) {
  NodeOrigin origin = origin_of(operands.node);
  origin.operands = operands;
  set_origin(operands.node, origin);
}

void note_clone(uint64_t clone, uint64_t original) {
  if (clone == 0) return;
  Array<uint64_t> copies, nodes;
  list_nodes(clone, copies);
  list_nodes(original, nodes);
  if (copies.size() != nodes.size()) return;
  mark_as_filled(clone);
  for (size_t i = 0; i < nodes.size(); ++i) {
    set_origin(copies[i], origin_of(nodes[i]));
    note_clone(child_of(copies[i]), child_of(nodes[i]));
  }
}

void forget_node(uint64_t node) {
  if (origin_of(node).call != 0) forget_graph(child_of(node));
  const LogLock lock;
  std::free(object_at<NodeOrigin>(origins.erase(node)));
}

void forget_graph(uint64_t graph) {
  if (const LogLock lock; graphs_with_nodes.erase(graph) == 0) return;
  Array<uint64_t> nodes;
  list_nodes(graph, nodes);
  for (const uint64_t node : nodes) forget_node(node);
}

}  // namespace wavestep::shim
