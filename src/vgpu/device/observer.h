#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "vgpu/device/workgroup.h"

// How checks follow a device. While it has no observer, each of these places costs it one test.

namespace wavestep::wire {
struct MemoryNote;
}

namespace wavestep::vgpu {

class InstructionObserver;

/// What a copy engine is about to do. It may be about to fault.
struct Copy {
  uint64_t to = 0;
  std::optional<uint64_t> from;  ///< Nothing for a fill.
  uint64_t size = 0;
  bool continues = false;  ///< It is a later row of the same packet.
};

/// What a debugger has written: some global or local memory, or else a register.
struct Edit {
  Address address;
  uint64_t size = 0;
  std::optional<RegisterId> written_register;
  /// The halted wave through which it wrote. Private memory has a global address, and needs one.
  Workgroup* workgroup = nullptr;
  unsigned wave = 0;
};

/// Follows the turns that one thread runs, without the device's lock. A workgroup may have its next
/// turn on another thread, so what is known of it belongs in its `attachments`.
///
/// `wave_paused` and `barrier_opens` may call `Workgroup::stop_for_finding`.
class TurnObserver {
 public:
  virtual ~TurnObserver() = default;

  /// Whoever is to see the instructions of these turns. Asked once.
  virtual void add_instruction_observers(std::vector<InstructionObserver*>& /*observers*/) {}

  /// Its waves have their first registers, unless it `has_run` before the observer came.
  virtual void workgroup_began(Workgroup& /*workgroup*/) {}
  virtual void wave_runs(Workgroup& /*workgroup*/, unsigned /*wave*/) {}
  /// The wave has its new phase, which may be `Ended`.
  virtual void wave_paused(Workgroup& /*workgroup*/, unsigned /*wave*/, const RunResult&) {}
  /// All the waves that have not ended are at a barrier. If one is stopped now, this comes again.
  virtual void barrier_opens(Workgroup& /*workgroup*/) {}
  /// Not for one that vanishes with its queue.
  virtual void workgroup_ended(Workgroup& /*workgroup*/) {}
};

class DeviceObserver {
 public:
  virtual ~DeviceObserver() = default;

  /// Any thread may ask. The result does not outlast this object.
  virtual std::unique_ptr<TurnObserver> make_turn_observer() = 0;

  // Under the device's lock.

  /// Also for those that are under way when the observer comes.
  virtual void dispatch_began(RunningDispatch& /*dispatch*/) {}
  /// Before the host can know, or when it vanishes with its queue.
  virtual void dispatch_ended(RunningDispatch& /*dispatch*/) {}
  /// The driver has mapped it. Turns may be under way.
  virtual void mapped(const Mapping& /*mapping*/) {}
  /// No turn or copy is under way.
  virtual void unmapped(const Mapping& /*mapping*/) {}
  virtual void after_edit(const Edit& /*edit*/) {}

  /// Without the lock, but from one thread at a time.
  virtual void before_copy(const Copy& /*copy*/) {}
  /// From the driver's thread, without the lock. The host's thread waits.
  virtual void note(const wire::MemoryNote& /*note*/) {}
};

/// Sees instructions after the observer does, and comes and goes without disturbing it.
class Lookout {
 public:
  virtual ~Lookout() = default;

  /// Any thread may ask. Of the result's events, only `wave_runs` comes.
  virtual std::unique_ptr<TurnObserver> make_turn_observer() = 0;
};

}  // namespace wavestep::vgpu
