#include "vgpu/check/memory/wording.h"

#include "support/counting.h"
#include "support/format.h"

namespace wavestep::vgpu {

AddressSpace address_space_of(Space space) {
  if (space == Space::Private) return AddressSpace::PrivateLane;
  return space == Space::Local ? AddressSpace::Local : AddressSpace::Global;
}

std::string deed_of(Direction direction, uint64_t size) {
  const char* const verb = direction == Direction::Load    ? "read"
                           : direction == Direction::Store ? "write"
                                                           : "atomic update";
  return strfmt("{} of {}", verb, count_bytes(size));
}

std::string describe_overrun(std::string_view deed, AddressRange bytes, AddressRange bounds,
                             std::string_view memory) {
  // An offset below zero has wrapped.
  if (static_cast<int64_t>(bytes.begin - bounds.begin) < 0) {
    return strfmt("{}, {} before the start of {}", deed, count_bytes(bounds.begin - bytes.begin),
                  memory);
  }
  if (bytes.begin >= bounds.end)
    return strfmt("{}, {} past the end of {}", deed, count_bytes(bytes.begin - bounds.end), memory);
  return strfmt("{} that reaches {} past the end of {}", deed, count_bytes(bytes.end - bounds.end),
                memory);
}

void blame_overrun(findings::Finding& finding, std::string_view deed, Address address,
                   uint64_t size, findings::Object object) {
  finding.what = describe_overrun(deed, AddressRange{0, size} + address.offset, object.range);
  finding.address = address;
  finding.object = std::move(object);
}

void blame_use_after_free(findings::Finding& finding, std::string_view deed, uint64_t address,
                          findings::Object object) {
  finding.what = strfmt("{} in {}, which has been freed", deed, findings::Finding::kMemory);
  finding.address = {address};
  finding.object = std::move(object);
}

std::vector<std::string> stack_advice(unsigned code_object_version, uint64_t needed) {
  constexpr uint64_t kMostFromHip = 16 << 10, kMostOfAll = (128 << 10) - 16;
  constexpr std::string_view kFlag = "-mllvm -amdgpu-assume-external-call-stack-size=BYTES";
  if (needed > kMostOfAll) return {strfmt("No GPU gives more than {} bytes.", kMostOfAll)};
  if (code_object_version == 0) return {};
  if (code_object_version < 5) {
    return {strfmt("In code object version {}, the compiler fixes the limit: raise it with {}.",
                   code_object_version, kFlag)};
  }
  return {strfmt("In code object version {}, raise the limit with "
                 "hipDeviceSetLimit(hipLimitStackSize, BYTES) before the launch.",
                 code_object_version),
          strfmt("HIP up to 6.3 gives at most {} bytes that way. For more, build with "
                 "-mcode-object-version=4 {}.",
                 kMostFromHip, kFlag)};
}

}  // namespace wavestep::vgpu
