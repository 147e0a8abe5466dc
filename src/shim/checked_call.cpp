#include "shim/checked_call.h"

#include <utility>

#include "shim/allocations.h"
#include "shim/containers.h"
#include "shim/graph_nodes.h"
#include "shim/interpose.h"
#include "shim/notes.h"
#include "shim/padded_blocks.h"

namespace wavestep::shim {
namespace {

using wire::CallKind;
using wire::MemoryNote;
using Verb = MemoryNote::Verb;

bool is_allocation(CallKind kind) {
  return kind == CallKind::AllocateDevice || kind == CallKind::AllocateShared;
}

bool moves_data(CallKind kind) { return kind == CallKind::Copy || kind == CallKind::Fill; }

}  // namespace

CheckedCall::CheckedCall(CallKind kind, const Operands& arguments)
    : kind_(kind), arguments_(arguments), is_checked_(current_call() == nullptr) {
  if (kind == CallKind::Free && checks_memory()) allocated_by_ = call_that_made(arguments.subject);
}

void CheckedCall::send(MemoryNote note) const {
  const wire::Call* const call = current_call();
  if (call == nullptr || !checks_memory()) return;
  note.call = call->number;
  note.site = call->site;
  send_note(note);
}

void CheckedCall::send_copy(Verb verb, uint64_t address, Operands::Side side) const {
  const Operands& copy = arguments_;
  if (address == 0 || copy.size == 0) return;
  const uint64_t width = copy.size / copy.rows / copy.slices;
  const uint64_t last_row = (copy.slices - 1) * side.rows_in_slice + copy.rows - 1;
  send({.verb = verb, .address = address, .size = last_row * side.pitch + width});
}

void CheckedCall::send_copy_of_variable(Verb verb, uint64_t variable) const {
  static constinit Original<int(uint64_t*, uint64_t)> address_of_symbol("hipGetSymbolAddress"),
      size_of_symbol("hipGetSymbolSize");
  MemoryNote note{.verb = verb, .size = arguments_.size};
  if (variable == 0 || note.size == 0 || address_of_symbol(&note.variable, variable) != 0 ||
      size_of_symbol(&note.room, variable) != 0) {
    return;
  }
  note.address = note.variable + arguments_.offset;
  send(note);
}

void CheckedCall::send_copies_of_graph() const {
  const wire::Call call = *current_call();
  // It is kept for a long while after its launch.
  const auto* const graph = object_at<const wire::Graph>(call.graph.address);
  if (graph == nullptr) return;
  const std::span nodes(reinterpret_cast<const wire::Node*>(graph + 1), graph->node_count);
  for (uint64_t number = 0; const wire::Node& node : nodes) {
    const wire::NodeParameters& parameters = node.parameters;
    MemoryNote note{.verb = Verb::Written,
                    .address = parameters.subject,
                    .size = parameters.size,
                    .graph = graph->number,
                    .launch = call.launch,
                    .node = ++number,
                    .node_site = node.made_at};
    const bool is_copy = node.kind == wire::NodeKind::Copy;
    if (!node.is_enabled || note.size == 0 || (!is_copy && node.kind != wire::NodeKind::Fill))
      continue;
    send(note);
    note.verb = Verb::Read;
    note.address = parameters.source;
    if (is_copy) send(note);
  }
}

void CheckedCall::start() {
  if (!is_checked_ || !checks_memory()) return;
  const bool concerns_memory = moves_data(kind_) || is_allocation(kind_) ||
                               kind_ == CallKind::Free || kind_ == CallKind::GraphLaunch;
  is_checked_ = concerns_memory && !capture_on(arguments_.stream);
  if (!is_checked_) return;
  if (kind_ == CallKind::GraphLaunch) send_copies_of_graph();
  if (!moves_data(kind_)) return;
  if (arguments_.to_variable == 0) send_copy(Verb::Written, arguments_.subject, arguments_.to);
  if (arguments_.from_variable == 0) send_copy(Verb::Read, arguments_.source, arguments_.from);
}

bool CheckedCall::sets_aside_result() {
  if (!is_checked_ || !is_allocation(kind_) || !arguments_.has_stream || !checks_memory() ||
      set_aside_count_ == set_aside_.size() || !is_claimed(arguments_.subject)) {
    return false;
  }
  set_aside_[set_aside_count_++] = arguments_.subject;
  return true;
}

bool CheckedCall::give_back() {
  static constinit Original<int(uint64_t, uint64_t)> free_in_stream("hipFreeAsync");
  const size_t count = std::exchange(set_aside_count_, 0);
  for (const uint64_t address : std::span(set_aside_).first(count))
    free_in_stream(address, arguments_.stream);
  return count != 0;
}

void CheckedCall::finish(bool has_succeeded) {
  if (!is_checked_ || !checks_memory()) return;
  const uint64_t address = arguments_.subject;
  if (!has_succeeded) {
    // HIP refuses to overrun a variable, but few programs ask whether it did.
    if (moves_data(kind_)) {
      send_copy_of_variable(Verb::Written, arguments_.to_variable);
      send_copy_of_variable(Verb::Read, arguments_.from_variable);
    }
  } else if (kind_ == CallKind::Free && allocated_by_ != 0) {
    send({.verb = arguments_.has_stream ? Verb::FreedInStream : Verb::Freed,
          .address = address,
          .allocated_by = allocated_by_});
  } else if (is_allocation(kind_) && address != 0) {
    // Earlier work may still be using what a pool has handed out twice, so that goes unchecked.
    const uint64_t room = claim_block(address);
    if (room == 0 && !arguments_.has_stream) return;
    send({.verb = room != 0 ? Verb::Allocated : Verb::Released,
          .address = address,
          .size = arguments_.size,
          .room = room,
          .is_device_only = kind_ == CallKind::AllocateDevice});
  }
}

}  // namespace wavestep::shim
