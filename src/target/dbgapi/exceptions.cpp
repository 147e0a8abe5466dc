#include "target/dbgapi/exceptions.h"

#include <array>
#include <set>
#include <vector>

#include "target/dbgapi/access.h"

namespace wavestep::target::dbgapi {
namespace {

using Cause = abi::WaveStopReason;

struct Meaning {
  Cause cause;
  WaveStopReason reason;
  abi::Exception for_runtime;
};

constexpr std::array<Meaning, 7> kMeanings{{
    {Cause::ApertureViolation, WaveStopReason::ApertureViolation,
     abi::Exception::WaveApertureViolation},
    {Cause::MemoryViolation, WaveStopReason::MemoryFault, abi::Exception::WaveMemoryViolation},
    {Cause::IllegalInstruction, WaveStopReason::IllegalInstruction,
     abi::Exception::WaveIllegalInstruction},
    {Cause::AssertTrap, WaveStopReason::Abort, abi::Exception::WaveAbort},
    {Cause::Trap, WaveStopReason::OtherTrap, abi::Exception::WaveTrap},
    {Cause::EccError, WaveStopReason::OtherTrap, abi::Exception::WaveTrap},
    {Cause::FatalHalt, WaveStopReason::OtherTrap, abi::Exception::WaveTrap},
}};

/// In the order of `WaveStop::arithmetic_causes`.
constexpr std::array kArithmetic{
    Cause::FpInvalidOperation, Cause::FpInputDenormal, Cause::FpDivideBy0, Cause::FpOverflow,
    Cause::FpUnderflow,        Cause::FpInexact,       Cause::IntDivideBy0};

/// Blames the lanes whose address `is_bad`. Gives whether there are any.
bool blame(WaveStop& stop, const Access& access, auto is_bad) {
  if (!access.parts) return false;
  for (const auto& [lane, address] : *access.parts) {
    if (address.space != AddressSpace::Global || !is_bad(address.offset)) continue;
    if (stop.fault_lanes == 0) stop.fault_address = address.offset;
    stop.fault_lanes |= lane_bit(lane);
  }
  if (stop.fault_lanes == 0) return false;
  stop.culprit = access.pc;
  stop.fault_is_write = access.instruction.writes;
  return true;
}

/// Whether the addresses that are not a driver's all lie in one mapping. Memory that the GPU can
/// use may be the host's own as well, so of several mappings any one could be at fault.
bool has_one_host_mapping(const Access& access, Memory& memory) {
  std::set<uint64_t> mappings;
  for (const auto& [lane, address] : access.parts.value_or(std::vector<Access::Part>())) {
    const HostMapping* const mapping = memory.mapping_at(address.offset);
    if (mapping != nullptr && !mapping->is_shared) mappings.insert(mapping->range.begin);
  }
  return mappings.size() == 1;
}

// The library has no address for a fault. An instruction is blamed only for an address that the
// process's mappings show to be bad, so what is said holds even if the wave has run on a little.
void find_bad_access(const HaltedWave& wave, bool is_precise, WaveStop& stop) {
  Memory& memory = wave.global_memory();
  if (!memory.is_in_use(wave.pc())) {
    stop.fault_address = wave.pc();
    return;
  }
  stop.is_late = true;
  const auto is_missing = [&](uint64_t address) { return !memory.exists(address); };
  const std::optional<Access> last = Access::last(wave);
  if (last && blame(stop, *last, is_missing)) return;
  // With XNACK the wave stays at the instruction, to try it again. A load before it may have been
  // the one to fault and leave it a bad address, though.
  const std::optional<Access> next = Access::next(wave);
  const bool is_last_cleared = !last || last->parts;
  if (next && is_last_cleared && blame(stop, *next, is_missing)) return;
  if (!last || !is_precise) return;

  stop.culprit = last->pc;
  stop.fault_is_write = last->instruction.writes;
  if (last->instruction.kind == MemoryInstruction::Kind::Scratch) {
    stop.fault_is_private_overrun = true;
  } else if (has_one_host_mapping(*last, memory)) {
    blame(stop, *last, [&](uint64_t address) { return memory.device_bytes_at(address, 1) == 0; });
  }
}

}  // namespace

std::optional<Exception> exception_of(const HaltedWave& wave, Cause reasons, bool is_precise) {
  WaveStop stop{.wave = wave.id()};
  for (const auto& [cause, reason, for_runtime] : kMeanings) {
    if (!has(reasons, cause)) continue;
    stop.reason = reason;
    if (cause == Cause::ApertureViolation || cause == Cause::MemoryViolation) {
      find_bad_access(wave, is_precise, stop);
    }
    return Exception{stop, for_runtime};
  }
  for (size_t bit = 0; bit < kArithmetic.size(); ++bit) {
    if (has(reasons, kArithmetic[bit])) stop.arithmetic_causes |= 1U << bit;
  }
  if (stop.arithmetic_causes == 0) return std::nullopt;
  stop.reason = WaveStopReason::ArithmeticException;
  stop.is_late = true;
  return Exception{stop, abi::Exception::WaveMathError};
}

}  // namespace wavestep::target::dbgapi
