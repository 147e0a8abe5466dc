// Only kernels leave packets that are theirs for certain. The state of other nodes is reasoned out
// from the work that may be theirs and from their neighbours.

#include "engine/launches/graph_progress.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

namespace wavestep::engine {
namespace {

using enum NodeState;
using wire::NodeKind;

class StepStates {
 public:
  StepStates(const HipLog& log, const Activity& activity) : log_(log) {
    for (const wire::Queue& queue : log.queues()) {
      if (queue.address == 0) continue;
      read_indices_[queue.id] = log.read_index(queue);
      for (const target::Dispatch& dispatch : activity.dispatches) {
        if (dispatch.ring_address == queue.ring) running_.emplace(queue.id, dispatch.packet_index);
      }
    }
  }

  /// A transfer that has not finished is `Unknown`, for nothing shows whether it has begun.
  NodeState operator()(const wire::Step& step) const {
    if (step.is_transfer) return log_.is_finished(step.transfer) ? Done : Unknown;
    if (running_.contains({step.packet.queue, step.packet.index})) return Running;
    const auto queue = read_indices_.find(step.packet.queue);
    return queue == read_indices_.end() || step.packet.index < queue->second ? Done : Waiting;
  }

 private:
  const HipLog& log_;
  std::map<uint64_t, uint64_t> read_indices_;
  std::set<std::pair<uint64_t, uint64_t>> running_;
};

class Progress {
 public:
  Progress(const HipLog& log, const GraphLaunch& launch, const Activity& activity)
      : launch_(launch),
        graph_(*launch.graph()),
        allocations_(log.allocations()),
        nodes_(graph_.size() + 1) {
    const StepStates state_of(log, activity);
    // Read again, for the shim marks a transfer when its signal is reused.
    const auto steps = log.steps_of(launch.call()).value_or(std::vector<wire::Step>());
    for (size_t i = 0; i < launch.steps().size(); ++i) {
      step_states_.push_back(i < steps.size() ? state_of(steps[i]) : Unknown);
      has_begun_ |= step_states_.back() == Done || step_states_.back() == Running;
    }
    for (size_t i = 0; i < launch.steps().size(); ++i) give_step(i, launch.steps()[i].candidates);
    find_windows();
    for (size_t i = 0; i < launch.steps().size(); ++i) give_step(i, movers_for(i));
    find_passed_nodes();
    find_busy_host_nodes(activity);
    find_passed_nodes();
  }

  std::vector<NodeState> states() const {
    std::vector<NodeState> states(nodes_.size());
    for (const NodeNumber number : graph_.sorted()) states[number] = state_of(number, states);
    return states;
  }

 private:
  struct Facts {
    std::vector<size_t> steps;  ///< That may be its own.
    bool shares_steps = false;
    size_t first_step = 0, end_step = 0;  ///< Its own lie between these, going by the kernels.
    bool has_begun = false;
    bool has_begun_inside = false;
    bool is_passed = false;  ///< Something has begun that waits for it.
  };

  void give_step(size_t step, const NodeNumbers& candidates) {
    for (const NodeNumber number : candidates) {
      Facts& facts = nodes_[number];
      facts.steps.push_back(step);
      facts.shares_steps |= candidates.size() > 1;
      facts.has_begun |=
          candidates.size() == 1 && (step_states_[step] == Done || step_states_[step] == Running);
    }
  }

  void find_windows() {
    for (const NodeNumber number : graph_.sorted()) {
      for (const NodeNumber earlier : graph_[number].before) {
        const Facts& other = nodes_[earlier];
        const size_t unseen = graph_[earlier].launches_kernel() && !launch_.has_lost_track()
                                  ? step_states_.size()
                                  : other.first_step;
        nodes_[number].first_step =
            std::max(nodes_[number].first_step, other.steps.empty() ? unseen : other.steps.front());
      }
    }
    for (const NodeNumber number : graph_.sorted() | std::views::reverse) {
      nodes_[number].end_step = step_states_.size();
      for (const NodeNumber later : graph_[number].after) {
        const Facts& other = nodes_[later];
        nodes_[number].end_step = std::min(
            nodes_[number].end_step, other.steps.empty() ? other.end_step : other.steps.back());
      }
    }
  }

  /// The runtime's kernels are given the start of an allocation, and an offset apart.
  uint64_t base_of(uint64_t address) const {
    const auto found = std::ranges::find_if(allocations_, [&](const wire::Allocation& allocation) {
      return allocation.freed_at == 0 && address - allocation.address < allocation.size;
    });
    return found != allocations_.end() ? found->address : address;
  }

  /// How many of the node's two ends the step works on.
  int likeness(const GraphLaunch::Step& step, const GraphNode& node) const {
    const wire::NodeParameters& own = node.parameters;
    if (step.is_transfer) {
      return static_cast<int>(step.transfer.to - own.subject < own.size) +
             static_cast<int>(step.transfer.from - own.source < own.size);
    }
    const auto is_argument = [&](uint64_t address) {
      return address != 0 && std::ranges::any_of(step.packet.first_arguments, [&](uint64_t word) {
               return base_of(word) == base_of(address);
             });
    };
    return static_cast<int>(is_argument(own.subject)) +
           static_cast<int>(node.kind == NodeKind::Copy && is_argument(own.source));
  }

  /// The copies or fills that a step may belong to.
  NodeNumbers movers_for(size_t index) const {
    const GraphLaunch::Step& step = launch_.steps()[index];
    if (!step.is_transfer && step.runtime_kernel.empty()) return {};
    const bool fills = step.runtime_kernel.find("fill") != std::string::npos;
    if (!fills && !step.is_transfer && step.runtime_kernel.find("copy") == std::string::npos)
      return {};

    // A device variable's address is not on record, so that end may match anything.
    std::vector<std::pair<NodeNumber, int>> possible;
    int best = 0;
    for (const NodeNumber number : graph_.sorted()) {
      const GraphNode& node = graph_[number];
      if (node.kind != (fills ? NodeKind::Fill : NodeKind::Copy) || !node.is_enabled ||
          index < nodes_[number].first_step || index >= nodes_[number].end_step) {
        continue;
      }
      const int score = likeness(step, node);
      const int unknown_ends =
          node.parameters.subject == 0 ? 2 : static_cast<int>(node.parameters.has_variable);
      best = std::max(best, score);
      possible.emplace_back(number, score + unknown_ends);
    }
    NodeNumbers likeliest;
    for (const auto& [number, highest_score] : possible) {
      if (highest_score >= best) likeliest.push_back(number);
    }
    return likeliest;
  }

  void find_passed_nodes() {
    for (const NodeNumber number : graph_.sorted() | std::views::reverse) {
      const Facts& facts = nodes_[number];
      if (!facts.has_begun && !facts.is_passed) continue;
      for (const NodeNumber earlier : graph_[number].before) nodes_[earlier].is_passed = true;
      for (NodeNumber outer = graph_[number].parent; outer != 0; outer = graph_[outer].parent) {
        nodes_[outer].has_begun_inside = true;
      }
    }
  }

  /// A function on a host stack shows that its node runs, unless another with it may be due too.
  void find_busy_host_nodes(const Activity& activity) {
    std::vector<bool> is_held_up(nodes_.size());
    std::map<uint64_t, NodeNumbers> due;
    for (const NodeNumber number : graph_.sorted()) {
      const GraphNode& node = graph_[number];
      const NodeState own = node.launches_kernel() ? state_of_kernel(nodes_[number]) : Unknown;
      is_held_up[number] =
          own == Waiting || own == Running ||
          std::ranges::any_of(node.before, [&](NodeNumber other) { return is_held_up[other]; });
      if (node.kind == NodeKind::Host && !is_held_up[number] && !nodes_[number].is_passed) {
        due[node.parameters.subject].push_back(number);
      }
    }
    if (!has_begun_ || due.empty()) return;
    const std::set<uint64_t> running = activity.host_functions();
    for (const auto& [function, numbers] : due) {
      if (numbers.size() == 1 && running.contains(function)) nodes_[numbers[0]].has_begun = true;
    }
  }

  bool all_steps_are(const Facts& facts, NodeState state) const {
    return std::ranges::all_of(facts.steps,
                               [&](size_t step) { return step_states_[step] == state; });
  }

  NodeState state_of_kernel(const Facts& facts) const {
    if (facts.steps.empty()) {
      return launch_.has_lost_track() || launch_.call().has_returned ? Unknown : Waiting;
    }
    if (!facts.shares_steps) return step_states_[facts.steps.front()];
    if (all_steps_are(facts, Waiting)) return Waiting;
    return all_steps_are(facts, Done) && launch_.call().has_returned ? Done : Unknown;
  }

  /// For a copy or fill that waits for no other node. It may have no steps if the CPU does it.
  NodeState state_of_mover(NodeNumber number) const {
    const Facts& facts = nodes_[number];
    if (all_steps_are(facts, Done)) return launch_.is_submitted(number) ? Done : Unknown;
    if (all_steps_are(facts, Waiting)) return Waiting;
    return facts.shares_steps ? Unknown : Running;
  }

  NodeState state_of(NodeNumber number, const std::vector<NodeState>& states) const {
    const GraphNode& node = graph_[number];
    const Facts& facts = nodes_[number];
    const NodeState own = node.launches_kernel() ? state_of_kernel(facts) : Unknown;
    if (own != Unknown) return own;
    if (facts.is_passed) return Done;
    if (node.kind == NodeKind::Host && facts.has_begun) return Running;

    const auto any_before = [&](NodeState state) {
      return std::ranges::any_of(node.before,
                                 [&](NodeNumber other) { return states[other] == state; });
    };
    if (!has_begun_ || any_before(Waiting) || any_before(Running)) {
      return facts.has_begun_inside ? Running : Waiting;
    }
    if (any_before(Unknown) && !facts.has_begun) return Unknown;
    if (!node.is_enabled) return Done;
    switch (node.kind) {
      case NodeKind::Copy:
      case NodeKind::Fill: return state_of_mover(number);
      case NodeKind::Child:
      case NodeKind::Empty:
      case NodeKind::RecordEvent:
      case NodeKind::Allocate:
      case NodeKind::Free: return Done;
      default: return Unknown;
    }
  }

  const GraphLaunch& launch_;
  const Graph& graph_;
  const std::vector<wire::Allocation> allocations_;
  std::vector<Facts> nodes_;
  std::vector<NodeState> step_states_;
  bool has_begun_ = false;
};

}  // namespace

bool is_finished(const HipLog& log, const wire::Call& launch, const Activity& activity) {
  if (!launch.has_returned) return false;
  // Steps are overwritten only after more than the queues can hold.
  const std::optional<std::vector<wire::Step>> steps = log.steps_of(launch);
  const StepStates state_of(log, activity);
  return !steps || std::ranges::all_of(
                       *steps, [&](const wire::Step& step) { return state_of(step) == Done; });
}

std::vector<NodeState> node_states(const HipLog& log, const GraphLaunch& launch,
                                   const Activity& activity) {
  if (!is_finished(log, launch.call(), activity)) return Progress(log, launch, activity).states();
  std::vector<NodeState> states(launch.graph()->size() + 1, Done);
  return states;
}

}  // namespace wavestep::engine
