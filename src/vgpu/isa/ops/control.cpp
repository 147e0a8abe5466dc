#include <optional>

#include "vgpu/isa/execution.h"
#include "vgpu/isa/mode.h"
#include "vgpu/isa/ops/families.h"

namespace wavestep::vgpu {
namespace {

uint16_t immediate(const Instruction& in) { return in.sources[0].value; }

template <bool (*Condition)(const WaveState&), bool Wanted>
void cbranch(Execution& x, const Instruction&) {
  if (Condition(*x.wave) == Wanted) x.flow = Flow::Branch;
}

bool scc(const WaveState& wave) { return wave.scc; }
bool vccz(const WaveState& wave) { return wave.mask(kVcc) == 0; }
bool execz(const WaveState& wave) { return wave.exec() == 0; }

void branch(Execution& x, const Instruction&) { x.flow = Flow::Branch; }

void jump(Execution& x, uint64_t target) {
  x.wave->pc = target & ~uint64_t{3};
  x.flow = Flow::Jump;
}

void getpc(Execution& x, const Instruction& in) {
  x.wave->set_pair(in.destination.index, in.next_address());
}

void link(Execution& x, const Instruction& in) {
  constexpr unsigned kStackPointer = 32, kFramePointer = 33;
  WaveState& wave = *x.wave;
  if (wave.calls.size() < kMaxCalls) {
    wave.calls.push_back(
        {in.next_address(), wave.scalars[kStackPointer], wave.scalars[kFramePointer], wave.exec()});
  } else {
    ++wave.unrecorded_calls;
  }
  getpc(x, in);
}

void call(Execution& x, const Instruction& in) {
  link(x, in);
  branch(x, in);
}

void swappc(Execution& x, const Instruction& in) {
  jump(x, x.scalar_pair(in.sources[0]));
  link(x, in);
}

/// A return, unless it is a tail call or a long branch.
void setpc(Execution& x, const Instruction& in) {
  constexpr unsigned kReturnAddress = 30;
  WaveState& wave = *x.wave;
  jump(x, x.scalar_pair(in.sources[0]));
  if (wave.unrecorded_calls != 0) {
    if (wave.pc == wave.pair(kReturnAddress)) --wave.unrecorded_calls;
  } else if (!wave.calls.empty() && wave.calls.back().return_address == wave.pc) {
    wave.calls.pop_back();
  }
}

void endpgm(Execution& x, const Instruction&) { x.pause(StopReason::Ended); }
void barrier(Execution& x, const Instruction&) { x.pause(StopReason::Barrier); }
void sleep(Execution& x, const Instruction&) { x.pause(StopReason::Yield); }

void trap(Execution& x, const Instruction& in) {
  x.trap_id = static_cast<uint8_t>(immediate(in));
  x.stop(StopReason::Trap);
}

void sendmsg(Execution& x, const Instruction& in) {
  constexpr unsigned kInterrupt = 1;
  if ((immediate(in) & 15) != kInterrupt) return stop_as_unimplemented(x, in);
  x.gate.interrupt(x.wave->scalars[kM0]);
}

void memtime(Execution& x, const Instruction& in) {
  x.wave->set_pair(in.destination.index, x.gate.shader_clock());
}
void memrealtime(Execution& x, const Instruction& in) {
  x.wave->set_pair(in.destination.index, x.gate.real_time_clock());
}

enum class HardwareRegister : uint8_t {
  Mode = 1,
  Status = 2,
  TrapStatus = 3,
  Id = 4,
  MemoryBases = 15
};

/// The operand of s_getreg and s_setreg.
struct HardwareField {
  explicit HardwareField(uint32_t bits)
      : id(static_cast<HardwareRegister>(bits & 63)),
        offset(bits >> 6 & 31),
        mask(~0U >> (31 - (bits >> 11 & 31))) {}

  HardwareRegister id;
  unsigned offset;
  uint32_t mask;
};

std::optional<uint32_t> read_hardware_register(const WaveState& wave, HardwareRegister id) {
  switch (id) {
    case HardwareRegister::Mode: return wave.mode;
    case HardwareRegister::Status: return wave.status();
    case HardwareRegister::TrapStatus: return wave.trap_status;
    case HardwareRegister::Id: return wave.hardware_id;
    case HardwareRegister::MemoryBases:
      return kPrivateAperture.begin >> 48 | kLocalAperture.begin >> 48 << 16;
  }
  return std::nullopt;
}

void getreg(Execution& x, const Instruction& in) {
  const HardwareField field(immediate(in));
  const std::optional<uint32_t> value = read_hardware_register(*x.wave, field.id);
  if (!value) return stop_as_unimplemented(x, in);
  x.wave->scalars[in.destination.index] = *value >> field.offset & field.mask;
}

void set_bits(uint32_t& word, unsigned offset, uint32_t mask, uint32_t value) {
  word = (word & ~(mask << offset)) | (value & mask) << offset;
}

void setreg(Execution& x, const Instruction& in) {
  const HardwareField field(in.sources[1].value);
  if (field.id != HardwareRegister::Mode && field.id != HardwareRegister::TrapStatus) {
    return stop_as_unimplemented(x, in);
  }
  set_bits(field.id == HardwareRegister::Mode ? x.wave->mode : x.wave->trap_status, field.offset,
           field.mask, x.scalar(in.sources[0]));
  adopt_mode(x);
}

void set_gpr_idx_idx(Execution& x, const Instruction& in) {
  set_bits(x.wave->scalars[kM0], 0, 0xff, x.scalar(in.sources[0]));
}
void set_gpr_idx_mode(Execution& x, const Instruction& in) {
  set_bits(x.wave->scalars[kM0], 12, 15, immediate(in));
}

void set_gpr_idx_on(Execution& x, const Instruction& in) {
  set_gpr_idx_idx(x, in);
  set_bits(x.wave->scalars[kM0], 12, 15, in.offset);
  x.wave->mode |= kModeGprIndex;
  adopt_mode(x);
}

void set_gpr_idx_off(Execution& x, const Instruction&) {
  x.wave->mode &= ~kModeGprIndex;
  adopt_mode(x);
}

constexpr Operation kControl[] = {
    {"s_branch", branch},
    {"s_cbranch_scc0", cbranch<scc, false>},
    {"s_cbranch_scc1", cbranch<scc, true>},
    {"s_cbranch_vccz", cbranch<vccz, true>},
    {"s_cbranch_vccnz", cbranch<vccz, false>},
    {"s_cbranch_execz", cbranch<execz, true>},
    {"s_cbranch_execnz", cbranch<execz, false>},
    {"s_getpc_b64", getpc, kB64},
    {"s_setpc_b64", setpc, kNone, {kB64}},
    {"s_swappc_b64", swappc, kB64, {kB64}},
    {"s_call_b64", call, kB64},
    {"s_endpgm", endpgm},
    {"s_barrier", barrier},
    {"s_sleep", sleep},
    {"s_trap", trap},
    {"s_sendmsg", sendmsg},
    {"s_memtime", memtime, kB64},
    {"s_memrealtime", memrealtime, kB64},
    {"s_getreg_b32", getreg, kB32},
    {"s_setreg_b32", setreg, kNone, {kB32, kB32}},
    {"s_setreg_imm32_b32", setreg, kNone, {kB32, kB32}, LiteralValue},
    {"s_set_gpr_idx_on", set_gpr_idx_on, kNone, {kB32}},
    {"s_set_gpr_idx_off", set_gpr_idx_off},
    {"s_set_gpr_idx_idx", set_gpr_idx_idx, kNone, {kB32}},
    {"s_set_gpr_idx_mode", set_gpr_idx_mode},

    // Every instruction is complete before the next starts, and there is no timing to tune.
    {"s_nop", do_nothing},
    {"s_waitcnt", do_nothing},
    {"s_wakeup", do_nothing},
    {"s_setprio", do_nothing},
    {"s_incperflevel", do_nothing},
    {"s_decperflevel", do_nothing},
    {"s_ttracedata", do_nothing},
    {"v_nop", do_nothing, kNone, {}, Unmodified},
    {"ds_nop", do_nothing},
    // The debug flags that these test are never set.
    {"s_cbranch_cdbgsys", do_nothing},
    {"s_cbranch_cdbguser", do_nothing},
    {"s_cbranch_cdbgsys_or_user", do_nothing},
    {"s_cbranch_cdbgsys_and_user", do_nothing},
};

}  // namespace

void add_control(Catalogue& catalogue) { catalogue.add(kControl); }

}  // namespace wavestep::vgpu
