// Something of all that a recording has to repeat. With an argument, it fills much memory instead.
#include <unistd.h>

#include "../check.h"

__global__ void exchange(int* out) {
  __shared__ int tile[128];
  tile[threadIdx.x] = threadIdx.x + 1;  // @before
  __syncthreads();
  out[threadIdx.x] = tile[127 - threadIdx.x];  // @after
}

__global__ void await_word(volatile int* mailbox) {
  const long long began = clock64();
  int polls = 0, word = 0;
  mailbox[1] = 1;
  while ((word = mailbox[0]) == 0) ++polls;
  mailbox[2] = word + polls + began;  // @heard
}

__global__ void count(int* total, int step) {
  atomicAdd(total, step);
  if (blockIdx.x == 0 && threadIdx.x == 0) printf("counted\n");
}

__global__ void fill(int* data, int value) { data[blockIdx.x * blockDim.x + threadIdx.x] = value; }

__attribute__((noinline)) void finished() { std::puts("finished"); }

int main(int argc, char**) {
  int *data = nullptr, *mailbox = nullptr, rounds = 24;
  CHECK(hipMalloc(&data, 1 << 20));
  if (argc > 1) {
    for (int round = 1; round <= rounds; ++round) fill<<<1024, 256>>>(data, round);
    CHECK(hipDeviceSynchronize());
    finished();
    return 0;
  }
  exchange<<<1, 128>>>(data);

  CHECK(hipHostMalloc(&mailbox, 3 * sizeof(int), hipHostMallocCoherent));
  mailbox[0] = mailbox[1] = 0;
  await_word<<<1, 1>>>(mailbox);
  while (__atomic_load_n(mailbox + 1, __ATOMIC_ACQUIRE) == 0) usleep(100);
  __atomic_store_n(mailbox, 42, __ATOMIC_RELEASE);

  CHECK(hipMemset(data, 0, sizeof(int)));
  count<<<5, 128>>>(data, 5);
  int total = 0;
  CHECK(hipMemcpy(&total, data, sizeof total, hipMemcpyDeviceToHost));
  std::printf("total is %d\n", total);  // @done
}
