#include "engine/launches/origins.h"

#include <algorithm>

#include "engine/launches/places.h"
#include "support/format.h"
#include "support/text.h"

namespace wavestep::engine {
namespace {

/// Both kinds of key grow with time.
void make_room(auto& cache, size_t limit) {
  if (cache.size() >= limit) cache.erase(cache.begin());
}

std::string describe_candidates(const NodeNumbers& nodes) {
  constexpr size_t kMostListed = 4;
  if (nodes.empty() || nodes.size() > kMostListed) return "node unknown";
  std::vector<std::string> numbers;
  for (const NodeNumber node : nodes) numbers.push_back(std::to_string(node));
  return "node " + join(numbers, " or ");
}

}  // namespace

const Origin& Origins::of(const target::Dispatch& dispatch) {
  constexpr size_t kRemembered = 256;
  static const Origin kUnknown;
  if (dispatch.id == target::DispatchId{}) return kUnknown;
  if (const auto known = origins_.find(dispatch.id); known != origins_.end()) return known->second;
  make_room(origins_, kRemembered);
  return origins_[dispatch.id] = of_packet(dispatch.ring_address, dispatch.packet_index);
}

Origin Origins::of_packet(uint64_t ring, uint64_t index) {
  Origin origin{.call = log_.writer_of(ring, index)};
  const bool is_outside = origin.call
                              ? origin.call->kind != wire::CallKind::GraphLaunch
                              : std::ranges::none_of(log_.instances(), &wire::Instance::launches);
  if (is_outside) origin.launch = origin.node = 0;
  if (!origin.call || origin.call->launch == 0) return origin;

  origin.launch = origin.call->launch;
  const GraphLaunch* const launch = launch_by(*origin.call);
  if (launch == nullptr) return origin;
  origin.graph = launch->graph();
  for (const wire::Queue& queue : log_.queues()) {
    if (queue.address == 0 || queue.ring != ring) continue;
    origin.candidates = launch->candidates_for(queue.id, index);
  }
  if (origin.candidates.size() == 1) origin.node = origin.candidates.front();
  return origin;
}

std::shared_ptr<const Graph> Origins::graph_for(const wire::Call& call) const {
  for (const auto& [key, launch] : launches_) {
    if (launch.call().graph == call.graph) return launch.graph();
  }
  return Graph::read(log_, call.graph);
}

const GraphLaunch* Origins::launch_by(const wire::Call& call) {
  constexpr size_t kRemembered = 16;
  const std::pair key(call.number, call.graph.serial);
  if (const auto known = launches_.find(key); known != launches_.end()) {
    known->second.catch_up(call);
    return &known->second;
  }
  std::shared_ptr<const Graph> graph = graph_for(call);
  if (graph == nullptr) return nullptr;
  make_room(launches_, kRemembered);
  return &launches_.try_emplace(key, log_, call, std::move(graph)).first->second;
}

std::string describe_making(const HipLog& log, const GraphNode& node) {
  const std::optional<HipLog::Site> site = log.site(node.made_at);
  if (!site) return {};
  return strfmt("{} {}", node.is_captured ? "captured" : "added",
                describe_users_place(places_of(log.program(), site->return_addresses)));
}

std::optional<std::string> describe_graph_node(const HipLog& log, const Origin& origin) {
  if (origin.launch.value_or(0) == 0) return std::nullopt;
  if (origin.graph == nullptr) return strfmt("Graph unknown, launch {}", *origin.launch);
  const std::string text = strfmt("Graph {}, launch {}, {}", origin.graph->number(), *origin.launch,
                                  describe_candidates(origin.candidates));
  const std::string making = origin.node ? describe_making(log, (*origin.graph)[*origin.node]) : "";
  return making.empty() ? text : strfmt("{} ({})", text, making);
}

}  // namespace wavestep::engine
