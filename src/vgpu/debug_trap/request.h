#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/address.h"
#include "support/bytes.h"
#include "support/unique_fd.h"
#include "wire/debug_trap.h"

// How a debugger talks to a virtual driver, which may be in another process: over a stream socket
// for each debugged process, with one request at a time, which comes back as the answer.

namespace wavestep::vgpu {

/// From the name in a program's environment.
std::string debug_socket_name(std::string_view driver);

struct DebugRequest {
  enum class Verb : uint32_t { Ioctl, WriteMemory };

  /// Limits that no sound request comes near.
  static constexpr size_t kMaxBuffer = 1 << 20, kMaxWrites = 1 << 16;

  struct Head {
    Verb verb = Verb::Ioctl;
    pid_t thread = 0;    ///< The debugger's, which has to be the process's tracer.
    int64_t result = 0;  ///< In the answer: a count, or a negated errno.
    wire::DebugTrapArguments arguments{};  ///< Always has the pid.
    uint64_t address = 0;                  ///< For WriteMemory.
  } head;
  /// Stands for what the ioctl's one pointer leads to, or holds what is to be written.
  Bytes buffer;
  /// Covers all that the debugger has written to the process since its last request.
  std::vector<AddressRange> written;
  UniqueFd notifier;  ///< For `Enable`.

  bool is(wire::DebugOperation operation) const {
    return head.verb == Verb::Ioctl && head.arguments.op == operation;
  }
};

// These are false when the other side has gone or sent nonsense.
bool send_request(int socket, const DebugRequest& request);
bool receive_request(int socket, DebugRequest& request);

}  // namespace wavestep::vgpu
