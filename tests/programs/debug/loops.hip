// Loops whose heads have no statement of their own in clang 15's line table.
#include "../check.h"

__device__ int rounds = 1;

__global__ void repeat() {
  int n = 0;  // @begin
  while (n < 2) {  // @while
    n++;  // @while_body
  }
  for (; n < 4;)  // @for
    n++;  // @for_body
  rounds = n;  // @end
}

int main() {
  repeat<<<1, 1>>>();
  CHECK(hipDeviceSynchronize());
  std::puts("done");  // @done
}
