#pragma once

#include <cstdint>
#include <memory>

#include "vgpu/device/workgroup.h"

namespace wavestep::vgpu {

/// Stands in for the code that a wave runs when it traps, for a debugger that works through the
/// driver's debug interface. Called under the device's lock, between the workgroup's turns.
class TrapHandler {
 public:
  enum class Verdict { Halt, GoOn, TellRuntime };

  virtual ~TrapHandler() = default;

  /// The wave has stopped with an event.
  virtual Verdict take_trap(Workgroup& workgroup, unsigned wave) = 0;
  /// Some of its waves may have changed.
  virtual void note_motion(const Workgroup& workgroup) = 0;
};

/// How such a debugger wants a GPU's new waves to start.
struct LaunchOverrides {
  uint32_t mode = 0;  ///< Bits to set in MODE.
  bool halts = false;
  std::shared_ptr<const Motion> course;
};

}  // namespace wavestep::vgpu
