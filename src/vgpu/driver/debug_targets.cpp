#include "vgpu/driver/debug_targets.h"

#include <poll.h>

#include <cerrno>
#include <fstream>
#include <optional>
#include <string>
#include <utility>

#include "support/format.h"
#include "support/scope_exit.h"
#include "vgpu/driver/host_breakpoints.h"

namespace wavestep::vgpu {
namespace {

/// The thread that traces the process, or zero. Nothing if the process has ended, even if it has
/// yet to be waited for.
std::optional<pid_t> tracer_of(pid_t process) {
  std::ifstream status(strfmt("/proc/{}/status", process));
  pid_t tracer = 0;
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("TracerPid:")) tracer = std::stoi(line.substr(line.find(':') + 1));
    if (line.starts_with("VmSize:")) return tracer;
  }
  return std::nullopt;
}

bool has_hung_up(int socket) {
  pollfd state{.fd = socket};
  return poll(&state, 1, 0) == 1;
}

}  // namespace

DebugTargets::Entry DebugTargets::make_entry(pid_t process) const {
  const GpuModel model = model_for_(process);
  return {model, std::make_shared<DebugTarget>(model.describe_devices())};
}

DebugTargets::Entry DebugTargets::add_process(pid_t process, int socket) {
  const std::lock_guard lock(mutex_);
  auto found = entries_.find(process);
  if (found == entries_.end() || found->second.socket >= 0) {
    found = entries_.insert_or_assign(process, make_entry(process)).first;
  }
  found->second.socket = socket;
  return found->second;
}

std::shared_ptr<DebugTarget> DebugTargets::find_or_add(pid_t process) {
  const std::lock_guard lock(mutex_);
  auto found = entries_.find(process);
  // After an exec, the old image's thread may not have noticed yet.
  if (found == entries_.end() || has_hung_up(found->second.socket)) {
    found = entries_.insert_or_assign(process, make_entry(process)).first;
  }
  return found->second.target;
}

void DebugTargets::remove(pid_t process, const DebugTarget& target) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(process);
  if (found != entries_.end() && found->second.target.get() == &target) entries_.erase(found);
}

void DebugTargets::forget_if_unconnected(pid_t process, const DebugTarget& target) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(process);
  if (found != entries_.end() && found->second.target.get() == &target &&
      found->second.socket < 0) {
    entries_.erase(found);
  }
}

void DebugTargets::serve_debugger(int socket) {
  pid_t process = 0;
  std::shared_ptr<DebugTarget> debugged;  // From Enable to Disable.
  const auto let_go = [&] {
    if (!debugged) return;
    remove_host_breakpoints(process);
    debugged->abandon();
    forget_if_unconnected(process, *std::exchange(debugged, nullptr));
  };
  const ScopeExit farewell(let_go);

  const auto answer = [&](DebugRequest& request) -> int64_t {
    const auto pid = static_cast<pid_t>(request.head.arguments.pid);
    if (debugged && pid != process) return -EINVAL;
    const std::optional<pid_t> tracer = tracer_of(pid);
    if (!tracer) {
      let_go();
      return -ESRCH;
    }
    const bool disables = request.is(wire::DebugOperation::Disable);
    if (!disables && (*tracer == 0 || *tracer != request.head.thread)) return -EPERM;
    if (!debugged && !request.is(wire::DebugOperation::Enable)) return -EINVAL;

    const std::shared_ptr<DebugTarget> target = debugged ? debugged : find_or_add(pid);
    const int64_t result = target->serve(request);
    process = pid;
    if (result >= 0) debugged = target;
    if (disables || !debugged) {
      debugged = nullptr;
      if (result != -EALREADY) forget_if_unconnected(pid, *target);
    }
    return result;
  };

  for (DebugRequest request; receive_request(socket, request);) {
    request.head.result = answer(request);
    request.written.clear();
    request.notifier.reset();
    if (!send_request(socket, request)) break;
  }
}

}  // namespace wavestep::vgpu
