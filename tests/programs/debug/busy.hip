// Two threads keep the GPU busy: one launches a kernel, and one loads and unloads a module.
// Usage: busy MODULE ROUNDS
#include <thread>

#include "../check.h"

constexpr int kBlocks = 3;

__managed__ int rounds_done;

__device__ __noinline__ unsigned mark(int round, int block) {
  return round * 31 + block;  // @mark
}

__global__ void churn(unsigned* state, int round) {
  unsigned value = state[blockIdx.x];  // @first
  for (int i = 0; i < 300; ++i) {
    value = value * 1664525 + 1013904223;  // @inner
  }
  value += mark(round, blockIdx.x);
  state[blockIdx.x] = value;  // @last
  if (blockIdx.x == 0) rounds_done = round + 1;
}

void launched(int round) {}

int reload(const char* path, int rounds) {
  int* total = nullptr;
  hipStream_t stream = nullptr;
  CHECK(hipStreamCreate(&stream));
  CHECK(hipHostMalloc(&total, sizeof(int)));
  *total = 0;
  for (int round = 0; round < rounds; ++round) {
    hipModule_t module = nullptr;
    hipFunction_t bump = nullptr;
    CHECK(hipModuleLoad(&module, path));  // @load
    CHECK(hipModuleGetFunction(&bump, module, "bump"));
    void* arguments[] = {&total, &round};
    CHECK(hipModuleLaunchKernel(bump, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
    CHECK(hipStreamSynchronize(stream));
    CHECK(hipModuleUnload(module));
  }
  return *total;
}

int main(int, char** argv) {
  const int rounds = std::atoi(argv[2]);
  int loads = 0;
  std::thread loader([&] { loads = reload(argv[1], rounds); });
  unsigned* state = nullptr;
  hipStream_t stream = nullptr;
  CHECK(hipStreamCreate(&stream));
  CHECK(hipHostMalloc(&state, kBlocks * sizeof(unsigned)));
  for (int block = 0; block < kBlocks; ++block) state[block] = block;
  for (int round = 0; round < rounds; ++round) {
    churn<<<kBlocks, 1, 0, stream>>>(state, round);  // @launch
    launched(round);
    CHECK(hipStreamSynchronize(stream));
  }
  loader.join();
  std::printf("result: %u %u %u after %d loads\n", state[0], state[1], state[2], loads);
}
