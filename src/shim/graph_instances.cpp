#include "shim/graph_instances.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "shim/graph_queries.h"
#include "shim/graph_snapshot.h"

namespace wavestep::shim {
namespace {

using wire::Node;

/// A `wire::Graph` on the heap, with its nodes and edges behind it.
struct StoredGraph {
  StoredGraph* next_retired = nullptr;
  wire::Graph graph;

  static size_t size_for(const wire::Graph& graph) {
    return sizeof(StoredGraph) + graph.node_count * sizeof(Node) +
           graph.edge_count * sizeof(wire::Edge);
  }
  std::span<Node> nodes() { return {reinterpret_cast<Node*>(this + 1), graph.node_count}; }
  std::span<wire::Edge> edges() {
    return {reinterpret_cast<wire::Edge*>(nodes().data() + graph.node_count), graph.edge_count};
  }
};

struct Instance {
  wire::Instance entry;
  StoredGraph* stored = nullptr;
  bool is_launched = false;  ///< As `stored` has it.
  Table numbers;             ///< Of the nodes of the graph that was instantiated, by handle.
};

// All below is used with the lock.
constinit Table instances;

/// Serials start from the clock, so that a program that follows an exec has others.
uint64_t next_serial() {
  static constinit uint64_t serial = 0;
  if (timespec now{}; serial == 0 && clock_gettime(CLOCK_MONOTONIC, &now) == 0) {
    serial = now.tv_sec * 1'000'000'000 + now.tv_nsec;
  }
  return ++serial;
}

/// Launches may still be on their way, so the graphs that were retired last are kept.
void retire(StoredGraph* stored) {
  constexpr size_t kKeptBytes = 32 << 20;
  static constinit StoredGraph *oldest = nullptr, *newest = nullptr;
  static constinit size_t bytes = 0;

  (oldest == nullptr ? oldest : newest->next_retired) = stored;
  newest = stored;
  bytes += StoredGraph::size_for(stored->graph);
  while (bytes > kKeptBytes && oldest != newest) {
    StoredGraph* const dropped = oldest;
    oldest = dropped->next_retired;
    bytes -= StoredGraph::size_for(dropped->graph);
    std::atomic_ref(dropped->graph.serial) = 0;
    std::free(dropped);
  }
}

void publish(wire::HipLog& log, const Instance& instance) {
  if (wire::Instance* const entry = log.instances.find(instance.entry.number)) {
    *entry = instance.entry;
  }
}

void store(Instance& instance, wire::Graph graph, const Node* nodes, const wire::Edge* edges) {
  auto* const stored = static_cast<StoredGraph*>(reallocate(nullptr, StoredGraph::size_for(graph)));
  graph.serial = next_serial();
  *stored = {.graph = graph};
  std::copy_n(nodes, graph.node_count, stored->nodes().begin());
  std::copy_n(edges, graph.edge_count, stored->edges().begin());
  instance.stored = stored;
  instance.is_launched = false;
  instance.entry.graph = {address_of(&stored->graph), graph.serial};
}

/// Calls `change` with the instance, if it is known, and shows readers the result.
void with_instance(uint64_t handle, auto change) {
  wire::HipLog& log = hip_log();
  const LogLock lock;
  if (auto* const instance = object_at<Instance>(instances.find(handle))) {
    change(*instance);
    publish(log, *instance);
  }
}

std::span<Node> nodes_to_change(Instance& instance) {
  if (StoredGraph* const old = instance.stored; instance.is_launched) {
    store(instance, old->graph, old->nodes().data(), old->edges().data());
    retire(old);
  }
  return instance.stored->nodes();
}

/// The numbers of all that lies inside the node `root`, or of all nodes if that is zero.
/// `new_numbers` maps each to its place among them, from 1, and all others to zero.
void list_inside(std::span<const Node> nodes, uint32_t root, Array<uint32_t>& inside,
                 Array<uint32_t>& new_numbers) {
  new_numbers.resize(nodes.size() + 1);
  for (uint32_t number = 1; number <= nodes.size(); ++number) {
    const uint32_t parent = nodes[number - 1].parent;
    if (parent != root && new_numbers[parent] == 0) continue;
    inside.add(number);
    new_numbers[number] = inside.size();
  }
}

/// Each version of HIP pairs old nodes with new ones in its own way. They all agree if the two
/// graphs were built alike.
bool is_built_alike(StoredGraph& stored, const Array<uint32_t>& inside,
                    const Array<uint32_t>& new_numbers, const GraphSnapshot& update) {
  Array<wire::Edge> edges;
  for (const auto [from, to] : stored.edges()) {
    if (new_numbers[from] != 0) edges.add({new_numbers[from], new_numbers[to]});
  }
  const auto is_alike = [&](uint32_t number, const Node& node) {
    const Node& old = stored.nodes()[number - 1];
    return old.kind == node.kind && new_numbers[old.parent] == node.parent;
  };
  return update.is_in_order && std::ranges::equal(inside, update.nodes, is_alike) &&
         std::ranges::equal(edges, update.edges);
}

}  // namespace

void note_instance(const wire::Call& call, const Operands& operands) {
  const GraphSnapshot snapshot(operands.graph);
  // This setting changes how HIP 6.3 walks a graph.
  const bool is_foreseeable =
      snapshot.is_in_order && std::getenv("DEBUG_HIP_FORCE_GRAPH_QUEUES") == nullptr;
  wire::HipLog& log = hip_log();
  Instance& instance = *make(Instance{.entry = {.number = log.instances.add({})}});
  const wire::Graph graph{.number = instance.entry.number,
                          .instantiated_at = call.site,
                          .node_count = static_cast<uint32_t>(snapshot.nodes.size()),
                          .edge_count = static_cast<uint32_t>(snapshot.edges.size()),
                          .runtime_version = is_foreseeable ? runtime_version() : 0};
  for (uint32_t i = 0; i < graph.node_count; ++i) instance.numbers.set(snapshot.handles[i], i + 1);

  const LogLock lock;
  store(instance, graph, snapshot.nodes.begin(), snapshot.edges.begin());
  instances.set(operands.instance, address_of(&instance));
  publish(log, instance);
}

void update_instance(const wire::Call& call, const Operands& operands) {
  const GraphSnapshot update(operands.graph);
  with_instance(operands.instance, [&](Instance& instance) {
    const std::span<Node> nodes = nodes_to_change(instance);
    Array<uint32_t> inside, new_numbers;
    list_inside(nodes, instance.numbers.find(operands.node), inside, new_numbers);
    const bool is_alike = is_built_alike(*instance.stored, inside, new_numbers, update);
    for (size_t i = 0; i < inside.size(); ++i) {
      Node& node = nodes[inside[i] - 1];
      const auto parameters = is_alike ? update.nodes[i].parameters : wire::NodeParameters();
      if (parameters != node.parameters) node.updated_at = call.site;
      node.parameters = parameters;
    }
  });
}

void update_node(const wire::Call& call, const Operands& operands) {
  uint64_t number = 0;
  wire::NodeKind kind{};
  with_instance(operands.instance, [&](Instance& instance) {
    number = instance.numbers.find(operands.node);
    if (number != 0) kind = instance.stored->nodes()[number - 1].kind;
  });
  if (number == 0) return;
  const wire::NodeParameters parameters = operands.parameters != 0
                                              ? convert_parameters(kind, operands.parameters)
                                              : parameters_in(operands);
  with_instance(operands.instance, [&](Instance& instance) {
    Node& node = nodes_to_change(instance)[number - 1];
    node.updated_at = call.site;
    if (call.kind == wire::CallKind::EnableNode) {
      node.is_enabled = operands.is_enabled;
    } else {
      node.parameters = parameters;
    }
  });
}

void forget_instance(uint64_t handle) {
  with_instance(handle, [](Instance& instance) { instance.entry.is_destroyed = true; });
  const LogLock lock;
  if (auto* const instance = object_at<Instance>(instances.erase(handle))) {
    retire(instance->stored);
    instance->numbers.clear();
    std::free(instance);
  }
}

void begin_launch(uint64_t handle) {
  wire::Call* const call = current_call();
  if (call == nullptr) return;
  with_instance(handle, [&](Instance& instance) {
    instance.is_launched = true;
    call->graph = instance.entry.graph;
    call->launch = ++instance.entry.launches;
    call->previous_call = std::exchange(instance.entry.last_call, call->number);
  });
}

void cancel_launch(uint64_t handle) {
  const wire::Call* const call = current_call();
  with_instance(handle, [&](Instance& instance) {
    if (call == nullptr || instance.entry.last_call != call->number) return;
    --instance.entry.launches;
    instance.entry.last_call = call->previous_call;
  });
}

}  // namespace wavestep::shim
