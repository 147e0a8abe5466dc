#pragma once

#include <span>
#include <string>

#include "engine/launches/graph_status.h"
#include "ui/cli/shell.h"

namespace wavestep::cli {

/// What `info graphs` says of a node. None of it is escaped yet.
struct NodeText {
  std::string kind;
  std::string state;
  std::string operation;
  std::string origin;
};

/// Where the graph was made, and which launch its states are of.
std::vector<std::string> graph_heading(Shell& shell, const engine::GraphStatus& status);
NodeText describe_node(Shell& shell, const engine::GraphStatus& status, engine::NodeNumber number);

/// A heading and a table of nodes. The node that the focused wave is of has a star.
void show_graph(Shell& shell, const engine::GraphStatus& status, const engine::Origin& focused);

/// One Graphviz file, with a cluster for each graph.
std::string graphs_as_dot(Shell& shell, std::span<const engine::GraphStatus> statuses);

}  // namespace wavestep::cli
