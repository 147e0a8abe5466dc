// For the tests that drive the virtual GPU without a debugger. Each wave stops itself at a debug
// trap, which is followed by a known run of four-byte instructions. Usage: gpu_contract [BLOCKS]
#include "check.h"

struct Report {
  volatile int* locals[128];  // Generic pointers to each work-item's variable.
  int* shared;
  int sum;
};

__device__ __attribute__((noinline)) void stop_and_meet() {
  asm volatile("s_trap 3\n s_nop 0\n s_nop 0\n s_nop 0\n s_barrier\n s_nop 0\n s_nop 0" ::: "memory");
}

__global__ void probe(Report* report, int* target) {
  __shared__ int shared[128];
  volatile int local[2] = {1000 + int(threadIdx.x), 2000 + int(threadIdx.x)};
  shared[threadIdx.x] = threadIdx.x;
  report->locals[threadIdx.x] = local;
  report->shared = shared;
  stop_and_meet();
  atomicAdd(target, local[0] + shared[threadIdx.x]);
}

// Exits with what was added to the variables. A second argument makes the kernel fault.
int main(int argc, char** argv) {
  const int blocks = argc > 1 ? std::atoi(argv[1]) : 1;
  Report* report = nullptr;
  CHECK(hipMalloc(&report, sizeof(Report)));
  hipStream_t stream;
  CHECK(hipStreamCreate(&stream));
  CHECK(hipMemsetAsync(report, 0, sizeof(Report), stream));
  int* const target = argc > 2 ? reinterpret_cast<int*>(0x123450000) : &report->sum;
  probe<<<blocks, 128, 0, stream>>>(report, target);

  hipGraph_t graph;
  hipGraphExec_t replay;
  CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  probe<<<blocks, 128, 0, stream>>>(report, target);
  CHECK(hipStreamEndCapture(stream, &graph));
  CHECK(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
  CHECK(hipGraphLaunch(replay, stream));
  CHECK(hipStreamSynchronize(stream));

  int sum = 0;
  CHECK(hipMemcpy(&sum, &report->sum, sizeof sum, hipMemcpyDeviceToHost));
  CHECK(hipFree(report));
  return sum - 2 * blocks * (128 * 1000 + 127 * 128);
}
