// With relocatable_part.hip, a program built with -fgpu-rdc.
#include "../check.h"

__device__ int weigh(int n);
static __device__ int own_static = 11;
__managed__ int managed_total = 5;

__global__ void across_files(int* out) {
  *out = weigh(own_static++) + managed_total;  // @across
}

int main() {
  int* out = nullptr;
  CHECK(hipMalloc(&out, sizeof(int)));
  managed_total = 6;
  across_files<<<1, 1>>>(out);
  int result = 0;
  CHECK(hipMemcpy(&result, out, sizeof result, hipMemcpyDeviceToHost));
  std::printf("result is %d\n", result);  // @report
}
