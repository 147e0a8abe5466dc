// Waits inside a kernel for a debugger to come and set `released`, then does more work.
#include <sys/prctl.h>
#include <unistd.h>

#include "../check.h"

constexpr int kThreads = 128;

__managed__ volatile int started;
__managed__ volatile int released;

__global__ void wait_for_release(int* values) {
  const int mine = 3 * threadIdx.x;
  started = 1;
  while (released == 0) {  // @wait
  }
  values[threadIdx.x] = mine;  // @store
}

__global__ void add(int* values, int round) {
  values[threadIdx.x] += round;  // @add
}

int main() {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  int* values = nullptr;
  CHECK(hipMalloc(&values, kThreads * sizeof(int)));
  wait_for_release<<<1, kThreads>>>(values);  // @launch
  while (started == 0) usleep(1000);
  std::printf("%d\n", getpid());
  std::fflush(stdout);
  for (int round = 1; round <= 10; ++round) add<<<1, kThreads>>>(values, round);

  int results[kThreads], sum = 0;
  CHECK(hipMemcpy(results, values, sizeof results, hipMemcpyDeviceToHost));
  for (const int result : results) sum += result;
  std::printf("sum is %d\n", sum);
}
