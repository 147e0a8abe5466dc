#include <bit>
#include <cstring>
#include <optional>

#include "vgpu/isa/mode.h"
#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/step.h"

namespace wavestep::vgpu {
namespace {

uint16_t immediate(const Instruction& in) { return in.sources[0].value; }

template <bool (*Condition)(const WaveState&), bool Wanted>
constexpr Operation cbranch(std::string_view name) {
  return {.name = name,
          .handler =
              [](Execution& x, const Instruction&) {
                if (Condition(*x.wave) == Wanted) x.flow = Flow::Branch;
              },
          .step =
              [](Execution& x, Step* step) {
                return Condition(*x.wave) == Wanted ? leave_trace(x, step, Flow::Branch)
                                                    : next(x, step);
              }};
}

template <Handler Function>
constexpr Operation pausing(std::string_view name) {
  return {.name = name, .handler = Function, .step = [](Execution& x, Step* step) {
            Function(x, *step->instruction);
            return step;
          }};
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

// Fork and join keep the paths that are yet to run on a stack in the first SGPRs. Each entry is a
// mask and an address, and MODE has the number of entries.
constexpr unsigned kForkDepthShift = 29;

void fork_wave(Execution& x, LaneMask condition, uint64_t target, uint64_t next) {
  WaveState& wave = *x.wave;
  const LaneMask taken = condition & x.exec(), others = ~condition & x.exec();
  if (others == 0 || taken == 0) return jump(x, others == 0 ? target : next);
  const bool waits = std::popcount(others) < std::popcount(taken);  // The smaller part goes first.
  const unsigned entry = 4 * (wave.mode >> kForkDepthShift);
  wave.set_pair(entry, waits ? taken : others);
  wave.set_pair(entry + 2, waits ? target : next);
  wave.mode += 1U << kForkDepthShift;
  wave.set_exec(waits ? others : taken);
  jump(x, waits ? next : target);
}

void fork_to_register(Execution& x, const Instruction& in) {
  fork_wave(x, x.scalar_pair(in.sources[0]), x.scalar_pair(in.sources[1]), in.next_address());
}
void fork_to_offset(Execution& x, const Instruction& in) {
  fork_wave(x, x.scalar_pair(in.sources[0]), in.address + in.offset, in.next_address());
}

void join(Execution& x, const Instruction& in) {
  WaveState& wave = *x.wave;
  if (wave.mode >> kForkDepthShift == x.scalar(in.sources[0])) return;
  wave.mode -= 1U << kForkDepthShift;
  const unsigned entry = 4 * (wave.mode >> kForkDepthShift);
  wave.set_exec(wave.pair(entry));
  jump(x, wave.pair(entry + 2));
}

void endpgm(Execution& x, const Instruction&) { x.pause(StopReason::Ended); }
void barrier(Execution& x, const Instruction&) { x.pause(StopReason::Barrier); }
void sleep(Execution& x, const Instruction&) { x.pause(StopReason::Yield); }

void trap(Execution& x, const Instruction& in) {
  x.trap_id = static_cast<uint8_t>(immediate(in));
  x.stop(StopReason::Trap);
}

void setkill(Execution& x, const Instruction& in) {
  if ((immediate(in) & 1) != 0) endpgm(x, in);
}

void sendmsg(Execution& x, const Instruction& in) {
  constexpr unsigned kInterrupt = 1, kReleaseVgprs = 3;
  const bool is_rdna = x.wave->arch->is_rdna();
  const unsigned message = immediate(in) & (is_rdna ? 0xff : 15);
  if (message == kInterrupt) return x.gate.interrupt(x.wave->scalars[kM0]);
  // The wave keeps its registers for the debugger.
  if (!is_rdna || message != kReleaseVgprs) stop_as_unimplemented(x, in);
}

void sendmsg_rtn(Execution& x, const Instruction& in) {
  constexpr unsigned kRealTime = 0x83;
  if (immediate(in) != kRealTime) return stop_as_unimplemented(x, in);
  const uint64_t time = x.gate.real_time_clock();
  std::memcpy(&x.wave->scalars[in.destination.index], &time,
              size_t{4} * in.operation->result.dwords);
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
  Outstanding = 7,  ///< IB_STS: the counts that s_waitcnt waits for.
  MemoryBases = 15,
  Chiplet = 20,  ///< XCC_ID, on CDNA3.
  // On RDNA.
  FlatScratchLow = 20,
  FlatScratchHigh = 21,
  Id1 = 23,
  Id2 = 24,
  Cycles = 29,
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

std::optional<uint32_t> read_rdna_register(const Execution& x, HardwareRegister id) {
  constexpr uint32_t kCyclesMask = 0xfffff;
  switch (id) {
    case HardwareRegister::FlatScratchLow: return x.wave->scalars[kFlatScratch];
    case HardwareRegister::FlatScratchHigh: return x.wave->scalars[kFlatScratch + 1];
    case HardwareRegister::Id1: return x.wave->hardware_id;
    case HardwareRegister::Id2: return 0;
    case HardwareRegister::Cycles: return x.gate.shader_clock() & kCyclesMask;
    default: return std::nullopt;
  }
}

std::optional<uint32_t> read_hardware_register(const Execution& x, HardwareRegister id) {
  const WaveState& wave = *x.wave;
  switch (id) {
    case HardwareRegister::Mode: return wave.mode;
    case HardwareRegister::Status: return wave.status();
    case HardwareRegister::TrapStatus: return wave.trap_status;
    case HardwareRegister::Id: return wave.hardware_id;
    case HardwareRegister::Outstanding: return 0;
    case HardwareRegister::MemoryBases:
      return kPrivateAperture.begin >> 48 | kLocalAperture.begin >> 48 << 16;
    default: break;
  }
  if (wave.arch->encoding == Encoding::Cdna3 && id == HardwareRegister::Chiplet) return 0;
  return wave.arch->is_rdna() ? read_rdna_register(x, id) : std::nullopt;
}

void getreg(Execution& x, const Instruction& in) {
  const HardwareField field(immediate(in));
  const std::optional<uint32_t> value = read_hardware_register(x, field.id);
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
  // RDNA gives this bit to the performance counters.
  if (x.wave->arch->is_rdna()) x.wave->mode &= ~kModeGprIndex;
  adopt_mode(x);
}

template <unsigned Offset>
void set_float_mode(Execution& x, const Instruction& in) {
  set_bits(x.wave->mode, Offset, 15, immediate(in));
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
    cbranch<scc, false>("s_cbranch_scc0"),
    cbranch<scc, true>("s_cbranch_scc1"),
    cbranch<vccz, true>("s_cbranch_vccz"),
    cbranch<vccz, false>("s_cbranch_vccnz"),
    cbranch<execz, true>("s_cbranch_execz"),
    cbranch<execz, false>("s_cbranch_execnz"),
    {"s_getpc_b64", getpc, kB64},
    {"s_setpc_b64", setpc, kNone, {kB64}},
    {"s_swappc_b64", swappc, kB64, {kB64}},
    {"s_call_b64", call, kB64},
    {"s_cbranch_g_fork", fork_to_register, kNone, {kB64, kB64}},
    {"s_cbranch_i_fork", fork_to_offset, kNone, {kB64, kB32}},
    {"s_cbranch_join", join, kNone, {kB32}},
    pausing<endpgm>("s_endpgm"),
    {"s_endpgm_saved", endpgm},
    {"s_endpgm_ordered_ps_done", endpgm},
    {"s_setkill", setkill},
    {"s_code_end", stop_as_illegal},
    pausing<barrier>("s_barrier"),
    {"s_sleep", sleep},
    {"s_trap", trap},
    {"s_sendmsg", sendmsg},
    {"s_sendmsg_rtn_b32", sendmsg_rtn, kB32, {}, Message},
    {"s_sendmsg_rtn_b64", sendmsg_rtn, kB64, {}, Message},
    {"s_memtime", memtime, kB64},
    {"s_memrealtime", memrealtime, kB64},
    {"s_getreg_b32", getreg, kB32},
    {"s_setreg_b32", setreg, kNone, {kB32, kB32}},
    {"s_setreg_imm32_b32", setreg, kNone, {kB32, kB32}, LiteralValue},
    {"s_round_mode", set_float_mode<0>},
    {"s_denorm_mode", set_float_mode<4>},
    {"s_set_gpr_idx_on", set_gpr_idx_on, kNone, {kB32}},
    {"s_set_gpr_idx_off", set_gpr_idx_off},
    {"s_set_gpr_idx_idx", set_gpr_idx_idx, kNone, {kB32}},
    {"s_set_gpr_idx_mode", set_gpr_idx_mode},

    // Every instruction is complete before the next starts, and there is no timing to tune.
    {"s_nop", do_nothing},
    {"s_waitcnt", do_nothing},
    {"s_waitcnt_vscnt", do_nothing},
    {"s_waitcnt_vmcnt", do_nothing},
    {"s_waitcnt_expcnt", do_nothing},
    {"s_waitcnt_lgkmcnt", do_nothing},
    {"s_waitcnt_depctr", do_nothing},
    {"s_wait_idle", do_nothing},
    {"s_wait_event", do_nothing},
    {"s_delay_alu", do_nothing},
    {"s_clause", do_nothing},
    {"s_set_inst_prefetch_distance", do_nothing},
    {"s_version", do_nothing},
    {"s_wakeup", do_nothing},
    {"s_setprio", do_nothing},
    {"s_incperflevel", do_nothing},
    {"s_decperflevel", do_nothing},
    {"s_ttracedata", do_nothing},
    {"s_ttracedata_imm", do_nothing},
    {"v_pipeflush", do_nothing, kNone, {}, Unmodified},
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
