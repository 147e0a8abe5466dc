#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "vgpu/isa/interpreter.h"

namespace wavestep::vgpu {

/// One wave in a small address space, where the regions lie apart.
class Rig : public GlobalMemory, public Gate {
 public:
  static constexpr uint64_t kRegionSize = 0x4000;
  static constexpr uint64_t kCode = 0x10000, kData = 0x20000, kReadOnly = 0x30000,
                            kIndirect = 0x40000, kPrivate = 0x50000;
  /// Two regions that meet where the upper half of the address changes.
  static constexpr uint64_t kSeam = uint64_t{1} << 32;
  static constexpr unsigned kPrivateBytesPerLane = 64;

  /// The wave has the target's usual size unless `lanes` says otherwise.
  explicit Rig(std::string_view target = "gfx90a", unsigned lanes = 0) : arch(*find_arch(target)) {
    wave.assign(arch, lanes != 0 ? lanes : arch.wave_size);
    for (const uint64_t begin :
         {kCode, kData, kReadOnly, kIndirect, kPrivate, kSeam - kRegionSize, kSeam}) {
      regions_.push_back({{begin, begin + kRegionSize}, Bytes(kRegionSize)});
    }
    reset_wave();
  }

  /// v0 is the lane's number, and s[96:99] describes the private memory.
  void reset_wave() {
    wave.reset(64, arch.has_agprs ? 64 : 0);
    wave.pc = kCode;
    wave.set_exec(kAllLanes);
    for (unsigned lane = 0; lane < kLanes; ++lane) wave.vgpr(0)[lane] = lane;
    wave.private_memory = {kPrivate, kPrivate + wave.lane_count * kPrivateBytesPerLane};
    wave.set_pair(kFlatScratch, kPrivate);
    wave.set_pair(96, kPrivate | uint64_t{1} << 63);
    wave.set_pair(98, uint64_t{0xe00000} << 32 | 0xffffffff);
  }

  void load(ByteView machine_code, uint64_t address = kCode) {
    std::ranges::copy(machine_code, host(address));
    code.invalidate();
  }

  RunResult resume(uint64_t budget = 100000, FirstBreakpoint first = FirstBreakpoint::Stop) {
    return interpreter_.run(wave, lds, budget, first);
  }

  void observe(InstructionObserver& observer) { interpreter_.observe(std::array{&observer}); }

  uint32_t& dword(uint64_t address) { return *reinterpret_cast<uint32_t*>(host(address)); }

  std::optional<Window> translate(uint64_t address) override {
    for (Region& region : regions_) {
      if (!region.range.contains(address)) continue;
      return Window{region.range, region.range.begin == kIndirect ? nullptr : region.bytes.data(),
                    region.range.begin != kReadOnly};
    }
    return std::nullopt;
  }
  bool read_indirect(uint64_t address, ByteSpan out) override {
    std::copy_n(host(address), out.size(), out.begin());
    return true;
  }
  bool write_indirect(uint64_t address, ByteView data) override {
    std::ranges::copy(data, host(address));
    return true;
  }

  uint64_t shader_clock() override { return 111; }
  uint64_t real_time_clock() override { return 222; }
  void interrupt(uint32_t m0) override { interrupts.push_back(m0); }

  const Arch& arch;
  WaveState wave;
  Bytes lds = Bytes(1024);
  CodeCache code{arch, *this};
  std::vector<uint32_t> interrupts;

 private:
  struct Region {
    AddressRange range;
    Bytes bytes;
  };

  std::byte* host(uint64_t address) {
    const auto region =
        std::ranges::find_if(regions_, [&](const Region& r) { return r.range.contains(address); });
    return &region->bytes.at(address - region->range.begin);
  }

  std::vector<Region> regions_;
  Interpreter interpreter_{*this, code, *this};
};

}  // namespace wavestep::vgpu
