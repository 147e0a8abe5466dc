#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "vgpu/device/memory_map.h"
#include "vgpu/device/range_allocator.h"

namespace wavestep::vgpu::record {

/// Epochs are numbered from 1.
using EpochNumber = uint64_t;
constexpr EpochNumber kNever = UINT64_MAX;

constexpr uint64_t page_of(uint64_t address) { return address & ~(kPageSize - 1); }

struct PageImage : std::array<std::byte, kPageSize> {
  explicit PageImage(const std::byte* bytes) { std::copy_n(bytes, kPageSize, data()); }

  // From a pool. malloc has an arena for each thread, and would keep a limit's worth in each.
  static void* operator new(size_t size);
  static void operator delete(void* image);
};

/// Gives the system what has been freed, apart from `kept` bytes of page images. Otherwise a
/// history that is first mostly pages and then mostly lists would take its limit for each.
void release_spare_memory(size_t kept);

inline constexpr std::array<std::byte, kPageSize> kZeroPage{};

/// What a page held at the start of an epoch, and until its next version.
struct Version {
  enum class Author : uint8_t { Unknown, Waves, Host, Transfer };

  EpochNumber epoch = 0;
  Author author = Author::Unknown;
  std::unique_ptr<PageImage> image;  ///< Null for zeros, or if a later version has the same bytes.
  const std::byte* shared = kZeroPage.data();

  const std::byte* bytes() const { return image ? image->data() : shared; }
};

/// A page that the GPU has used. Its first version also speaks for all the time before.
class Page {
 public:
  /// Oldest first. Several may have one epoch.
  std::span<const Version> versions() const { return std::span(versions_).subspan(dropped_); }
  const Version& at(EpochNumber epoch) const;
  Version& latest() { return versions_.back(); }

  /// Gives the memory that this takes.
  size_t add(Version version);
  /// Keeps one image for the last two versions if they are alike, and gives the memory that this
  /// frees.
  size_t share_if_unchanged();
  /// Drops what is over before `epoch` begins, and gives the memory that this frees.
  size_t forget_before(EpochNumber epoch);
  size_t memory() const;

  EpochNumber compared_in = 0;  ///< With the real page.
  EpochNumber used_in = 0;      ///< The last whose `Epoch::touches` has it.
  EpochNumber opened_in = 0;    ///< By waves.
  uint32_t touch = 0;           ///< Its place in the last of those lists.
  bool is_code = false;         ///< Decoded once, it is run in epochs that do not touch it.

 private:
  std::vector<Version> versions_;
  size_t dropped_ = 0;
};

/// One mapping, until it goes. Addresses are used again, so they alone do not name a page.
struct Region {
  Mapping mapping;
  EpochNumber gone_in = kNever;
  std::unordered_map<uint64_t, Page> pages;  ///< By address.

  AddressRange range() const { return mapping.window.range; }
  Page* find(uint64_t address) {
    const auto found = pages.find(page_of(address));
    return found != pages.end() ? &found->second : nullptr;
  }
};

/// Calls `visit(address, bytes before it, count)` for each part of the range that is in one page,
/// while that gives true. Gives the bytes that it got through.
template <class Visit>
[[gnu::always_inline]] inline size_t each_part(uint64_t address, size_t size, Visit visit) {
  size_t done = 0;
  while (done < size) {
    const size_t count = std::min(size - done, kPageSize - (address + done) % kPageSize);
    if (!visit(address + done, done, count)) break;
    done += count;
  }
  return done;
}

}  // namespace wavestep::vgpu::record
