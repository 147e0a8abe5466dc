#pragma once

#include <cstdint>
#include <optional>

#include "shim/containers.h"
#include "wire/hip_log.h"

// What HIP tells about a graph, through calls that every version since 5.2 has. A query that fails
// would change what hipGetLastError gives, so each is asked only of an object that can answer it.

namespace wavestep::shim {

struct Capture {
  uint64_t graph = 0;
  uint64_t last_node = 0;  ///< The node that the next will depend on, if that is just one.
};

int runtime_version();

/// In an order that is the same for a graph and its clone.
void list_nodes(uint64_t graph, Array<uint64_t>& nodes);
void list_edges(uint64_t graph, Array<uint64_t>& from, Array<uint64_t>& to);
wire::NodeKind kind_of(uint64_t node);
/// Zero unless the node is a child graph.
uint64_t child_of(uint64_t node);

/// Nothing unless the stream is capturing.
std::optional<Capture> query_capture(uint64_t stream);

/// False for the kinds that cannot be asked. A copy is one: HIP answers only for 3D copies, and
/// takes the other copies for such.
bool query_parameters(uint64_t node, wire::NodeKind kind, wire::NodeParameters& parameters);
/// From the structure that HIP has for a kernel, fill or host node.
wire::NodeParameters convert_parameters(wire::NodeKind kind, uint64_t structure);

}  // namespace wavestep::shim
