#include "vgpu/isa/mode.h"

#include <pmmintrin.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "vgpu/isa/exceptions.h"
#include "vgpu/isa/float_mode.h"
#include "vgpu/isa/modifiers.h"
#include "vgpu/isa/step.h"

namespace wavestep::vgpu {
namespace {

/// Runs an instruction with `Around` between its modifiers and its operation's handler.
template <void (*Around)(Execution&, const Instruction&, Handler)>
void interpose(Execution& x, Instruction in) {
  struct Interposed : Operation {
    Handler original;
  };
  Interposed operation{*in.operation, in.operation->handler};
  operation.handler = [](Execution& x, const Instruction& plain) {
    Around(x, plain, static_cast<const Interposed*>(plain.operation)->original);
  };
  in.operation = &operation;
  handler_for(in)(x, in);
}

void examine(Execution& x, Instruction in) {
  if (!heeds_float_mode(*in.operation)) return;
  in.output = {};
  interpose<raise_exceptions>(x, in);
}

/// An instruction that has stopped the wave once completes when the wave is resumed.
bool traps(Execution& x, const Instruction& in) {
  WaveState& wave = *x.wave;
  if (std::exchange(wave.trapped_at, 0) == in.address) return false;
  if (in.dual) {
    examine(x, in.dual->first);
    if (x.flow != Flow::Stop) examine(x, in.dual->second);
  } else {
    examine(x, in);
  }
  if (x.flow == Flow::Stop) wave.trapped_at = in.address;
  return x.flow == Flow::Stop;
}

/// Whole programs are built to flush floats. Where an operation is the host's own arithmetic, the
/// host can do that much faster.
bool host_can_flush(const Operation& operation, uint32_t mode) {
  constexpr uint32_t kFloatBits = 0x33;
  const auto is_other = [](Type type) { return type.is_float() && !is_single(type.kind); };
  return (mode & kFloatBits) == 0 && operation.handler == execute_row_steps &&
         !is_other(operation.result) && std::ranges::none_of(operation.sources, is_other);
}

void execute_one(Execution& x, const Instruction& in) {
  if (!heeds_float_mode(*in.operation) || !needs_float_mode(*in.operation, x.wave->mode)) {
    return handler_for(in)(x, in);
  }
  if (!host_can_flush(*in.operation, x.wave->mode)) return interpose<execute_in_float_mode>(x, in);
  const unsigned usual = _mm_getcsr();
  _mm_setcsr(usual | _MM_DENORMALS_ZERO_ON | _MM_FLUSH_ZERO_ON);
  handler_for(in)(x, in);
  _mm_setcsr(usual);
}

void execute_both(Execution& x, Instruction in) {
  auto halves = std::make_shared<DualIssue>(*in.dual);
  halves->first.handler = halves->second.handler = execute_one;
  in.dual = std::move(halves);
  in.handler(x, in);
}

void execute_vector_alu(Execution& x, const Instruction& in) {
  if ((x.wave->mode & kModeDx10Clamp) == 0 && traps(x, in)) return;
  in.dual ? execute_both(x, in) : execute_one(x, in);
}

}  // namespace

bool indexes_registers(const WaveState& wave) {
  return (wave.mode & kModeGprIndex) != 0 && !wave.arch->is_rdna();
}

std::optional<Instruction> with_indexed_registers(const WaveState& wave, Instruction in) {
  constexpr unsigned kFirstEnable = 12;
  const uint32_t m0 = wave.scalars[kM0];
  const unsigned step = m0 & 0xff;
  const auto enabled = [&](unsigned operand) { return (m0 >> (kFirstEnable + operand) & 1) != 0; };
  for (unsigned index = 0; index < 3; ++index) {
    Source& source = in.sources[index];
    if (source.file != File::Vector || !enabled(index)) continue;
    source.value += step;
    if (source.value + in.operation->sources[index].dwords > wave.vgpr_count) source.value = 0;
  }
  if (in.destination.file == File::Vector && enabled(3)) {
    if (in.destination.index + step + in.operation->result.dwords > wave.vgpr_count) return {};
    in.destination.index += step;
  }
  return in;
}

void adopt_mode(Execution& x) {
  constexpr uint32_t kAffectsResults =
      kModeRounding | kModeDenormals | kModeDx10Clamp | kModeSaturates | kModeGprIndex;
  WaveState& wave = *x.wave;
  const bool usual = ((wave.mode ^ kDefaultMode) & kAffectsResults) == 0;
  x.vgpr_limit = usual ? wave.vgpr_count : 0;
  x.agpr_limit = usual ? wave.agpr_count : 0;
  if ((wave.mode & kModeDx10Clamp) != 0) wave.trapped_at = 0;
}

void execute_carefully(Execution& x, const Instruction& in) {
  const WaveState& wave = *x.wave;
  if (lacks_registers(wave, in)) return stop_as_illegal(x, in);
  if (!in.dual && (!in.vector_alu || in.operation->has(Matrix))) return in.handler(x, in);
  if (!indexes_registers(wave)) return execute_vector_alu(x, in);
  if (const auto indexed = with_indexed_registers(wave, in)) execute_vector_alu(x, *indexed);
}

}  // namespace wavestep::vgpu
