#include "target/dbgapi/driver_state.h"

#include <vector>

#include "support/error.h"
#include "target/core_state.h"

namespace wavestep::target::dbgapi {
namespace {

void ask(Platform& platform, unsigned long command, void* argument) {
  if (platform.ask_driver(command, argument) < 0) fail_with_errno("The GPU's driver");
}

/// It clears no exceptions, so the library misses nothing.
template <class Entry>
std::vector<Entry> snapshot(Platform& platform, pid_t process, wire::DebugOperation operation) {
  for (std::vector<Entry> entries(1);;) {
    wire::DebugTrapArguments arguments{
        .pid = static_cast<uint32_t>(process),
        .op = operation,
        .snapshot = {.snapshot_buf_ptr = reinterpret_cast<uintptr_t>(entries.data()),
                     .num_entries = static_cast<uint32_t>(entries.size()),
                     .entry_size = sizeof(Entry)}};
    ask(platform, wire::kDebugTrap, &arguments);
    const bool is_whole = arguments.snapshot.num_entries <= entries.size();
    entries.resize(arguments.snapshot.num_entries);
    if (is_whole) return entries;
  }
}

}  // namespace

Bytes read_driver_state(Platform& platform, pid_t process, const wire::RuntimeInfo& runtime) {
  using enum wire::DebugOperation;
  CoreState state{.runtime = runtime,
                  .devices = snapshot<wire::DeviceEntry>(platform, process, GetDeviceSnapshot),
                  .queues = snapshot<wire::QueueEntry>(platform, process, GetQueueSnapshot)};
  ask(platform, AMDKFD_IOC_GET_VERSION, &state.driver_version);
  return encode_core_state(state);
}

}  // namespace wavestep::target::dbgapi
