#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "vgpu/debug_trap/request.h"

namespace wavestep::vgpu {

/// The virtual driver that the process was started with, if any.
std::optional<std::string> driver_of(pid_t process);

/// A debugger's line to the virtual driver of one process.
class DriverClient {
 public:
  explicit DriverClient(pid_t process) : process_(process) {}

  /// AMDKFD_IOC_DBG_TRAP. Gives a count or a negated errno.
  int debug_trap(wire::DebugTrapArguments& arguments);
  /// Gives the bytes written, which is none unless the GPU has that address.
  size_t write_gpu_memory(uint64_t address, ByteView data);

  /// To be called for every write to the process, or for none. Then the driver has to read all
  /// waves back when a queue resumes.
  void note_write(AddressRange addresses);

 private:
  /// Gives zero or a negated errno.
  int connect_to_driver();
  int64_t ask(DebugRequest& request);

  pid_t process_;
  UniqueFd socket_;
  bool reports_writes_ = false;
  std::vector<AddressRange> written_;
};

}  // namespace wavestep::vgpu
