#pragma once

#include <cstdint>

namespace wavestep {

/// Given that an instruction has turned lanes on: whether it turned them all on, as compilers do
/// for a few instructions around a spill. That is not the end of a branch.
constexpr bool enters_whole_wave_mode(uint32_t instruction) {
  // A scalar instruction with one source (SOP1, in every generation), which is the constant -1.
  constexpr uint32_t kFormatAndSource = 0xff8000ff;
  constexpr uint32_t kSop1WithAllOnes = 0xbe8000c1;
  return (instruction & kFormatAndSource) == kSop1WithAllOnes;
}

}  // namespace wavestep
