#include "engine/launches/graph_status.h"

#include "engine/stack/stack.h"

namespace wavestep::engine {
namespace {

std::set<uint64_t> functions_on_host_stacks(Process& process) {
  constexpr size_t kDeepest = 256;
  std::set<uint64_t> entries;
  for (const pid_t thread : process.host().threads()) {
    if (!process.host().is_halted(thread)) continue;
    Stack stack(process, Thread::of_host(thread), 0);
    for (size_t level = 0; level < kDeepest && stack.at(level) != nullptr; ++level) {
      const uint64_t pc = stack.at(level)->activation->lookup_pc();
      if (const auto symbol = process.program().symbol_at(pc)) entries.insert(pc - symbol->offset);
    }
  }
  return entries;
}

std::optional<wire::Call> oldest_unfinished(const HipLog& log, const wire::Instance& instance,
                                            const Activity& activity) {
  std::optional<wire::Call> oldest;
  for (auto call = log.call(instance.last_call); call && !is_finished(log, *call, activity);) {
    oldest = call;
    call = call->previous_call < call->number ? log.call(call->previous_call) : std::nullopt;
  }
  return oldest;
}

}  // namespace

std::vector<GraphStatus> graph_statuses(Process& process, const Thread& focus,
                                        const std::function<bool(uint64_t)>& is_wanted) {
  Origins& origins = process.origins();
  const HipLog& log = origins.log();
  const Activity activity{process.gpu().dispatches(),
                          [&] { return functions_on_host_stacks(process); }};
  const std::optional<target::Dispatch> dispatch = process.gpu().find_dispatch(focus.wave.dispatch);
  const Origin focused = dispatch ? origins.of(*dispatch) : Origin();

  std::vector<GraphStatus> statuses;
  for (const wire::Instance& instance : log.instances()) {
    if (!is_wanted(instance.number)) continue;
    const bool has_focus = focused.graph != nullptr && focused.graph->number() == instance.number;
    GraphStatus status{.instance = instance,
                       .launch = has_focus ? log.call(focused.call->number)
                                           : oldest_unfinished(log, instance, activity)};
    if (const GraphLaunch* const launch =
            status.launch ? origins.launch_by(*status.launch) : nullptr) {
      status.graph = launch->graph();
      status.states = node_states(log, *launch, activity);
    } else if (!instance.is_destroyed) {
      status.graph = Graph::read(log, instance.graph);
      if (status.graph != nullptr && instance.launches != 0) {
        status.states.assign(status.graph->size() + 1,
                             status.launch ? NodeState::Unknown : NodeState::Done);
      }
    }
    if (status.graph != nullptr) statuses.push_back(std::move(status));
  }
  return statuses;
}

}  // namespace wavestep::engine
