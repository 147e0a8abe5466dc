#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/launches/graph_progress.h"
#include "engine/process/process.h"

namespace wavestep::engine {

/// An instantiated graph, and how far one of its launches has come.
struct GraphStatus {
  wire::Instance instance;
  std::shared_ptr<const Graph> graph;  ///< With the parameters of `launch`.
  std::optional<wire::Call> launch;    ///< Nothing unless one is under way.
  std::vector<NodeState> states;       ///< By the node's number. Empty if it was never launched.
};

/// The graphs with the wanted numbers that exist or still run. The launch is that of `focus` if
/// that wave is the graph's, and otherwise the oldest that has not finished.
std::vector<GraphStatus> graph_statuses(Process& process, const Thread& focus,
                                        const std::function<bool(uint64_t)>& is_wanted);

}  // namespace wavestep::engine
