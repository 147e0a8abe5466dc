#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "vgpu/isa/code_cache.h"
#include "vgpu/isa/translator.h"

namespace wavestep::vgpu {

/// All that a trace takes for granted: where it starts, and the wave's MODE, registers and lanes,
/// and what observers are to see.
struct TraceKey {
  TraceKey(const WaveState& wave, Scrutiny scrutiny)
      : pc(wave.pc),
        shape(wave.mode | uint64_t{wave.vgpr_count | wave.agpr_count << 12 | wave.lane_count << 24 |
                                   static_cast<unsigned>(scrutiny) << 24}
                              << 32) {}
  bool operator==(const TraceKey&) const = default;

  uint64_t pc;
  uint64_t shape;
};

/// The steps for a path through the code, which takes no conditional branch but can be left at any.
struct Trace {
  TraceKey key;
  int length = 0;  ///< In instructions.
  std::vector<Step> steps;
};

/// What one interpreter has decoded and translated. No other thread sees it, so it needs no lock.
class TraceCache {
 public:
  explicit TraceCache(CodeCache& code) : code_(code) {}

  /// Forgets what is out of date. Nothing else ends the life of an instruction or a trace.
  void refresh() {
    if (code_.changes() != seen_.changes || is_full_) [[unlikely]]
      forget();
  }
  bool has_breakpoint(uint64_t address) const { return seen_.breakpoints.contains(address); }

  // These give null where no memory is mapped.
  const Instruction* instruction_at(uint64_t address);
  /// The trace at the pc of the running wave.
  Trace* trace_for(Execution& x) {
    const TraceKey key(*x.wave, x.scrutiny);
    Trace*& recent = recent_[key.pc / 4 % recent_.size()];
    if (recent == nullptr || recent->key != key) [[unlikely]]
      recent = find_or_make(x, key);
    return recent;
  }

 private:
  struct Hash {
    size_t operator()(const TraceKey& key) const { return key.pc ^ key.shape; }
  };

  void forget();
  Trace* find_or_make(Execution& x, const TraceKey& key);
  std::vector<Station> path_from(uint64_t start);

  CodeCache& code_;
  CodeCache::State seen_;
  std::unordered_map<uint64_t, Instruction> instructions_;

  Translator translator_;
  std::unordered_map<TraceKey, Trace, Hash> traces_;
  std::array<Trace*, 1024> recent_{};
  size_t steps_ = 0;
  bool is_full_ = false;
};

}  // namespace wavestep::vgpu
