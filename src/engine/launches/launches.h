#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "engine/process/process.h"
#include "target/recording.h"
#include "wire/hip_log.h"

// What the log of HIP calls says about a debugged process.

namespace wavestep::engine {

struct HipCall : wire::Call {
  std::string function;
  uint64_t return_address = 0;  ///< In its caller.
};

/// The logged call that a host thread is in.
std::optional<HipCall> call_in_progress(Process& process, pid_t thread);
/// The call that asked for a copy or fill. It may have returned long ago.
std::optional<HipCall> call_behind(Process& process, const target::TransferStop& transfer);
/// The same for one that is over. Nothing unless the log has only one place in the program that
/// fits.
std::optional<HipCall> call_behind(Process& process, const target::PastTransfer& transfer);
/// "hipMemcpy at file.hip:27"
std::string describe_call(Process& process, const HipCall& call);

/// "Graph 1, launch 2, node 3 (captured at file.hip:20)." Nothing outside a graph.
std::optional<std::string> describe_graph_node(Process& process, const target::Wave& wave);

/// Why the host has faulted, if that was on memory of the GPU's that it cannot reach.
std::optional<std::string> explain_host_fault(Process& process, uint64_t address);

}  // namespace wavestep::engine
