#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

namespace wavestep {

using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;
using ByteSpan = std::span<std::byte>;

template <class T>
  requires std::is_trivially_copyable_v<T>
ByteView bytes_of(const T& object) {
  return std::as_bytes(std::span(&object, 1));
}

template <class T>
  requires std::is_trivially_copyable_v<T>
ByteSpan writable_bytes_of(T& object) {
  return std::as_writable_bytes(std::span(&object, 1));
}

template <class T>
Bytes to_bytes(const T& object) {
  const ByteView view = bytes_of(object);
  return {view.begin(), view.end()};
}

/// The first eight bytes or fewer, as a little-endian number.
inline uint64_t to_unsigned(ByteView bytes) {
  uint64_t value = 0;
  std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof value),
              writable_bytes_of(value).begin());
  return value;
}

}  // namespace wavestep
