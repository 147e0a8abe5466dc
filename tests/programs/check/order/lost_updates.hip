// Prints what a race has made of a count of 32, and the order in which the waves came.
#include "cases.h"

__global__ void count(int* words) {
  if (threadIdx.x % 64 != 0) return;
  words[0] += 1;  // @count
  words[2 + atomicAdd(words + 1, 1)] = 4 * blockIdx.x + threadIdx.x / 64;
}

int main() {
  int* const words = zeros();
  int result[34];
  count<<<8, 256>>>(words);
  CHECK(hipMemcpy(result, words, sizeof result, hipMemcpyDeviceToHost));
  std::printf("count %d, order", result[0]);
  for (int i = 2; i < 34; ++i) std::printf(" %d", result[i]);
  std::printf("\n");
}
