#pragma once

#include "vgpu/device/observer.h"
#include "vgpu/device/workgroup.h"

namespace wavestep::vgpu {

/// Stands between a device's waves and all that is outside them, and hears what the device does.
///
/// A device with a recorder does one thing at a time: one turn, one batch of copies, or whatever
/// the holder of a `Device::Access` does. So the calls here have an order, and need no lock.
class Recorder {
 public:
  virtual ~Recorder() = default;

  // What interpreters use in place of the machine's.
  virtual GlobalMemory& memory() = 0;
  virtual CodeCache& code() = 0;
  virtual Gate& gate() = 0;

  /// Also for those that are under way when the recorder comes.
  virtual void dispatch_began(const RunningDispatch& dispatch) = 0;
  /// Also when it vanishes with its queue.
  virtual void dispatch_ended(const RunningDispatch& dispatch) = 0;

  /// Comes before any of the workgroup's waves moves, and prepares them if need be.
  virtual void enter(Workgroup& workgroup) = 0;
  virtual void wave_runs(const Workgroup& workgroup, unsigned wave) = 0;
  /// The wave is as the interpreter has left it.
  virtual void wave_ran(const Workgroup& workgroup, unsigned wave, const RunResult& result) = 0;
  /// The device has changed a wave's registers by itself, to stop it.
  virtual void wave_was_adjusted() = 0;

  virtual void before_copy(const Copy& copy) = 0;
  virtual void after_copy() = 0;
  virtual void mapped(const Mapping& mapping) = 0;
  /// Its bytes can still be read.
  virtual void before_unmapping(const Mapping& mapping) = 0;
};

}  // namespace wavestep::vgpu
