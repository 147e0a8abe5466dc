#pragma once

#include "support/address.h"

namespace wavestep::target::dbgapi {

// The windows of the generic address space. The driver puts them here in every process.
constexpr AddressRange kLocalAperture{0x1'0000'0000'0000, 0x1'0001'0000'0000};
constexpr AddressRange kPrivateAperture{0x2'0000'0000'0000, 0x2'0001'0000'0000};

}  // namespace wavestep::target::dbgapi
