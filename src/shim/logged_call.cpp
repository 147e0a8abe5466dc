#include "shim/logged_call.h"

#include <hsa/hsa.h>
#include <unistd.h>

#include "shim/interpose.h"
#include "shim/session.h"

namespace wavestep::shim {
namespace {

/// The number of the call that this thread is in, or zero.
[[gnu::tls_model("initial-exec")]] constinit thread_local uint64_t current_call = 0;

wire::CallLog* log_of(const Session* session) {
  return session != nullptr ? &session->control().calls : nullptr;
}

}  // namespace

LoggedCall::LoggedCall(wire::HipCall call)
    : log_(current_call == 0 ? log_of(Session::open()) : nullptr) {
  if (log_ == nullptr) return;
  call.thread = gettid();
  current_call = log_->begin(call);
}

void LoggedCall::set_subject(uint64_t subject) const {
  if (log_ != nullptr) log_->set_subject(current_call, subject);
}

void LoggedCall::finish(int status) const {
  if (log_ == nullptr) return;
  log_->end(current_call, status);
  current_call = 0;
}

// HIP reserves each packet with this, on the thread that called it, before filling the packet in.
INTERPOSE uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t* queue, uint64_t count) {
  DECLARE_ORIGINAL(hsa_queue_add_write_index_screlease);
  const uint64_t first = original(queue, count);
  if (wire::CallLog* const log = log_of(Session::current())) {
    log->add_packets(current_call, queue->id, first, count);
  }
  return first;
}

}  // namespace wavestep::shim
