// Reaches an instruction that the virtual GPU lacks.
#include "../check.h"

#if defined(__gfx1100__)
#define LACKING "image_load v0, v0, s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_1D"
#elif defined(__gfx942__)  // It has no image instructions.
#define LACKING "s_setvskip 0, 0"
#else
#define LACKING "image_load v0, v0, s[0:7] dmask:0x1"
#endif

__global__ void sample() {
  asm volatile(LACKING ::: "v0");  // @missing
}

int main() {
  sample<<<1, 1>>>();
  CHECK(hipDeviceSynchronize());
  std::puts("it was skipped");
}
