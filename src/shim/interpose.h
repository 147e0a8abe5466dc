#pragma once

#include <atomic>

// The shim is preloaded into every process that the program starts, shells included. So it has no
// constructors, needs only the C library, and does nothing until a process reaches for the GPU.

/// Marks a function that takes the place of a library's. Everything else in the shim is hidden.
#define INTERPOSE extern "C" [[gnu::visibility("default")]]

namespace wavestep::shim {

/// The definition that the shim hides, or one of the ROCm runtime's even if that was loaded with
/// RTLD_LOCAL. Null if there is none.
void* find_original(const char* name);

/// hipErrorSharedObjectSymbolNotFound, for a program that finds our function but has no HIP.
constexpr int kHipSymbolNotFound = 302;

/// Whether the address is in the HIP library.
bool is_in_hip(const void* address);

/// Calls the function that an interposed one hides, which it looks up on first use.
template <class Function>
class Original {
 public:
  explicit constexpr Original(const char* name) : name_(name) {}

  Function* get() {
    void* address = address_.load(std::memory_order_relaxed);
    if (address == nullptr) address_ = address = find_original(name_);
    return reinterpret_cast<Function*>(address);
  }

  template <class... Arguments>
  auto operator()(Arguments... arguments) {
    return get()(arguments...);
  }

 private:
  const char* name_;
  std::atomic<void*> address_ = nullptr;
};

/// Inside an interposed function, declares `original`.
#define DECLARE_ORIGINAL(function) \
  static constinit ::wavestep::shim::Original<decltype(function)> original(#function)

}  // namespace wavestep::shim
