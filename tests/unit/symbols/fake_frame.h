#pragma once

#include <array>
#include <map>

#include "symbols/location.h"

namespace wavestep::symbols {

/// Has only the registers and bytes that a test gives it.
struct FakeFrame : FrameAccess {
  std::map<RegisterId, Bytes> registers;
  std::map<Address, std::byte> memory;
  std::optional<uint64_t> kernel;
  unsigned focus = 3;

  template <class T>
  void store(Address address, const T& value) {
    for (size_t i = 0; i < sizeof value; ++i) memory[address + i] = bytes_of(value)[i];
  }

  /// Gives each lane `base` plus its number.
  void fill_vector(RegisterId id, uint32_t base) {
    std::array<uint32_t, 64> lanes{};
    for (uint32_t& lane : lanes) lane = base++;
    registers[id] = to_bytes(lanes);
  }

  std::optional<Bytes> read_register(RegisterId id) override {
    return registers.contains(id) ? std::optional(registers[id]) : std::nullopt;
  }
  void write_register(RegisterId id, ByteView value) override {
    registers[id].assign(value.begin(), value.end());
  }
  size_t read_memory(Address address, ByteSpan out) override {
    size_t size = 0;
    for (; size < out.size() && memory.contains(address + size); ++size)
      out[size] = memory[address + size];
    return size;
  }
  size_t write_memory(Address address, ByteView data) override {
    for (size_t i = 0; i < data.size(); ++i) memory[address + i] = data[i];
    return data.size();
  }
  unsigned lane() override { return focus; }
  unsigned lane_count() override { return 64; }
  std::optional<uint64_t> kernel_entry() override { return kernel; }
};

}  // namespace wavestep::symbols
