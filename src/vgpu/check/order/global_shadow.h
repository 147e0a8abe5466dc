#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "findings/order_facts.h"
#include "vgpu/check/order/line.h"
#include "vgpu/check/order/spin_lock.h"
#include "vgpu/device/memory_map.h"
#include "vgpu/device/range_allocator.h"

namespace wavestep::vgpu {

/// The lines of the pages of global memory that have been touched.
class GlobalShadow {
 public:
  struct Page {
    Line& line_at(uint64_t address) { return lines[address % kPageSize / kLineSize]; }

    SpinLock lock;
    bool is_on_host = false;
    std::array<Line, kPageSize / kLineSize> lines;
  };

 private:
  static constexpr uint64_t kChunkPages = 512, kChunkSize = kChunkPages * kPageSize;
  using Chunk = std::array<std::atomic<Page*>, kChunkPages>;

 public:
  /// One thread's way in, which takes no lock for a page that exists.
  class Cursor {
   public:
    explicit Cursor(GlobalShadow& shadow) : shadow_(shadow) {}

    /// Null for memory that is not mapped, and for the runtime's own on the host.
    Page* page_at(uint64_t address) {
      const uint64_t number = address / kChunkSize;
      const Known& known = known_[number % known_.size()];
      Page* page = nullptr;
      if (known.number == number) [[likely]] {
        page = (*known.chunk)[address / kPageSize % kChunkPages].load(std::memory_order_acquire);
      }
      if (page == nullptr) [[unlikely]]
        page = look_up(address);
      return page != &shadow_.ignored_ ? page : nullptr;
    }

   private:
    struct Known {
      uint64_t number = UINT64_MAX;
      Chunk* chunk = nullptr;
    };

    Page* look_up(uint64_t address);

    GlobalShadow& shadow_;
    std::array<Known, 509> known_;
  };

  GlobalShadow(MemoryMap& memory, findings::OrderFacts& facts) : memory_(memory), facts_(facts) {}
  GlobalShadow(const GlobalShadow&) = delete;
  GlobalShadow& operator=(const GlobalShadow&) = delete;
  ~GlobalShadow();

  /// Nobody may be using those pages.
  void forget(AddressRange range);
  /// What the host calls an address. The two differ for memory that it has registered.
  uint64_t host_address(uint64_t address) const;

 private:
  void drop(std::atomic<Page*>& slot);

  MemoryMap& memory_;
  findings::OrderFacts& facts_;
  Page ignored_;
  std::mutex mutex_;
  std::unordered_map<uint64_t, Chunk> chunks_;  ///< Never erased, since cursors point to them.
};

}  // namespace wavestep::vgpu
