#include "vgpu/isa/mode.h"

#include <pmmintrin.h>

#include "vgpu/isa/execution.h"

namespace wavestep::vgpu {
namespace {

/// The SSE control bits that make the host round and flush as `mode` asks.
unsigned host_float_control(uint32_t mode, Kind kind) {
  constexpr std::array<unsigned, 4> kRounding = {_MM_ROUND_NEAREST, _MM_ROUND_UP, _MM_ROUND_DOWN,
                                                 _MM_ROUND_TOWARD_ZERO};
  const bool single = kind == Kind::Float || kind == Kind::PackedFloat;
  const unsigned denormals = denormal_mode(mode, kind);
  return _MM_MASK_MASK | kRounding[mode >> (single ? 0 : 2) & 3] |
         ((denormals & 1) != 0 ? 0 : _MM_DENORMALS_ZERO_ON) |
         ((denormals & 2) != 0 ? 0 : _MM_FLUSH_ZERO_ON);
}

void execute_in_float_mode(Execution& x, const Instruction& in) {
  const Type type =
      in.operation->result.is_float() ? in.operation->result : in.operation->sources[0];
  if (!type.is_float()) return in.handler(x, in);
  const unsigned usual = _mm_getcsr();
  _mm_setcsr(host_float_control(x.wave->mode, type.kind));
  in.handler(x, in);
  _mm_setcsr(usual);
}

/// Adds the index in M0 to the operands that M0 names. As on hardware, a source that is then out of
/// range reads v0, and such a result is dropped.
Instruction with_indexed_registers(const WaveState& wave, Instruction in) {
  constexpr unsigned kFirstEnable = 12, kDroppedResult = 8;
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
    if (in.destination.index + step + in.operation->result.dwords <= wave.vgpr_count) {
      in.destination.index += step;
    } else {
      in.destination = {File::Temporary, kDroppedResult};
    }
  }
  return in;
}

}  // namespace

void adopt_mode(Execution& x) {
  const WaveState& wave = *x.wave;
  const bool usual = ((wave.mode ^ kDefaultMode) & (kModeFloat | kModeGprIndex)) == 0;
  x.vgpr_limit = usual ? wave.vgpr_count : 0;
  x.agpr_limit = usual ? wave.agpr_count : 0;
}

void execute_carefully(Execution& x, const Instruction& in) {
  const WaveState& wave = *x.wave;
  if (in.vgprs > wave.vgpr_count || in.agprs > wave.agpr_count) {
    x.stop(StopReason::IllegalInstruction);
  } else if (!in.vector_alu || in.operation->has(Matrix)) {
    in.handler(x, in);
  } else if ((wave.mode & kModeGprIndex) != 0) {
    execute_in_float_mode(x, with_indexed_registers(wave, in));
  } else {
    execute_in_float_mode(x, in);
  }
}

}  // namespace wavestep::vgpu
