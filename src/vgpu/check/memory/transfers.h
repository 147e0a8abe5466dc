#pragma once

#include "vgpu/check/memory/host_stores.h"
#include "vgpu/check/memory/private_shadow.h"
#include "vgpu/check/memory/register_shadow.h"

// How accesses move unknown bits between registers and memory. Each function takes the `lanes` that
// lie within the memory, and gives a use that is a finding if there is one.

namespace wavestep::vgpu {

/// An allocation or a workgroup's LDS.
struct SharedShadow {
  Shadow& shadow;
  uint64_t start = 0;
  // Null for LDS.
  CheckedAllocation* allocation = nullptr;
  const HostStores* host_stores = nullptr;
};

Use transfer(const Access& access, LaneMask lanes, const SharedShadow& memory,
             RegisterShadow& registers);
void transfer(const Access& access, LaneMask lanes, PrivateShadow& memory,
              RegisterShadow& registers);
/// For a store to memory that has no shadow.
Use find_computed(const Access& access, LaneMask lanes, const RegisterShadow& registers);
/// Marks what a load gets from `end` on.
void mark_overhang(const Access& access, LaneMask lanes, uint64_t end, RegisterShadow& registers);

/// As a copy engine moves them. Both sides may be null, for memory that counts as written.
void copy_shadow(CheckedAllocation* to, uint64_t to_offset, CheckedAllocation* from,
                 uint64_t from_offset, uint64_t size, const HostStores& host_stores);

}  // namespace wavestep::vgpu
