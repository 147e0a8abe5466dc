// Where the runtime's idea of the GPU would keep programs from features that work.
//
// HIP says that it has managed memory only if the driver has SVM, and programs ask before they
// allocate. The virtual GPU leaves SVM off, yet its managed memory is shared and coherent.

#include <hsa/hsa.h>
#include <hsa/hsa_ext_image.h>

#include <array>
#include <cstddef>

#include "shim/interpose.h"
#include "shim/padded_blocks.h"
#include "shim/session.h"

namespace wavestep::shim {
namespace {

// Where managedMemory and concurrentManagedAccess are in hipDeviceProp_t, before HIP 6 and since.
// One shim serves both, so no header can say.
using Offsets = std::array<size_t, 2>;
constexpr Offsets kInR0000{772, 780}, kInR0600{652, 676};
constexpr int kConcurrentManagedAccessAttribute = 9, kManagedMemoryAttribute = 24;

using GetProperties = Original<int(std::byte* properties, int device)>;

int get_properties(GetProperties& original, Offsets offsets, std::byte* properties, int device) {
  const int status = original.get() != nullptr ? original(properties, device) : kHipSymbolNotFound;
  if (status == 0 && Session::current() != nullptr) {
    for (const size_t offset : offsets) *reinterpret_cast<int*>(properties + offset) = 1;
  }
  return status;
}

}  // namespace

INTERPOSE int hipGetDeviceProperties(std::byte* properties, int device) {
  static constinit GetProperties original("hipGetDeviceProperties");
  return get_properties(original, kInR0000, properties, device);
}

INTERPOSE int hipGetDevicePropertiesR0000(std::byte* properties, int device) {
  static constinit GetProperties original("hipGetDevicePropertiesR0000");
  return get_properties(original, kInR0000, properties, device);
}

INTERPOSE int hipGetDevicePropertiesR0600(std::byte* properties, int device) {
  static constinit GetProperties original("hipGetDevicePropertiesR0600");
  return get_properties(original, kInR0600, properties, device);
}

INTERPOSE int hipDeviceGetAttribute(int* value, int attribute, int device) {
  DECLARE_ORIGINAL(hipDeviceGetAttribute);
  if (original.get() == nullptr) return kHipSymbolNotFound;
  const int status = original(value, attribute, device);
  if (status == 0 && Session::current() != nullptr &&
      (attribute == kManagedMemoryAttribute || attribute == kConcurrentManagedAccessAttribute)) {
    *value = 1;
  }
  return status;
}

// HIP 5 refuses hipMallocPitch and hipMalloc3D on a GPU that can bind no image, as gfx942 cannot.
INTERPOSE hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute,
                                          void* value) {
  DECLARE_ORIGINAL(hsa_agent_get_info);
  // Programs that look for leaks expect what they have freed to be available.
  constexpr int kAvailableMemory = 0xa015;
  if (static_cast<int>(attribute) == kAvailableMemory) empty_quarantine();
  const hsa_status_t status = original(agent, attribute, value);
  if (status == HSA_STATUS_SUCCESS &&
      static_cast<int>(attribute) == HSA_EXT_AGENT_INFO_MAX_IMAGE_RORW_HANDLES &&
      *static_cast<uint32_t*>(value) == 0 && Session::current() != nullptr &&
      is_in_hip(__builtin_return_address(0)) &&
      find_original("hipGetDevicePropertiesR0600") == nullptr) {
    *static_cast<uint32_t*>(value) = 1;
  }
  return status;
}

}  // namespace wavestep::shim
