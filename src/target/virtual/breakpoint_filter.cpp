#include "target/virtual/breakpoint_filter.h"

#include <algorithm>
#include <cstring>

#include "target/virtual/descriptions.h"

namespace wavestep::target {
namespace {

/// A wave in the middle of its turn, seen in place.
class RunningWave final : public WaveView {
 public:
  RunningWave(vgpu::MemoryMap& memory, const vgpu::Workgroup& workgroup, unsigned index)
      : memory_(memory), workgroup_(workgroup), state_(workgroup.waves[index].state) {
    wave = describe(workgroup, index);
    workgroup_size = workgroup.place.size;
    active_lanes = state_.exec() & state_.all_lanes;
    local_aperture = vgpu::kLocalAperture.begin;
    private_aperture = vgpu::kPrivateAperture.begin;
  }

  Dispatch dispatch() override { return describe(*workgroup_.dispatch); }

  std::span<const uint32_t> register_words(RegisterId id) override {
    const unsigned vgpr = id - amdgpu::vgpr(0, wave.lane_count);
    if (vgpr < state_.vgpr_count) return std::span(state_.rows[vgpr]).first(wave.lane_count);
    copy_ = state_.read_register(id).value_or(Bytes());
    return {reinterpret_cast<const uint32_t*>(copy_.data()), copy_.size() / sizeof(uint32_t)};
  }

  ByteView local_memory() override { return workgroup_.lds; }

  ByteView private_memory() override {
    if (private_memory_.empty()) {
      private_memory_ = in_place(state_.private_memory.begin, state_.private_memory.size());
    }
    return private_memory_;
  }

  bool read_global(uint64_t address, ByteSpan out) override {
    const ByteView bytes = in_place(address, out.size());
    if (bytes.empty()) return memory_.read(address, out) == out.size();
    std::memcpy(out.data(), bytes.data(), out.size());
    return true;
  }

 private:
  /// Nothing unless it is all in one mapping, in this process.
  ByteView in_place(uint64_t address, uint64_t size) {
    if (!window_.range.contains(address)) {
      window_ = memory_.translate(address).value_or(vgpu::Window());
    }
    if (window_.host == nullptr || size > window_.range.end - address) return {};
    return {window_.host + (address - window_.range.begin), size};
  }

  vgpu::MemoryMap& memory_;
  const vgpu::Workgroup& workgroup_;
  const vgpu::WaveState& state_;
  vgpu::Window window_;
  ByteView private_memory_;
  Bytes copy_;
};

}  // namespace

vgpu::BreakpointFilter make_breakpoint_filter(vgpu::Machine& machine, HitFilters::BySite filters) {
  if (filters.empty()) return nullptr;
  return [&machine, filters = std::move(filters)](const vgpu::Workgroup& workgroup, unsigned wave) {
    const auto site = filters.find(workgroup.waves[wave].state.pc);
    if (site == filters.end()) return false;
    RunningWave view(machine.memory, workgroup, wave);
    return std::ranges::none_of(site->second,
                                [&](const HitFilter& filter) { return filter.wants(view); });
  };
}

}  // namespace wavestep::target
