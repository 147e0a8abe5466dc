#pragma once

#include <sys/types.h>

#include "vgpu/device/host_gate.h"
#include "wire/protocol.h"

namespace wavestep::vgpu {

/// Leads to a live process and to the machine's real clock.
class ProcessGate final : public HostGate {
 public:
  ProcessGate(pid_t process, wire::ControlBlock& control) : process_(process), control_(control) {}

  uint64_t shader_clock() override;
  uint64_t real_time_clock() override;
  void interrupt(uint32_t m0) override;

  wire::Bell& doorbell() override { return control_.doorbell; }
  size_t read_host(uint64_t address, ByteSpan out) override;
  size_t write_host(uint64_t address, ByteView data) override;
  void signal_changed(uint32_t event) override;
  void memory_fault(uint64_t address, bool read_only, unsigned gpu) override;

  /// The clock of HSA's timestamps, in nanoseconds.
  static uint64_t system_clock();

 private:
  pid_t process_;
  wire::ControlBlock& control_;
  std::atomic_flag has_faulted_;
};

}  // namespace wavestep::vgpu
