#pragma once

#include <string>
#include <string_view>

#include "findings/finding.h"
#include "vgpu/isa/memory_port.h"

// How findings about memory are put.

namespace wavestep::vgpu {

AddressSpace address_space_of(Space space);

/// "write of 4 bytes"
std::string deed_of(Direction direction, uint64_t size);

/// For some bytes that do not lie within `bounds`: "DEED, 0 bytes past the end of MEMORY".
std::string describe_overrun(std::string_view deed, AddressRange bytes, AddressRange bounds,
                             std::string_view memory = findings::Finding::kMemory);

/// Gives a finding its text, address and object.
void blame_overrun(findings::Finding& finding, std::string_view deed, Address address,
                   uint64_t size, findings::Object object);
void blame_use_after_free(findings::Finding& finding, std::string_view deed, uint64_t address,
                          findings::Object object);

/// How to get a stack of at least `needed` bytes.
std::vector<std::string> stack_advice(unsigned code_object_version, uint64_t needed);

}  // namespace wavestep::vgpu
