// Built as a shared library, for open_library.cpp.
#include "../check.h"

__global__ void in_library(int* out, int value) {
  *out = 2 * value;  // @in_library
}

extern "C" int twice(int value) {
  int* out = nullptr;  // @twice
  CHECK(hipMalloc(&out, sizeof(int)));
  in_library<<<1, 1>>>(out, value);
  CHECK(hipMemcpy(&value, out, sizeof value, hipMemcpyDeviceToHost));
  return value;
}
