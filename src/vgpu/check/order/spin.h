#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "vgpu/check/order/tallies.h"

namespace wavestep::vgpu {

/// The access that a spinning wave seems to depend on.
struct Poll {
  uint64_t pc = 0;
  std::vector<uint64_t> return_addresses;
  Address address;
  uint32_t value = 0;
  LaneMask lanes = 0;
  unsigned rank = 0;  ///< Higher for what is more likely to be meant as a flag or a lock.
};

/// Tells whether one wave goes round in a circle: its registers and private memory come back to
/// what they were, tallies apart, while the memory that it touches stays the same and it reads no
/// clock. It will then do so until someone else writes.
///
/// A wave costs nothing until it has run for long. Then its state is compared, at each pause, with
/// a sample that is taken ever more seldom. Its accesses are followed once that has matched.
class Spin {
 public:
  enum class News : uint8_t {
    None,
    Suspected,  ///< A circle begins here, if it is one.
    Circled,    ///< And the next begins here.
  };

  News pause(const WaveState& wave, ByteView lds, bool at_barrier, Machine& machine) {
    age_ += at_barrier ? 1 : kQuantumAge;
    return age_ < kFirstSample ? News::None : compare(wave, lds, at_barrier, machine);
  }
  void access(const Access& access, MemoryMap& memory);
  /// Makes it worth the time to look for tallies.
  void note_poll() { has_polled_ = true; }
  /// It has seen something new.
  void acquit();

  bool is_suspect() const { return suspicion_ != nullptr; }
  // Of a suspect that has circled.
  const Poll* poll() const { return suspicion_->poll ? &*suspicion_->poll : nullptr; }
  bool passes_barrier() const { return suspicion_->passes_barrier; }

 private:
  static constexpr uint64_t kQuantumAge = 32, kFirstSample = 512;

  struct Suspicion {
    uint64_t private_hash = 0;
    std::unordered_map<uint64_t, uint32_t> words;  ///< All that it touches. LDS has odd keys.
    std::optional<Poll> poll;
    bool passes_barrier = false;
  };

  News compare(const WaveState& wave, ByteView lds, bool at_barrier, Machine& machine);

  uint64_t age_ = 0;
  uint64_t next_sample_ = 0;
  uint64_t patience_ = 0;  ///< How long a circle may be.
  std::unique_ptr<WaveState> sample_;
  std::unique_ptr<Tallies> tallies_;  ///< At the sample's pc.
  bool has_polled_ = false;
  std::unique_ptr<Suspicion> suspicion_;
};

}  // namespace wavestep::vgpu
