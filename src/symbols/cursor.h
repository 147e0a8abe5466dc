#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "support/bytes.h"
#include "support/error.h"

namespace wavestep::symbols {

inline std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline ByteView as_bytes(std::string_view text) { return std::as_bytes(std::span(text)); }

/// The low `bits` of a number, with the highest of them as the sign.
inline int64_t sign_extend(uint64_t value, unsigned bits) {
  if (bits == 0 || bits >= 64) return static_cast<int64_t>(value);
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

/// Reads little-endian data that cannot be trusted. Throws `Error` rather than pass the end.
class Cursor {
 public:
  explicit Cursor(ByteView data, uint64_t offset = 0) : data_(data) { seek(offset); }

  uint64_t offset() const { return offset_; }
  bool at_end() const { return offset_ == data_.size(); }
  ByteView rest() const { return data_.subspan(offset_); }

  void seek(uint64_t offset) {
    if (offset > data_.size()) fail("Offset {:#x} is outside the data.", offset);
    offset_ = offset;
  }

  ByteView take(uint64_t size) {
    if (size > rest().size()) fail("The data ends early, at offset {:#x}.", offset_);
    offset_ += size;
    return data_.subspan(offset_ - size, size);
  }

  template <class T>
  T read() {
    T value{};
    std::ranges::copy(take(sizeof value), writable_bytes_of(value).begin());
    return value;
  }

  uint64_t uleb() { return leb(false); }
  int64_t sleb() { return static_cast<int64_t>(leb(true)); }
  /// Bytes that follow their ULEB128 count.
  ByteView block() { return take(uleb()); }

  std::string_view c_string() {
    const std::string_view text = as_text(take(as_text(rest()).find('\0')));
    take(1);
    return text;
  }

 private:
  uint64_t leb(bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift = std::min(shift + 7, 64U)) {
      const auto byte = read<uint8_t>();
      if (shift < 64) value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return is_signed ? sign_extend(value, shift + 7) : value;
    }
  }

  ByteView data_;
  uint64_t offset_ = 0;
};

}  // namespace wavestep::symbols
