#include "target/dbgapi/saved_wave.h"

#include <algorithm>

#include "target/dbgapi/apertures.h"

namespace wavestep::target::dbgapi {

SavedWave::SavedWave(const HaltedWave& state, const Wave& description, const Dispatch& dispatch)
    : state_(state), dispatch_(dispatch) {
  wave = description;
  for (size_t axis = 0; axis < workgroup_size.size(); ++axis) {
    const uint32_t size = dispatch.workgroup[axis];
    workgroup_size[axis] = std::min(size, dispatch.grid[axis] - wave.workgroup[axis] * size);
  }
  active_lanes = state.active_lanes();
  local_aperture = kLocalAperture.begin;
  private_aperture = kPrivateAperture.begin;
}

std::span<const uint32_t> SavedWave::register_words(RegisterId id) {
  const auto [entry, is_new] = registers_.try_emplace(id);
  Bytes& value = entry->second;
  if (is_new) value = state_.read_register(id).value_or(Bytes());
  return {reinterpret_cast<const uint32_t*>(value.data()), value.size() / sizeof(uint32_t)};
}

ByteView SavedWave::read_once(std::optional<Bytes>& copy, AddressSpace space, size_t size) {
  if (!copy) {
    copy.emplace(size);
    copy->resize(state_.read(0, {0, space}, *copy));
  }
  return *copy;
}

ByteView SavedWave::local_memory() {
  return read_once(local_, AddressSpace::Local, dispatch_.local_size);
}

ByteView SavedWave::private_memory() {
  // Most of a large stack is unused. A variable above this is in doubt, and left to the engine.
  constexpr size_t kMostPerLane = 2048;
  const size_t per_lane = std::min<size_t>((dispatch_.private_size + 3) & ~3U, kMostPerLane);
  return read_once(private_, AddressSpace::PrivateWave, per_lane * wave.lane_count);
}

// Lanes mostly read next to each other, so this fetches enough for a wave of them.
bool SavedWave::read_global(uint64_t address, ByteSpan out) {
  constexpr uint64_t kLineSize = 512;
  Memory& memory = state_.global_memory();
  for (std::byte& byte : out) {
    const uint64_t offset = address % kLineSize, start = address - offset;
    const auto [entry, is_new] = global_lines_.try_emplace(start);
    Bytes& line = entry->second;
    if (is_new && memory.is_in_use(start)) {
      line.resize(kLineSize);
      line.resize(memory.read(start, line));
    }
    if (offset >= line.size()) return false;
    byte = line[offset];
    ++address;
  }
  return true;
}

}  // namespace wavestep::target::dbgapi
