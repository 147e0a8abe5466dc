#include "engine/launches/graph.h"

#include <algorithm>
#include <map>

namespace wavestep::engine {
namespace {

// The ways in which HIP has walked a graph. Each takes the roots and the edges in the order in
// which they were added.
using Walk = NodeNumbers (*)(const Graph& graph, const NodeNumbers& roots);

/// Breadth first, taking a node when the last of its dependencies is taken.
NodeNumbers walk_broadly(const Graph& graph, const NodeNumbers& roots) {
  NodeNumbers order = roots;
  std::map<NodeNumber, size_t> met;
  for (size_t i = 0; i < order.size(); ++i) {
    for (const NodeNumber next : graph[order[i]].dependents) {
      if (++met[next] == graph[next].dependencies.size()) order.push_back(next);
    }
  }
  return order;
}

/// Breadth first, taking a node when the first of its deepest dependencies is taken.
NodeNumbers walk_by_levels(const Graph& graph, const NodeNumbers& roots) {
  std::map<NodeNumber, size_t> level;
  for (const NodeNumber node : walk_broadly(graph, roots)) {
    for (const NodeNumber next : graph[node].dependents) {
      level[next] = std::max(level[next], level[node] + 1);
    }
  }
  NodeNumbers order = roots;
  std::map<NodeNumber, size_t> met;
  for (size_t i = 0; i < order.size(); ++i) {
    for (const NodeNumber next : graph[order[i]].dependents) {
      if (level[next] == level[order[i]] + 1 && ++met[next] == 1) order.push_back(next);
    }
  }
  return order;
}

/// Depth first, going on into each node that has all its dependencies.
NodeNumbers walk_deeply(const Graph& graph, const NodeNumbers& roots) {
  NodeNumbers order, stack(roots.rbegin(), roots.rend());
  std::map<NodeNumber, bool> is_taken;
  const auto taken = [&](NodeNumber node) { return is_taken[node]; };
  while (!stack.empty()) {
    const NodeNumber node = stack.back();
    stack.pop_back();
    if (taken(node) || !std::ranges::all_of(graph[node].dependencies, taken)) continue;
    is_taken[node] = true;
    order.push_back(node);
    stack.insert(stack.end(), graph[node].dependents.rbegin(), graph[node].dependents.rend());
  }
  return order;
}

/// Null for a version whose source has not been compared with these.
Walk walk_of(int runtime_version) {
  switch (runtime_version / 100'000) {
    case 502: return walk_by_levels;
    case 507:
    case 600:
    case 601:
    case 602: return walk_broadly;
    case 603: return walk_deeply;
    default: return nullptr;
  }
}

}  // namespace

std::shared_ptr<const Graph> Graph::read(const HipLog& log, wire::GraphReference reference) {
  const std::optional<wire::Graph> header = log.read<wire::Graph>(reference.address);
  if (!header || header->serial != reference.serial) return nullptr;
  const uint64_t body = reference.address + sizeof(wire::Graph);
  const auto nodes = log.read_array<wire::Node>(body, header->node_count);
  const auto edges =
      log.read_array<wire::Edge>(body + nodes.size() * sizeof(wire::Node), header->edge_count);
  if (nodes.size() != header->node_count || edges.size() != header->edge_count ||
      log.read<uint64_t>(reference.address) != reference.serial) {
    return nullptr;
  }

  auto graph = std::make_shared<Graph>();
  graph->header_ = *header;
  std::map<uint64_t, std::shared_ptr<const HipLog::Kernel>> kernels{{0, nullptr}};
  for (const wire::Node& node : nodes) {
    const auto [known, is_new] = kernels.try_emplace(node.parameters.kernel);
    if (const auto kernel = is_new ? log.kernel(known->first) : std::nullopt) {
      known->second = std::make_shared<HipLog::Kernel>(*kernel);
    }
    graph->nodes_.push_back({node, known->second});
  }
  return graph->connect(edges) ? graph : nullptr;
}

bool Graph::connect(const std::vector<wire::Edge>& edges) {
  const auto link = [&](NodeNumber from, NodeNumber to) {
    nodes_[from - 1].after.push_back(to);
    nodes_[to - 1].before.push_back(from);
  };
  for (const auto [from, to] : edges) {
    if (from - 1 >= size() || to - 1 >= size()) return false;
    nodes_[from - 1].dependents.push_back(to);
    nodes_[to - 1].dependencies.push_back(from);
    link(from, to);
  }
  for (NodeNumber number = 1; number <= size(); ++number) {
    const GraphNode& node = (*this)[number];
    if (node.parent >= number) return false;
    if (!node.dependencies.empty()) continue;
    (node.parent == 0 ? roots_ : nodes_[node.parent - 1].roots).push_back(number);
    if (node.parent == 0) continue;
    for (const NodeNumber earlier : (*this)[node.parent].before) link(earlier, number);
  }
  for (NodeNumber number = 1; number <= size(); ++number) {
    const GraphNode& node = (*this)[number];
    if (node.parent != 0 && node.dependents.empty()) link(number, node.parent);
  }

  std::vector<size_t> met(size() + 1);
  for (NodeNumber number = 1; number <= size(); ++number) {
    if ((*this)[number].before.empty()) sorted_.push_back(number);
  }
  for (size_t i = 0; i < sorted_.size(); ++i) {
    for (const NodeNumber next : (*this)[sorted_[i]].after) {
      if (++met[next] == (*this)[next].before.size()) sorted_.push_back(next);
    }
  }
  return sorted_.size() == size();
}

NodeNumbers Graph::submission_order() const {
  const Walk walk = walk_of(header_.runtime_version);
  if (walk == nullptr) return {};
  // A child graph is walked as a whole in its node's turn.
  NodeNumbers order, stack;
  const auto push = [&](const NodeNumbers& roots) {
    const NodeNumbers walked = walk(*this, roots);
    stack.insert(stack.end(), walked.rbegin(), walked.rend());
  };
  for (push(roots_); !stack.empty(); push((*this)[order.back()].roots)) {
    order.push_back(stack.back());
    stack.pop_back();
  }
  return order;
}

}  // namespace wavestep::engine
