#pragma once

#include <cstdint>

#include "wire/call_log.h"

namespace wavestep::shim {

/// Puts a HIP call in the log, and ties to it the packets that this thread writes while it lasts.
/// A call that HIP makes to itself is part of the outer one.
class [[nodiscard]] LoggedCall {
 public:
  explicit LoggedCall(wire::HipCall call);
  LoggedCall(const LoggedCall&) = delete;
  LoggedCall& operator=(const LoggedCall&) = delete;

  void set_subject(uint64_t subject) const;
  void finish(int status) const;

 private:
  wire::CallLog* log_ = nullptr;  ///< Null if this call is not logged.
};

}  // namespace wavestep::shim
