// Fills every GPU with waves, which wait for a debugger to set `*released`.
#include "../check.h"

__global__ void gather(volatile int* released) {
  while (*released == 0) __builtin_amdgcn_s_sleep(1);  // @wait
}

int main() {
  int gpus = 0, *released = nullptr;
  CHECK(hipGetDeviceCount(&gpus));
  CHECK(hipHostMalloc(&released, sizeof(int)));
  *released = 0;
  for (int gpu = 0; gpu < gpus; ++gpu) {
    CHECK(hipSetDevice(gpu));
    gather<<<1024, 256>>>(released);
  }
  for (int gpu = 0; gpu < gpus; ++gpu) {
    CHECK(hipSetDevice(gpu));
    CHECK(hipDeviceSynchronize());
  }
}
