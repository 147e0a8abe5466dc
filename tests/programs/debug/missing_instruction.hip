// Reaches an instruction that the virtual GPU lacks.
#include "../check.h"

__global__ void sample() {
  asm volatile("image_load v0, v0, s[0:7] dmask:0x1" ::: "v0");  // @missing
}

int main() {
  sample<<<1, 1>>>();
  CHECK(hipDeviceSynchronize());
  std::puts("it was skipped");
}
