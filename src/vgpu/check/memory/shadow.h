#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "support/address.h"

namespace wavestep::vgpu {

/// Which bits of a stretch of memory have been written. None has at first.
///
/// One bit for each byte says that all of it has, and nearly all questions end there. The bytes of
/// a second plane, which costs nothing until it is touched, describe those that are partly written.
/// Threads may use it at once for different bytes.
class Shadow {
 public:
  explicit Shadow(uint64_t size);
  Shadow(const Shadow&) = delete;
  Shadow& operator=(const Shadow&) = delete;
  ~Shadow();

  uint64_t size() const { return size_; }
  /// Makes it as new.
  void clear();

  // Ranges are offsets within it, and not empty.
  bool is_written(AddressRange range) const {
    return each_word(range,
                     [](uint64_t& word, uint64_t bits) { return (~load(word) & bits) == 0; });
  }
  void write(AddressRange range) {
    each_word(range, [](uint64_t& word, uint64_t bits) {
      if (bits == ~uint64_t{0}) {
        std::atomic_ref(word).store(bits, std::memory_order_relaxed);
      } else if ((~load(word) & bits) != 0) {
        std::atomic_ref(word).fetch_or(bits);
      }
      return true;
    });
  }

  /// The unwritten bits among up to four bytes.
  uint32_t unwritten(uint64_t offset, unsigned count) const;
  void set_unwritten(uint64_t offset, unsigned count, uint32_t bits);

 private:
  static uint64_t load(uint64_t& word) {
    return std::atomic_ref(word).load(std::memory_order_acquire);
  }

  template <class Visit>
  bool each_word(AddressRange range, Visit visit) const {
    const uint64_t last = (range.end - 1) / 64;
    uint64_t bits = ~uint64_t{0} << range.begin % 64;
    for (uint64_t index = range.begin / 64; index < last; ++index, bits = ~uint64_t{0}) {
      if (!visit(whole_[index], bits)) return false;
    }
    return visit(whole_[last], bits & ~uint64_t{0} >> -range.end % 64);
  }

  size_t bitmap_size() const { return (size_ + 63) / 64 * sizeof(uint64_t); }
  size_t storage_size() const { return bitmap_size() + size_; }

  uint64_t size_;
  uint64_t* whole_;
  uint8_t* partly_;  ///< The written bits of each byte that `whole_` lacks.
  std::atomic<bool> has_partly_written_ = false;
};

}  // namespace wavestep::vgpu
