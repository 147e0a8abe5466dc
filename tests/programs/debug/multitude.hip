// Fills every GPU with waves, and holds them there until the host has passed @full.
#include <unistd.h>

#include "../check.h"

constexpr int kBlocks = 1024;
constexpr int kWavesInBlock = 4;

__global__ void gather(volatile int* arrived, volatile int* released) {
  arrived[blockIdx.x] = 1;
  while (*released == 0) __builtin_amdgcn_s_sleep(1);  // @wait
}

int main() {
  int gpus = 0, lanes = 0, *flags = nullptr;
  CHECK(hipGetDeviceCount(&gpus));
  CHECK(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, 0));
  const int blocks = gpus * kBlocks;
  CHECK(hipHostMalloc(&flags, (blocks + 1) * sizeof(int)));
  volatile int* const shared = flags;
  for (int i = 0; i <= blocks; ++i) shared[i] = 0;
  for (int gpu = 0; gpu < gpus; ++gpu) {
    CHECK(hipSetDevice(gpu));
    gather<<<kBlocks, kWavesInBlock * lanes>>>(shared + gpu * kBlocks, shared + blocks);
  }
  for (int i = 0; i < blocks; ++i) {
    while (shared[i] == 0) usleep(1000);
  }
  shared[blocks] = 1;  // @full
  for (int gpu = 0; gpu < gpus; ++gpu) {
    CHECK(hipSetDevice(gpu));
    CHECK(hipDeviceSynchronize());
  }
}
