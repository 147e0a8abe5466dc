#pragma once

#include <cstdint>

namespace wavestep {

/// Every layer names a register by its DWARF number.
using RegisterId = uint32_t;

/// From the System V x86-64 ABI.
namespace x86 {
constexpr RegisterId kRax = 0, kRdx = 1, kRcx = 2, kRbx = 3, kRsi = 4, kRdi = 5, kRbp = 6, kRsp = 7;
constexpr RegisterId kR8 = 8, kR9 = 9, kR12 = 12, kR15 = 15, kRip = 16;
constexpr RegisterId kXmm0 = 17, kSt0 = 33, kEflags = 49;
constexpr RegisterId kEs = 50, kCs = 51, kSs = 52, kDs = 53, kFs = 54, kGs = 55;
constexpr RegisterId kFsBase = 58, kGsBase = 59, kMxcsr = 64;
}  // namespace x86

/// From LLVM's AMDGPU usage guide.
namespace amdgpu {
constexpr RegisterId kExec32 = 1, kPc = 16, kExec64 = 17, kStatus = 128, kVcc32 = 512, kVcc64 = 768;
constexpr unsigned kMaxSgprs = 106, kMaxVgprs = 256;

constexpr RegisterId exec(unsigned lanes) { return lanes == 32 ? kExec32 : kExec64; }
constexpr RegisterId vcc(unsigned lanes) { return lanes == 32 ? kVcc32 : kVcc64; }
constexpr RegisterId sgpr(unsigned index) { return index < 64 ? 32 + index : 1024 + index; }
constexpr RegisterId vgpr(unsigned index, unsigned lanes) {
  return (lanes == 32 ? 1536 : 2560) + index;
}
constexpr RegisterId agpr(unsigned index, unsigned lanes) {
  return (lanes == 32 ? 2048 : 3072) + index;
}
constexpr bool is_vector(RegisterId id) { return 1536 <= id && id < 3328; }

constexpr RegisterId kStackPointer = sgpr(32), kFramePointer = sgpr(33);

// DWARF has no numbers for these, so they lie past the end of its table.
constexpr RegisterId kM0 = 4096, kMode = 4097, kTrapStatus = 4098, kFlatScratch = 4099, kScc = 4100;
}  // namespace amdgpu

}  // namespace wavestep
