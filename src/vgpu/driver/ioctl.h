#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>

#include "support/bytes.h"
#include "vgpu/driver/process.h"
#include "wire/kfd.h"

namespace wavestep::vgpu {

/// How one ioctl is served. Handlers give zero or an errno, and trust nothing in the argument.
struct Ioctl {
  uint32_t number = 0;
  int (*serve)(Process& process, ByteSpan argument) = nullptr;
};

/// Makes a table row of a handler that takes the ioctl's own structure. As in the kernel, an
/// argument from a program built with an older or newer header is padded or cut.
template <auto Handler>
constexpr Ioctl handle(uint32_t command) {
  return {wire::ioctl_number(command), [](Process& process, ByteSpan argument) {
            return [&]<class Arguments>(int (*)(Process&, Arguments&)) {
              Arguments typed{};
              const size_t size = std::min(sizeof typed, argument.size());
              std::memcpy(&typed, argument.data(), size);
              const int error = Handler(process, typed);
              std::memcpy(argument.data(), &typed, size);
              return error;
            }(Handler);
          }};
}

/// Null if the driver lacks it.
const Ioctl* find_ioctl(uint32_t number);
/// Its name in the kernel's header, or else its number.
std::string name_of_lacking_ioctl(uint32_t number);

// The families, each in a file of its own.
std::span<const Ioctl> device_ioctls();
std::span<const Ioctl> memory_ioctls();
std::span<const Ioctl> queue_ioctls();
std::span<const Ioctl> event_ioctls();
std::span<const Ioctl> sharing_ioctls();

}  // namespace wavestep::vgpu
