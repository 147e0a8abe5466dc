#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "findings/order_facts.h"
#include "vgpu/device/machine.h"
#include "vgpu/isa/wave_state.h"

namespace wavestep::vgpu {

/// An instruction, with the calls that led to it.
struct Site {
  /// What takes debug information or a look at the code to find out.
  struct Nature {
    bool has_source = false;
    bool is_exchange = false;      ///< A swap, or a compare-and-swap that is not part of a sum.
    bool leads_to_update = false;  ///< An atomic other than a sum comes shortly after it.
    bool is_sum = false;  ///< It adds or subtracts, and its outcome depends on all of them.
  };

  /// Whether it comes earlier in the code, calls counted in.
  bool precedes(const Site& other) const;

  uint32_t number = 0;
  uint64_t pc = 0;
  std::vector<uint64_t> return_addresses;  ///< Innermost first.
  /// A load or store is known to be atomic, or to poll.
  std::atomic<bool> synchronises = false;

  std::once_flag is_examined;
  Nature nature;
};

/// Gives sites numbers, from 1.
class Sites {
 public:
  /// One thread's way in, which takes no lock for a site that it has seen lately.
  class Cursor {
   public:
    explicit Cursor(Sites& sites) : sites_(sites) {}

    /// `code_version` tells apart the code that has been loaded at the same address.
    Site& site_at(uint64_t pc, const WaveState& wave, uint64_t code_version) {
      uint64_t key = mix(code_version, pc);
      for (const Call& call : innermost_calls(wave)) key = mix(key, call.return_address);
      Known& known = known_[key >> (64 - kBits)];
      if (known.key != key) [[unlikely]]
        known = {key, &sites_.intern(key, pc, wave)};
      return *known.site;
    }
    /// With its nature, and with `synchronises` set if that can be told from the code.
    Site& examined(uint32_t number);

   private:
    static constexpr unsigned kBits = 12;
    struct Known {
      uint64_t key = 0;
      Site* site = nullptr;
    };

    static uint64_t mix(uint64_t hash, uint64_t value) {
      return (std::rotl(hash, 47) ^ value) * 0x9e37'79b9'7f4a'7c15;
    }

    Sites& sites_;
    std::array<Known, 1 << kBits> known_;
    std::vector<Site*> examined_;
  };

  Sites(Machine& machine, findings::OrderFacts& facts) : machine_(machine), facts_(facts) {}

  Site& operator[](uint32_t number);

 private:
  /// A recursion has more stacks than are worth telling apart.
  static std::span<const Call> innermost_calls(const WaveState& wave) {
    constexpr size_t kDeepest = 24;
    return std::span(wave.calls).last(std::min(wave.calls.size(), kDeepest));
  }

  Site& intern(uint64_t key, uint64_t pc, const WaveState& wave);
  void examine(Site& site);

  Machine& machine_;
  findings::OrderFacts& facts_;
  std::mutex mutex_;
  std::deque<Site> sites_;
  std::unordered_map<uint64_t, Site*> by_key_;
};

}  // namespace wavestep::vgpu
