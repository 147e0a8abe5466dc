#pragma once

#include <map>

#include "engine/breakpoints/breakpoint.h"

// `catch hiperr`. Only the newest runtimes have a hook for errors, so it traps at the entry of each
// HIP function and then at its return, which works on all.

namespace wavestep::engine {

bool is_hip_library(const Image& image);

/// Whether this exported name is of a HIP function whose result says if it has failed.
bool reports_hip_errors(std::string_view function);

/// The call that each host thread has made into HIP. Those that HIP makes to itself do not count.
class HipCallsInFlight {
 public:
  /// The thread is at a function's first instruction. Gives whether its return is now awaited.
  bool enter(Process& process, const Thread& thread, std::string_view function);
  bool is_returning(Process& process, const Thread& thread) const;
  /// For a thread that `is_returning`. Nothing if the call has succeeded.
  std::optional<HipFailure> leave(Process& process, const Thread& thread);

  std::vector<uint64_t> return_addresses() const;

 private:
  struct Call {
    std::string function;
    uint64_t return_address = 0;
    uint64_t stack_pointer = 0;
  };

  std::map<pid_t, Call> calls_;
};

/// Asks the runtime for the error's name and description.
void describe_failure(HipFailure& failure, ExpressionContext& context);
/// Sets `$_hiperr`.
void set_hiperr(const HipFailure& failure, ExpressionContext& context);

}  // namespace wavestep::engine
