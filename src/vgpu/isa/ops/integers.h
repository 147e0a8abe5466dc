#pragma once

#include "vgpu/isa/ops/signature.h"

namespace wavestep::vgpu {

template <class T>
T saturate(i64 exact) {
  return std::clamp<i64>(exact, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
}

/// Narrows an exact result: it wraps, or with the clamp bit it saturates.
template <class T, bool Saturates>
T narrow(i64 exact) {
  return Saturates ? saturate<T>(exact) : static_cast<T>(exact);
}

/// Element `index` of a dword that is divided into elements of `Bits` bits.
template <class T, unsigned Bits>
i64 element(u32 packed, unsigned index) {
  return static_cast<T>(packed << (32 - Bits * (index + 1))) >> (32 - Bits);
}

}  // namespace wavestep::vgpu
