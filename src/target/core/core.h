#pragma once

#include <string>
#include <vector>

#include "target/core_contents.h"
#include "target/snapshots.h"
#include "target/untraced_process.h"

namespace wavestep::target {

/// Opens a core of Wavestep's, ROCgdb's, GDB's or Linux's. Where the runtime has written the GPU's
/// part to a file of its own, `paths` may name either or both. `program` may be empty. Throws only
/// if not even a host thread can be read.
Core open_core(const std::vector<std::string>& paths, const std::string& program);

/// Whether it is a readable file that begins as a core does.
bool is_core_file(const std::string& path);

/// Names a wave in a way that outlasts its process.
struct WaveName {
  uint64_t ring_address = 0;
  uint64_t packet_index = 0;
  Dim3 workgroup{};
  uint32_t index_in_workgroup = 0;

  static WaveName of(const Wave& wave, const Dispatch& dispatch) {
    return {dispatch.ring_address, dispatch.packet_index, wave.workgroup, wave.index_in_workgroup};
  }
  auto operator<=>(const WaveName&) const = default;
};

/// The GPU's side of a process that is being held.
struct HeldGpu {
  GpuSnapshot snapshot;
  HostReader read;
  std::function<std::optional<WaveName>(WaveId)> name_of;
};

/// Both sides must be held. The file appears under its name only when it is whole.
void write_core(const std::string& path, Host& host, Gpu& gpu, const CoreRemarks& remarks);
/// The same without a debugger's `Gpu`.
void write_core_of(const std::string& path, Host& host, const HeldGpu& gpu,
                   const CoreRemarks& remarks);

}  // namespace wavestep::target
