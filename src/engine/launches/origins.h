#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "engine/launches/graph_launch.h"
#include "target/gpu_objects.h"

namespace wavestep::engine {

/// Where a dispatch comes from.
struct Origin {
  std::optional<wire::Call> call;
  std::shared_ptr<const Graph> graph;
  NodeNumbers candidates;  ///< The nodes that it may be.
  /// Both are zero outside a graph, and nothing if they are not known.
  std::optional<uint64_t> launch;
  std::optional<uint64_t> node;
};

/// Ties dispatches to calls and graph nodes, and remembers the latest answers.
class Origins {
 public:
  Origins(const Program& program, HipLog::Reader read) : log_(program, std::move(read)) {}
  Origins(const Origins&) = delete;
  Origins& operator=(const Origins&) = delete;

  const HipLog& log() const { return log_; }

  Origin of_packet(uint64_t ring, uint64_t index);
  /// Both results last until the next call of any.
  const Origin& of(const target::Dispatch& dispatch);
  /// Null if the call is no graph launch, or its graph is gone.
  const GraphLaunch* launch_by(const wire::Call& call);

 private:
  std::shared_ptr<const Graph> graph_for(const wire::Call& call) const;

  HipLog log_;
  std::map<target::DispatchId, Origin> origins_;
  std::map<std::pair<uint64_t, uint64_t>, GraphLaunch> launches_;  ///< By call and graph's serial.
};

/// "Graph 1, launch 2, node 3 (captured at file.hip:20)". Nothing outside a graph.
std::optional<std::string> describe_graph_node(const HipLog& log, const Origin& origin);

/// "captured at file.hip:20" or "added at file.hip:20". Empty if it is not known.
std::string describe_making(const HipLog& log, const GraphNode& node);

}  // namespace wavestep::engine
