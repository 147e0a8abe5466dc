#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "target/dbgapi/access.h"
#include "target/dbgapi/inventory.h"
#include "target/dbgapi/pins.h"
#include "target/dbgapi/watch_plan.h"

namespace wavestep::target::dbgapi {

/// The debugger's watches, on a GPU that has a few coarse watch registers.
///
/// Global and private memory go into the registers, which cover more than was asked for, so each
/// hit is held against the instruction that made it. No register sees local memory: the waves of
/// its workgroup are stepped, and each instruction is looked at beforehand.
class Watches {
 public:
  Watches(Attachment& process, Inventory& inventory, Memory& memory, Pins& pins)
      : process_(process), inventory_(inventory), memory_(memory), pins_(pins) {}

  /// Queues must be suspended, with no event left to take.
  void set(std::span<const Watch> watches);
  /// Likewise. Host memory has been pinned or let go.
  void follow_pins();
  bool empty() const { return watches_.empty(); }
  /// The registers can be set only once the runtime has started. Does that if it is due.
  void follow_runtime();
  std::optional<std::string> gap(WatchId id) const;

  /// Watches are of little use without it, so it is on while there are any.
  void want_precision(bool is_wanted);
  bool is_precise() const { return is_precise_; }

  /// For a wave that a watch register has stopped. Nothing if it has touched only memory nearby.
  std::optional<WaveStop> explain_hit(const HaltedWave& wave) const;
  /// The first byte of a watch in global memory.
  uint64_t address_of(WatchId id) const;

  bool needs_steps_of(WaveId wave) const;
  /// The stop that is due if the wave executes its next instruction.
  std::optional<WaveStop> foresee(const HaltedWave& wave) const;

  /// Whether any lasts only as long as some wave does.
  bool has_mortals() const;
  /// Drops and gives those whose wave or workgroup is not among these.
  std::vector<WatchId> take_ended(std::span<const WaveId> waves);

 private:
  struct Placed {
    Watch watch;
    std::optional<Wave> owner;          ///< Outside global memory.
    std::vector<AddressRange> backing;  ///< In global memory.
  };
  struct Register {
    abi::WatchpointId id{};
    WatchedRange block;  ///< As it was asked for.
    AddressRange range;  ///< As the GPU has it.
  };

  std::vector<AddressRange> backing_of(const Watch& watch) const;
  void program_registers();
  void apply_precision();
  std::optional<WatchedAccess> judge(const Placed& placed, const HaltedWave& wave,
                                     const std::optional<Access>& access, AddressRange block) const;

  Attachment& process_;
  Inventory& inventory_;
  Memory& memory_;
  Pins& pins_;
  std::vector<Placed> watches_;
  std::vector<Register> registers_;
  unsigned runtimes_ended_ = 0;
  bool are_registers_due_ = false;
  bool wants_precision_ = false;
  bool is_precise_ = false;
};

}  // namespace wavestep::target::dbgapi
