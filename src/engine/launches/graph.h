#pragma once

#include <memory>
#include <vector>

#include "engine/launches/hip_log.h"

namespace wavestep::engine {

using NodeNumber = uint32_t;  ///< From 1.
using NodeNumbers = std::vector<NodeNumber>;

struct GraphNode : wire::Node {
  std::shared_ptr<const HipLog::Kernel> kernel;  ///< Null if it is not known.
  /// The program's edges, which stay within one graph or child graph.
  NodeNumbers dependencies, dependents;
  NodeNumbers roots;  ///< Of its child graph.
  /// The same for the whole graph as one. A child graph's roots wait for what its node depends on,
  /// and the node stands for the child's end.
  NodeNumbers before, after;

  bool launches_kernel() const { return kind == wire::NodeKind::Kernel && is_enabled; }
};

/// An instantiated graph, with the parameters that it had for some launch.
class Graph {
 public:
  /// Null if the shim no longer has it.
  static std::shared_ptr<const Graph> read(const HipLog& log, wire::GraphReference reference);

  uint64_t number() const { return header_.number; }
  uint64_t instantiated_at() const { return header_.instantiated_at; }
  NodeNumber size() const { return nodes_.size(); }
  const GraphNode& operator[](NodeNumber number) const { return nodes_[number - 1]; }

  /// All nodes, each behind those that are `before` it.
  const NodeNumbers& sorted() const { return sorted_; }
  /// The order in which this version of HIP hands the nodes to the GPU. Empty if it is not known.
  NodeNumbers submission_order() const;

 private:
  bool connect(const std::vector<wire::Edge>& edges);

  wire::Graph header_;
  std::vector<GraphNode> nodes_;
  NodeNumbers roots_;
  NodeNumbers sorted_;
};

}  // namespace wavestep::engine
