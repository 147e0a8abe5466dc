#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>

// What the C++ library would give, if the shim could depend on it.

namespace wavestep::shim {

/// As realloc, but ends the process when there is no memory, as HIP's own `new` would.
void* reallocate(void* memory, size_t size);
/// Memory that costs nothing until it is touched. Never freed.
void* reserve_zeros(size_t size);

template <class T>
T* make(const T& value) {
  return &(*static_cast<T*>(reallocate(nullptr, sizeof(T))) = value);
}

inline uint64_t address_of(const void* object) { return reinterpret_cast<uintptr_t>(object); }

template <class T>
T* object_at(uint64_t address) {
  return reinterpret_cast<T*>(address);
}

/// Holds the one lock on the log's tables. Nothing calls into HIP with it.
class [[nodiscard]] LogLock {
 public:
  LogLock();
  LogLock(const LogLock&) = delete;
  LogLock& operator=(const LogLock&) = delete;
  ~LogLock();
};

/// A map from numbers to numbers, in which zero is no value. It has no destructor, so that it can
/// be used until the process ends.
class Table {
 public:
  uint64_t find(uint64_t key) const;
  /// Both give the value that was there.
  uint64_t set(uint64_t key, uint64_t value);
  uint64_t erase(uint64_t key);
  void clear();

 private:
  void* root_ = nullptr;
};

template <class T>
class Array {
 public:
  Array() = default;
  explicit Array(size_t size) { resize(size); }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() { std::free(data_); }

  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  size_t size() const { return size_; }
  T& operator[](size_t index) const { return data_[index]; }

  void resize(size_t size) {
    if (size > capacity_) {
      capacity_ = 2 * size;
      data_ = static_cast<T*>(reallocate(data_, capacity_ * sizeof(T)));
    }
    while (size_ < size) data_[size_++] = T{};
    size_ = size;
  }
  void add(const T& element) {
    resize(size_ + 1);
    data_[size_ - 1] = element;
  }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace wavestep::shim
