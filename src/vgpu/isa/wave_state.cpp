#include "vgpu/isa/wave_state.h"

#include "support/error.h"

namespace wavestep::vgpu {
namespace {

constexpr unsigned kFewestSgprs = 102;  ///< Of any target.

/// The bytes that hold a register, or none for one that is absent or computed.
ByteView storage_of(const WaveState& wave, RegisterId id) {
  const auto scalars = [&](unsigned first, unsigned count) {
    return std::as_bytes(std::span(wave.scalars).subspan(first, count));
  };
  const auto row = [&](unsigned index) {
    return std::as_bytes(std::span(wave.rows[index]).first(wave.lane_count));
  };
  const unsigned lanes = wave.lane_count;
  if (id == amdgpu::exec(lanes)) return scalars(kExec, lanes / 32);
  if (id == amdgpu::vcc(lanes)) return scalars(kVcc, lanes / 32);
  switch (id) {
    case amdgpu::kPc: return bytes_of(wave.pc);
    case amdgpu::kFlatScratch: return scalars(kFlatScratch, 2);
    case amdgpu::kM0: return scalars(kM0, 1);
    case amdgpu::kMode: return bytes_of(wave.mode);
    case amdgpu::kTrapStatus: return bytes_of(wave.trap_status);
    default: break;
  }
  if (const unsigned index = id - amdgpu::vgpr(0, lanes); index < wave.vgpr_count) {
    return row(index);
  }
  if (const unsigned index = id - amdgpu::agpr(0, lanes); index < wave.agpr_count) {
    return row(wave.vgpr_count + index);
  }
  for (unsigned index = 0; index < wave.arch->sgprs; ++index) {
    if (id == amdgpu::sgpr(index)) return scalars(index, 1);
  }
  return {};
}

}  // namespace

void WaveState::assign(const Arch& target, unsigned lanes) {
  arch = &target;
  lane_count = lanes;
  all_lanes = first_lanes(lanes);
}

void WaveState::reset(unsigned vgprs, unsigned agprs) {
  pc = 0;
  // With a constant size GCC uses a string instruction, which is slow to start.
  std::fill_n(scalars.begin(), arch->sgprs, 0);
  std::fill(scalars.begin() + kFewestSgprs, scalars.end(), 0);
  scc = false;
  mode = kDefaultMode;
  trap_status = 0;
  hardware_id = 0;
  gpu = 0;
  vgpr_count = std::min(vgprs, amdgpu::kMaxVgprs);
  agpr_count = std::min(agprs, amdgpu::kMaxVgprs);
  if (rows.size() < vgpr_count + agpr_count) rows.resize(vgpr_count + agpr_count);
  private_memory = {};
  calls.clear();
  unrecorded_calls = 0;
  trapped_at = 0;
  shown_at = 0;
  awaited_round = 0;
}

uint32_t WaveState::status() const {
  constexpr uint32_t kScc = 1, kTrapEnabled = 1 << 6, kExecZero = 1 << 9, kVccZero = 1 << 10,
                     kValid = 1 << 16;
  return (scc ? kScc : 0) | (exec() == 0 ? kExecZero : 0) | (mask(kVcc) == 0 ? kVccZero : 0) |
         kTrapEnabled | kValid;
}

std::optional<Bytes> WaveState::read_register(RegisterId id) const {
  if (id == amdgpu::kStatus) return to_bytes(status());
  if (id == amdgpu::kScc) return to_bytes(uint32_t{scc});
  const ByteView storage = storage_of(*this, id);
  if (storage.empty()) return std::nullopt;
  return Bytes(storage.begin(), storage.end());
}

void WaveState::write_register(RegisterId id, ByteView value) {
  if (id == amdgpu::kScc) {
    scc = to_unsigned(value) != 0;
    return;
  }
  const ByteView storage = storage_of(*this, id);
  if (storage.empty()) fail("The wave has no writable register number {}.", id);
  if (storage.size() != value.size()) {
    fail("The register holds {} bytes, not {}.", storage.size(), value.size());
  }
  std::ranges::copy(value, const_cast<std::byte*>(storage.data()));
}

}  // namespace wavestep::vgpu
