// Stands in for an amd-dbgapi of version 0.MINOR, as far as being asked that.
#include <cstdint>

extern "C" void amd_dbgapi_get_version(uint32_t* major, uint32_t* minor, uint32_t* patch) {
  *major = 0;
  *minor = MINOR;
  *patch = 2;
}
