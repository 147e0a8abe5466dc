#pragma once

#include <cstdint>

namespace wavestep::context_save {

/// Some bits of a register. With no width it stands for a field that the register lacks.
struct BitField {
  unsigned first = 0;
  unsigned width = 0;

  constexpr uint32_t max() const { return (uint32_t{1} << width) - 1; }
  constexpr uint32_t in(uint32_t word) const { return word >> first & max(); }
  constexpr uint32_t with(uint32_t value) const { return (value & max()) << first; }
  constexpr void set(uint32_t& word, uint32_t value) const {
    word = (word & ~with(max())) | with(value);
  }
};

}  // namespace wavestep::context_save
