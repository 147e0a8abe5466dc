#include "shim/graph_queries.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "shim/interpose.h"
#include "shim/kernels.h"

namespace wavestep::shim {
namespace {

using wire::NodeKind;
using wire::NodeParameters;

// As in hip_runtime_api.h, which only hipcc can be relied on to compile.
struct KernelNode {
  std::array<uint32_t, 3> threads;
  void** extra;
  const void* function;
  std::array<uint32_t, 3> blocks;
  void** arguments;
  uint32_t shared_size;
};
struct FillNode {
  uint64_t to;
  uint32_t element_size;
  uint64_t height, pitch;
  uint32_t value;
  uint64_t width;
};
struct HostNode {
  uint64_t function, argument;
};

/// Calls a HIP function, and is true if it exists and succeeds.
#define ASK_HIP(function, ...)                                             \
  [](auto... arguments) {                                                  \
    static constinit Original<int(decltype(arguments)...)> hip(#function); \
    return hip.get() != nullptr && hip(arguments...) == 0;                 \
  }(__VA_ARGS__)

/// Where the program or HIP keeps an argument. `extra` is { POINTER, buffer, SIZE, &size, END }.
const void* place_of(const KernelNode& node, Arguments arguments, size_t index) {
  if (node.arguments != nullptr) return node.arguments[index];
  const auto [offset, size] = arguments[index];
  if (node.extra == nullptr || offset + size > *static_cast<size_t*>(node.extra[3])) return nullptr;
  return static_cast<const char*>(node.extra[1]) + offset;
}

NodeParameters convert(const KernelNode& node) {
  const wire::Kernel* const kernel = kernel_of_function(node.function);
  NodeParameters result{.kernel = address_of(kernel),
                        .blocks = node.blocks,
                        .threads = node.threads,
                        .shared_size = node.shared_size};
  const Arguments arguments = arguments_of(kernel);
  wire::Hash hash;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto [offset, size] = arguments[i];
    const void* const value = place_of(node, arguments, i);
    if (value == nullptr) return result;
    hash.add(value, size);
    if (offset + size <= result.arguments.size()) {
      std::memcpy(result.arguments.data() + offset, value, size);
    }
  }
  if (!arguments.empty()) result.argument_hash = hash.value();
  return result;
}

NodeParameters convert(const FillNode& node) {
  return {.subject = node.to,
          .source = node.value,
          .size = node.element_size * node.width * std::max<uint64_t>(node.height, 1)};
}

NodeParameters convert(const HostNode& node) {
  return {.subject = node.function, .source = node.argument};
}

}  // namespace

int runtime_version() {
  int version = 0;
  ASK_HIP(hipRuntimeGetVersion, &version);
  return version;
}

void list_nodes(uint64_t graph, Array<uint64_t>& nodes) {
  size_t count = 0;
  if (!ASK_HIP(hipGraphGetNodes, graph, nullptr, &count) || count == 0) return;
  nodes.resize(count);
  if (!ASK_HIP(hipGraphGetNodes, graph, nodes.begin(), &count)) nodes.resize(0);
}

void list_edges(uint64_t graph, Array<uint64_t>& from, Array<uint64_t>& to) {
  size_t count = 0;
  if (!ASK_HIP(hipGraphGetEdges, graph, nullptr, nullptr, &count) || count == 0) return;
  from.resize(count);
  to.resize(count);
  if (!ASK_HIP(hipGraphGetEdges, graph, from.begin(), to.begin(), &count)) from.resize(0);
}

NodeKind kind_of(uint64_t node) {
  using enum NodeKind;
  // hipGraphNodeType was renumbered in HIP 5.3 to match CUDA's.
  constexpr int kRenumbered = 50'300'000;
  constexpr std::array kOld{Other, Kernel,    Copy,        Fill, Host, Child,
                            Empty, WaitEvent, RecordEvent, Copy, Copy, Copy};
  constexpr std::array kNew{Kernel,      Copy,  Fill,  Host,     Child, Empty, WaitEvent,
                            RecordEvent, Other, Other, Allocate, Free,  Copy,  Copy};
  static constinit std::atomic<int> version = 0;
  if (version == 0) version = runtime_version();

  unsigned type = 0;
  if (!ASK_HIP(hipGraphNodeGetType, node, &type)) return Other;
  const auto kinds = version < kRenumbered ? std::span<const NodeKind>(kOld) : kNew;
  return type < kinds.size() ? kinds[type] : Other;
}

uint64_t child_of(uint64_t node) {
  uint64_t graph = 0;
  if (kind_of(node) == NodeKind::Child) ASK_HIP(hipGraphChildGraphNodeGetGraph, node, &graph);
  return graph;
}

std::optional<Capture> query_capture(uint64_t stream) {
  constexpr int kActive = 1;
  int status = 0;
  uint64_t id = 0, graph = 0;
  const uint64_t* nodes = nullptr;
  size_t count = 0;
  if (!ASK_HIP(hipStreamGetCaptureInfo_v2, stream, &status, &id, &graph, &nodes, &count) ||
      status != kActive) {
    return std::nullopt;
  }
  return Capture{graph, count == 1 ? nodes[0] : 0};
}

bool query_parameters(uint64_t node, NodeKind kind, NodeParameters& parameters) {
  if (KernelNode kernel{};
      kind == NodeKind::Kernel && ASK_HIP(hipGraphKernelNodeGetParams, node, &kernel)) {
    parameters = convert(kernel);
  } else if (FillNode fill{};
             kind == NodeKind::Fill && ASK_HIP(hipGraphMemsetNodeGetParams, node, &fill)) {
    parameters = convert(fill);
  } else if (HostNode host{};
             kind == NodeKind::Host && ASK_HIP(hipGraphHostNodeGetParams, node, &host)) {
    parameters = convert(host);
  } else {
    return false;
  }
  return true;
}

NodeParameters convert_parameters(NodeKind kind, uint64_t structure) {
  switch (kind) {
    case NodeKind::Kernel: return convert(*object_at<KernelNode>(structure));
    case NodeKind::Fill: return convert(*object_at<FillNode>(structure));
    case NodeKind::Host: return convert(*object_at<HostNode>(structure));
    default: return {};
  }
}

}  // namespace wavestep::shim
