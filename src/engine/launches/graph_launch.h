#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/launches/graph.h"

namespace wavestep::engine {

/// One launch of a graph, and which node each of its kernels' packets is.
///
/// Nothing in a packet says so. But HIP writes a node's packet only after those of all that it
/// depends on, so a packet is one of the nodes that are ready and have its kernel, shape and
/// arguments. If that leaves several, the order in which this version of HIP walks a graph decides,
/// provided that it has foretold every packet so far. Otherwise they all remain candidates.
class GraphLaunch {
 public:
  struct Step : wire::Step {
    /// For a copy or fill that one of the runtime's kernels does, its name.
    std::string runtime_kernel;
    NodeNumbers candidates;  ///< For one of the program's kernels.
  };

  GraphLaunch(const HipLog& log, const wire::Call& call, std::shared_ptr<const Graph> graph);

  /// Takes in the packets that were written since the last time.
  void catch_up(const wire::Call& call);

  const wire::Call& call() const { return call_; }
  const std::shared_ptr<const Graph>& graph() const { return graph_; }
  const std::vector<Step>& steps() const { return steps_; }
  /// Some packet fitted no node, or is gone from the log. Those after it have no candidates.
  bool has_lost_track() const { return has_lost_track_; }

  /// HIP is known to have handed over all of the node's work.
  bool is_submitted(NodeNumber node) const { return call_.has_returned || is_submitted_[node]; }
  NodeNumbers candidates_for(uint64_t queue, uint64_t packet) const;

 private:
  bool copy_from_queue(wire::Step::Packet& packet) const;
  uint64_t hash_in_queue(const wire::Step::Packet& packet, const GraphNode& node) const;
  NodeNumbers match(const wire::Step::Packet& packet, std::string_view kernel);
  void follow_order(NodeNumbers& candidates);
  void release(NodeNumber submitted);

  const HipLog& log_;
  wire::Call call_;
  std::shared_ptr<const Graph> graph_;
  std::vector<Step> steps_;
  std::map<std::pair<uint64_t, uint64_t>, size_t> by_packet_;  ///< By queue and index.

  std::set<NodeNumber> ready_;  ///< Kernels whose packet may be the next.
  std::vector<size_t> met_;     ///< For each node, how many before it may have been submitted.
  std::vector<bool> is_released_;
  std::vector<bool> is_submitted_;
  NodeNumbers foretold_;  ///< The nodes still to come, last first. Empty if that is not known.
  bool has_lost_track_ = false;
};

}  // namespace wavestep::engine
