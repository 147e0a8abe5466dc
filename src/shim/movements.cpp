#include "shim/movements.h"

#include <span>

#include "shim/containers.h"
#include "shim/interpose.h"

namespace wavestep::shim {
namespace {

wire::Movement::Side side_of(uint64_t address, uint64_t variable, uint64_t offset,
                             Operands::Side shape) {
  static constinit Original<int(uint64_t*, uint64_t)> address_of_symbol("hipGetSymbolAddress");
  if (variable != 0) address = address_of_symbol(&address, variable) == 0 ? address + offset : 0;
  return {address, shape.pitch, shape.rows_in_slice};
}

}  // namespace

void note_movement(const wire::Call& call, const Operands& operands) {
  if (operands.size == 0) return;
  hip_log().movements.add({
      .call = call.number,
      .site = call.site,
      .is_fill = call.kind == wire::CallKind::Fill,
      .to = side_of(operands.subject, operands.to_variable, operands.offset, operands.to),
      .from = side_of(operands.source, operands.from_variable, operands.offset, operands.from),
      .width = operands.size / operands.rows / operands.slices,
      .rows = operands.rows,
      .slices = operands.slices,
  });
}

void note_movements_of_graph(const wire::Call& launch) {
  // It is kept for a long while after its launch.
  const auto* const graph = object_at<const wire::Graph>(launch.graph.address);
  if (graph == nullptr) return;
  for (const wire::Node& node :
       std::span(reinterpret_cast<const wire::Node*>(graph + 1), graph->node_count)) {
    const wire::NodeParameters& parameters = node.parameters;
    const bool is_fill = node.kind == wire::NodeKind::Fill;
    if (!node.is_enabled || (!is_fill && node.kind != wire::NodeKind::Copy)) continue;
    hip_log().movements.add({
        .call = launch.number,
        .site = node.made_at != 0 ? node.made_at : launch.site,
        .is_fill = is_fill,
        .to = {parameters.subject},
        .from = {is_fill || parameters.has_variable ? 0 : parameters.source},
        .width = parameters.size,
    });
  }
}

}  // namespace wavestep::shim
