// Built as a code object of its own, for reload.hip.
#include <hip/hip_runtime.h>

extern "C" __global__ void bump(int* counter, int round) {
  *counter += round >= 0;  // @bump
}
