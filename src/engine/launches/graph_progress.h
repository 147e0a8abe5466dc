#pragma once

#include <functional>
#include <set>
#include <vector>

#include "engine/launches/origins.h"

namespace wavestep::engine {

enum class NodeState { Unknown, Waiting, Running, Done };

/// What the debugger sees going on, which the log cannot tell.
struct Activity {
  std::vector<target::Dispatch> dispatches;
  /// The entries of the functions that are on host threads' stacks. Asked only if it matters.
  std::function<std::set<uint64_t>()> host_functions;
};

/// Whether all that the launch gave the GPU is done.
bool is_finished(const HipLog& log, const wire::Call& launch, const Activity& activity);

/// Indexed by the node's number.
std::vector<NodeState> node_states(const HipLog& log, const GraphLaunch& launch,
                                   const Activity& activity);

}  // namespace wavestep::engine
