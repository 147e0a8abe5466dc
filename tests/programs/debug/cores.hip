// What a core file has to bring back. Arguments: "fault" or "assert" to end badly.
// Block b, thread t has own = 100 b + t, and tile[t] = 2 own.

#include <hip/hip_runtime.h>

#include <cassert>
#include <cstdio>
#include <cstring>

__device__ int device_counter = 7;
thread_local int host_local = 11;

__device__ __noinline__ void store(int* where, int value, bool is_sure) {
  int doubled = 2 * value;
  assert(is_sure);
  *where = doubled;  // @store
}

__device__ __noinline__ void relay(int* where, int depth, int value, bool is_sure) {
  int here = depth * 1000 + value;
  if (depth == 0) {
    store(where, here, is_sure);  // @last
  } else {
    relay(where, depth - 1, value, is_sure);  // @deeper
  }
  asm volatile("" ::"v"(here));
}

__global__ void fill(int* out, const int* registered, int* wild, bool is_sure) {
  __shared__ int tile[128];
  int own = 100 * blockIdx.x + threadIdx.x;
  tile[threadIdx.x] = 2 * own;
  __syncthreads();
  if (threadIdx.x % 2 == 1) {
    const bool is_chosen = blockIdx.x == 1 && threadIdx.x == 69;
    int* where = is_chosen ? wild : &out[128 * blockIdx.x + threadIdx.x];
    relay(where, 2, own, is_sure || !is_chosen);  // @relay
  }
  __syncthreads();
  out[1000] = tile[127 - threadIdx.x] + *registered + device_counter;
}

int main(int argc, char** argv) {
  const auto is = [&](const char* mode) { return argc > 1 && strcmp(argv[1], mode) == 0; };
  int *out, *unused, *registered;
  hipMalloc(&out, 1024 * sizeof(int));
  hipMalloc(&unused, size_t{1} << 30);
  const int marks[] = {41, 42, 43};
  hipMemcpy(out + 512, marks, sizeof marks, hipMemcpyHostToDevice);
  alignas(4096) static int page[1024] = {5};
  hipHostRegister(page, sizeof page, hipHostRegisterDefault);
  hipHostGetDevicePointer(reinterpret_cast<void**>(&registered), page, 0);
  host_local = 12;

  hipStream_t stream;
  hipGraph_t graph;
  hipGraphExec_t instance;
  int* wild = is("fault") ? unused + (1 << 28) : out + 900;
  hipStreamCreate(&stream);
  hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal);
  fill<<<2, 128, 0, stream>>>(out, registered, wild, !is("assert"));  // @capture
  hipStreamEndCapture(stream, &graph);
  hipGraphInstantiate(&instance, graph, nullptr, nullptr, 0);
  hipGraphLaunch(instance, stream);  // @launch
  hipStreamSynchronize(stream);  // @wait

  int result = 0;
  hipMemcpy(&result, out + 900, sizeof result, hipMemcpyDeviceToHost);
  printf("result %d\n", result);  // @end
}
