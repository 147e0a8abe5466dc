#pragma once

#include <bitset>
#include <cstdint>

#include "vgpu/isa/instruction.h"
#include "vgpu/isa/memory_port.h"

// How checks watch waves run. Observed waves have traces of their own, so the others pay nothing.

namespace wavestep::vgpu {

// All registers in one sequence: VGPRs, AGPRs, `WaveState::scalars`, SCC, and the row in which one
// half of a dual issue may wait for the other.
constexpr unsigned kFirstAgprSlot = amdgpu::kMaxVgprs, kFirstScalarSlot = 2 * amdgpu::kMaxVgprs;
constexpr unsigned kSccSlot = kFirstScalarSlot + kScalarCount, kTemporarySlot = kSccSlot + 1;
constexpr unsigned kSlotCount = kTemporarySlot + 1;

using RegisterSet = std::bitset<kSlotCount>;

/// `file` is one of registers.
constexpr unsigned slot_of(File file, unsigned index) {
  if (file == File::Temporary) return kTemporarySlot;
  return index + (file == File::Scalar   ? kFirstScalarSlot
                  : file == File::Vector ? 0
                                         : kFirstAgprSlot);
}

/// What some lanes of one instruction are about to do to one memory. It may be about to fault.
/// An instruction makes several if it has two addresses, or flat ones that lead different ways.
struct Access {
  const Instruction& instruction;
  const WaveState& wave;
  /// Never `Flat`. Local and private addresses are offsets, in the workgroup's and the lane's own.
  Space space;
  Direction direction;
  unsigned size;  ///< Bytes for each lane.
  /// A scalar access has the active lanes, or lane 0 if there are none.
  const Addresses& addresses;
  bool is_scalar = false;
  /// The first register that a store takes its data from, or that a load or atomic fills. None if
  /// there is none, or if the data is converted on its way.
  Destination registers;
  const Row* data = nullptr;  ///< Of a vector store or atomic. Mind `Movement::part`.
  MemoryPort& port;

  uint64_t address(unsigned lane) const { return wrapped(addresses.distance(lane)); }
  /// From the first byte of the lowest lane to the last of the highest. All memory if they are
  /// `Far` apart.
  AddressRange extent() const {
    if (addresses.pattern == Pattern::Far) return {0, UINT64_MAX};
    const uint64_t lowest = wrapped(addresses.least);
    const uint64_t count = int64_t{addresses.greatest} - addresses.least + size;
    return lowest + count > lowest ? AddressRange{0, count} + lowest : AddressRange{0, UINT64_MAX};
  }
  /// Whether the lanes are known to touch every byte of the extent.
  bool is_solid() const;
  /// Of an atomic, without its result.
  Transfer transfer() const;
  /// What global or local memory holds in the extent. Null unless it is all in this process.
  const std::byte* contents() const { return port.peek(space, extent()); }

 private:
  uint64_t wrapped(int64_t distance) const {
    const uint64_t sum = addresses.origin + distance;
    return space == Space::Global ? sum : static_cast<uint32_t>(sum);
  }
};

/// In ascending order of precedence.
enum class Verdict : uint8_t {
  GoOn,
  Follow,  ///< The observer has added to the registers that it follows.
  Spare,   ///< That may be so too, and it has lanes for the access to leave out.
  /// The run ends with `StopReason::Finding`, once all observers have seen the instruction.
  Stop,
};

/// Is shown instructions before they have any effect, and each only once: one at which a wave has
/// stopped, for whatever reason, completes unseen. It serves one interpreter.
class InstructionObserver {
 public:
  virtual ~InstructionObserver() = default;

  virtual Verdict before_access(const Access& access) = 0;
  /// For an instruction that maintains a cache, or that tries a step of global wave sync.
  virtual void before_fence(const Instruction& /*in*/) {}
  virtual void before_clock() {}
  /// The wave goes back to its caller, and has its stack pointer already.
  virtual void before_return(const WaveState& /*wave*/) {}

  /// The registers of the wave that is about to run whose values it follows. It may change the set
  /// during the run. While that is empty, instructions that touch no memory run at full speed.
  /// Only the first observer that has such a set may give `Follow` or `Spare`.
  virtual const RegisterSet* followed_registers() { return nullptr; }
  /// At least for each instruction that touches a followed register, before its accesses. Dual
  /// issue and relative register numbers are resolved: see `each_part` in operands.h.
  virtual Verdict before_instruction(Execution& /*x*/, const Instruction& /*in*/) {
    return Verdict::GoOn;
  }
  /// After `Spare`. A scalar access is left out altogether.
  virtual LaneMask take_spared_lanes() { return 0; }
  /// The instruction for which it gave `Follow` or `Spare` is complete.
  virtual void after_instruction() {}
};

}  // namespace wavestep::vgpu
