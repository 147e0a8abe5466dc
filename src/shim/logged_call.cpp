#include "shim/logged_call.h"

#include <execinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "shim/allocations.h"
#include "shim/containers.h"
#include "shim/graph_instances.h"
#include "shim/graph_nodes.h"
#include "shim/movements.h"
#include "shim/notes.h"
#include "shim/orderings.h"
#include "shim/submissions.h"

extern "C" {
[[gnu::visibility("default")]] constinit wavestep::wire::HipLog* wavestep_hip_log = nullptr;
}

namespace wavestep::shim {
namespace {

using wire::CallKind;

[[gnu::tls_model("initial-exec")]] constinit thread_local uint64_t current_number = 0;

/// Gives the address of the one record of this function with this thread's stack.
uint64_t intern_site(const char* function, const void* return_address) {
  // Recursion makes stacks without end. Past this many, a new site keeps only its own frame.
  constexpr size_t kMaxWholeStacks = 1 << 16;
  constexpr size_t kOwnFrames = 4;
  static constinit Table sites;
  static constinit size_t site_count = 0;

  wire::CallSite site;
  std::array<void*, site.return_addresses.size() + kOwnFrames> frames{};
  void** const end = frames.data() + backtrace(frames.data(), frames.size());
  site.return_addresses[site.depth++] = address_of(return_address);
  if (void** frame = std::find(frames.data(), end, return_address); frame != end) {
    while (++frame != end && site.depth < site.return_addresses.size()) {
      site.return_addresses[site.depth++] = address_of(*frame);
    }
  }
  std::strncpy(site.function.data(), function, site.function.size() - 1);

  const auto size = [&] { return offsetof(wire::CallSite, return_addresses) + 8 * site.depth; };
  const auto key = [&] { return wire::Hash().add(&site, size()).value(); };
  const uint64_t whole_key = key();
  const LogLock lock;
  if (const uint64_t known = sites.find(whole_key)) return known;
  if (site_count >= kMaxWholeStacks) site.depth = 1;
  if (sites.find(key()) == 0) {
    sites.set(key(), address_of(std::memcpy(reallocate(nullptr, size()), &site, size())));
    ++site_count;
  }
  return sites.find(key());
}

}  // namespace

wire::HipLog& hip_log() {
  const std::atomic_ref log(wavestep_hip_log);
  if (log == nullptr) {
    const LogLock lock;
    if (log == nullptr) log = static_cast<wire::HipLog*>(reserve_zeros(sizeof(wire::HipLog)));
  }
  return *log;
}

wire::Call* current_call() { return hip_log().calls.find(current_number); }

LoggedCall::LoggedCall(const char* function, CallKind kind, const void* return_address,
                       const Operands& operands)
    : operands_(operands), function_(function) {
  if (current_number != 0) return;
  call_ = {.site = intern_site(function, return_address), .kind = kind, .thread = gettid()};
  current_number = call_.number = hip_log().calls.add(call_);
  prepare();
  if (!capture_) order_before(function, operands);
}

void LoggedCall::prepare() {
  capture_ = capture_on(operands_.stream);
  if (capture_) return;
  switch (call_.kind) {
    case CallKind::Free: allocation_ = begin_free(operands_.subject); break;
    case CallKind::DestroyNode: return forget_node(operands_.node);
    case CallKind::DestroyGraph: return forget_graph(operands_.graph);
    case CallKind::GraphLaunch: return begin_launch(operands_.instance);
    default: break;
  }
}

void LoggedCall::commit() {
  if (capture_) {
    const auto [graph, node] = capture_on(operands_.stream).value_or(Capture());
    if (node != 0 && node != capture_->last_node) note_node(graph, node, call_, operands_);
    return;
  }
  switch (call_.kind) {
    case CallKind::AllocateDevice:
    case CallKind::AllocateShared: return note_allocation(call_, operands_);
    case CallKind::Free: return finish_free(allocation_, call_.site);
    case CallKind::Copy:
    case CallKind::Fill: return note_movement(call_, operands_);
    case CallKind::GraphLaunch: return note_movements_of_graph(*current_call());
    case CallKind::BeginCapture: return expect_captures();
    case CallKind::AddNode:
      return note_node(operands_.destination_graph, operands_.node, call_, operands_);
    case CallKind::SetNode: return note_node_change(operands_);
    case CallKind::CloneGraph: return note_clone(operands_.destination_graph, operands_.graph);
    case CallKind::Instantiate: return note_instance(call_, operands_);
    case CallKind::UpdateInstance: return update_instance(call_, operands_);
    case CallKind::UpdateNode:
    case CallKind::EnableNode: return update_node(call_, operands_);
    case CallKind::DestroyInstance: return forget_instance(operands_.instance);
    default: break;
  }
}

void LoggedCall::roll_back() {
  if (capture_) return;
  if (call_.kind == CallKind::Free) cancel_free(allocation_);
  if (call_.kind == CallKind::GraphLaunch) cancel_launch(operands_.instance);
}

void LoggedCall::finish(bool has_succeeded) {
  if (call_.number == 0) return;
  copy_written_packets();
  has_succeeded ? commit() : roll_back();
  if (has_succeeded && !capture_) order_after(function_, call_.kind, operands_);
  heed_findings();
  if (wire::Call* const call = current_call()) std::atomic_ref(call->has_returned) = true;
  current_number = 0;
}

}  // namespace wavestep::shim
