#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "support/address.h"
#include "support/bytes.h"
#include "vgpu/isa/global_wave_sync.h"
#include "vgpu/isa/wave_state.h"

// What waves need from the device around them.

namespace wavestep::vgpu {

class PageLender;
struct Addresses;
struct Transfer;

/// The flat addresses that lead into the workgroup's LDS and into the lane's private memory.
constexpr uint64_t kApertureSize = uint64_t{1} << 32;
constexpr AddressRange kLocalAperture{uint64_t{1} << 48, (uint64_t{1} << 48) + kApertureSize};
constexpr AddressRange kPrivateAperture{uint64_t{2} << 48, (uint64_t{2} << 48) + kApertureSize};

/// A stretch of global memory that is mapped in one piece.
struct Window {
  AddressRange range;
  /// Where `range.begin` is in this process, aligned alike. Null for memory that only
  /// `read_indirect` and `write_indirect` can reach.
  std::byte* host = nullptr;
  bool writable = false;
};

/// One process's GPU address space. Called from every worker thread at once.
class GlobalMemory {
 public:
  virtual ~GlobalMemory() = default;

  /// The window around `address`, if it is mapped. Interpreters cache the answer.
  virtual std::optional<Window> translate(uint64_t address) = 0;

  /// Slow, and not atomic. The bytes lie in one window that has no host pointer.
  virtual bool read_indirect(uint64_t address, ByteSpan out) = 0;
  virtual bool write_indirect(uint64_t address, ByteView data) = 0;
  /// The chance to carry out a vector access to such a window for all its lanes at once. It has
  /// been checked, and is never `Far`. False leaves it to the two above.
  virtual bool move_indirect(const Addresses& /*addresses*/, const Transfer& /*transfer*/) {
    return false;
  }
  virtual PageLender* lender() { return nullptr; }

  /// Call after unmapping. Each interpreter drops its windows when it next starts to run a wave,
  /// so a host pointer has to stay harmless until the runs now under way have returned.
  void revoke_windows() { revocations_.fetch_add(1, std::memory_order_release); }
  uint64_t revocations() const { return revocations_.load(std::memory_order_acquire); }

 private:
  std::atomic<uint64_t> revocations_ = 0;
};

/// The only way, memory apart, in which a wave learns of the outside world or signals to it.
/// Called from every worker thread at once.
class Gate {
 public:
  virtual ~Gate() = default;

  virtual uint64_t shader_clock() = 0;     ///< s_memtime
  virtual uint64_t real_time_clock() = 0;  ///< s_memrealtime
  /// s_sendmsg with MSG_INTERRUPT. Device libraries put an event's id in M0.
  virtual void interrupt(uint32_t m0) = 0;

  virtual GlobalWaveSync& wave_sync() { return wave_sync_; }

 private:
  GlobalWaveSync wave_sync_;
};

}  // namespace wavestep::vgpu
