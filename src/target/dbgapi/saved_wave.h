#pragma once

#include <map>

#include "target/dbgapi/halted_wave.h"
#include "target/hit_filter.h"

namespace wavestep::target::dbgapi {

/// A wave at a breakpoint, for a filter. Each register and each of its two memories is read at most
/// once, for all lanes.
class SavedWave final : public WaveView {
 public:
  SavedWave(const HaltedWave& state, const Wave& description, const Dispatch& dispatch);

  Dispatch dispatch() override { return dispatch_; }
  std::span<const uint32_t> register_words(RegisterId id) override;
  ByteView local_memory() override;
  ByteView private_memory() override;
  bool read_global(uint64_t address, ByteSpan out) override;

 private:
  ByteView read_once(std::optional<Bytes>& copy, AddressSpace space, size_t size);

  const HaltedWave& state_;
  Dispatch dispatch_;
  std::map<RegisterId, Bytes> registers_;
  std::optional<Bytes> local_;
  std::optional<Bytes> private_;
  std::map<uint64_t, Bytes> global_lines_;
};

}  // namespace wavestep::target::dbgapi
