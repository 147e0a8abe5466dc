// HIP says that it has managed memory only if the driver has SVM, and programs ask before they
// allocate. The virtual GPU leaves SVM off, yet its managed memory works: it is shared and
// coherent.

#include <cstddef>

#include "shim/interpose.h"
#include "shim/session.h"

namespace wavestep::shim {
namespace {

// Where managedMemory is in hipDeviceProp_t before HIP 6 and since. One shim serves both, so no
// header can say.
constexpr size_t kOffsetInR0000 = 772, kOffsetInR0600 = 652;
constexpr int kManagedMemoryAttribute = 24;

using GetProperties = Original<int(std::byte* properties, int device)>;

template <class Query, class... Arguments>
int query_and_affirm(Query& original, void* answer, Arguments... arguments) {
  const int status = original.get() != nullptr ? original(arguments...) : kHipSymbolNotFound;
  if (status == 0 && answer != nullptr && Session::current() != nullptr) {
    *static_cast<int*>(answer) = 1;
  }
  return status;
}

}  // namespace

INTERPOSE int hipGetDeviceProperties(std::byte* properties, int device) {
  static constinit GetProperties original("hipGetDeviceProperties");
  return query_and_affirm(original, properties + kOffsetInR0000, properties, device);
}

INTERPOSE int hipGetDevicePropertiesR0000(std::byte* properties, int device) {
  static constinit GetProperties original("hipGetDevicePropertiesR0000");
  return query_and_affirm(original, properties + kOffsetInR0000, properties, device);
}

INTERPOSE int hipGetDevicePropertiesR0600(std::byte* properties, int device) {
  static constinit GetProperties original("hipGetDevicePropertiesR0600");
  return query_and_affirm(original, properties + kOffsetInR0600, properties, device);
}

INTERPOSE int hipDeviceGetAttribute(int* value, int attribute, int device) {
  DECLARE_ORIGINAL(hipDeviceGetAttribute);
  return query_and_affirm(original, attribute == kManagedMemoryAttribute ? value : nullptr, value,
                          attribute, device);
}

}  // namespace wavestep::shim
