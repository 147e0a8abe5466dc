// Kernels that fault, one for each argument. Thread 70 of block 1 is the culprit.
#include <hip/hiprtc.h>

#include <cassert>
#include <string>
#include <vector>

#include "../check.h"

__device__ bool is_culprit() { return blockIdx.x == 1 && threadIdx.x == 70; }

__global__ void store(int* data, long index) {
  if (is_culprit()) data[index] = 1;  // @store
}

__global__ void load(int* data, int* from) {
  data[threadIdx.x] = from[threadIdx.x];  // @load
}

__global__ void add(int* data) {
  if (is_culprit()) atomicAdd(data, 1);  // @add
}

__device__ __noinline__ int recurse(int depth) {
  volatile int frame[32];
  frame[depth % 32] = depth;
  return depth == 0 ? 0 : recurse(depth - 1) + frame[depth % 32];
}

__global__ void overflow(int* data, int depth) {
  if (is_culprit()) *data = recurse(depth);
}

__global__ void check(int bad) {
  assert(blockIdx.x != 1 || threadIdx.x != bad);  // @assert
}

__global__ void give_up(int* data) {
  if (is_culprit()) abort();  // @abort
  *data = 1;
}

__global__ void pause_here(int* data) {
  if (is_culprit()) asm volatile("s_trap 3");  // @debug_trap
  *data = 1;
}

__global__ void illegal() {
  if (is_culprit()) asm volatile(".long 0xffffffff");  // @illegal
}

__global__ void multiply(float* data, float factor) {
  // In MODE: DX10_CLAMP off, the overflow exception on.
  asm volatile("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 8, 1), 0\n"
               "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 15, 1), 1" ::: "memory");
  const float value = is_culprit() ? 1e30f : data[0];
  data[1] = value * factor;  // @multiply
}

void launch_compiled_kernel() {
  const char* source = "extern \"C\" __global__ void late(int* out) {\n*out = 1;\n}";
  const char* options[] = {"-g"};
  hiprtcProgram program;
  hiprtcCreateProgram(&program, source, "late.hip", 0, nullptr, nullptr);
  if (hiprtcCompileProgram(program, 1, options) != HIPRTC_SUCCESS) std::exit(3);
  size_t size = 0;
  hiprtcGetCodeSize(program, &size);
  std::vector<char> image(size);
  hiprtcGetCode(program, image.data());

  hipModule_t module;
  hipFunction_t kernel;
  int* out = nullptr;
  void* arguments[] = {&out};
  CHECK(hipModuleLoadData(&module, image.data()));
  CHECK(hipModuleGetFunction(&kernel, module, "late"));
  image.assign(size, 0);
  CHECK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0));  // @launch_compiled
  CHECK(hipDeviceSynchronize());
}

int main(int, char** argv) {
  const std::string name = argv[1];
  int *data, *gone, on_stack[4];
  CHECK(hipMalloc(&data, 1000));  // @allocate
  CHECK(hipMemset(data, 0, 1000));
  if (name == "beyond") {
    CHECK(hipMalloc(&gone, 2 << 20));  // @allocate_large
    store<<<2, 128>>>(gone, 1 << 19);  // @launch_store
  }
  if (name == "freed") {
    CHECK(hipMalloc(&gone, 64 << 20));  // @allocate_gone
    load<<<1, 1>>>(data, data);
    CHECK(hipFree(gone));  // @free
    load<<<16, 128>>>(data, gone + 10);  // @launch_load
  }
  if (name == "graph") {
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t instance;
    CHECK(hipStreamCreate(&stream));
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    add<<<2, 128, 0, stream>>>(data);
    add<<<2, 128, 0, stream>>>((int*)nullptr + 3);  // @capture
    CHECK(hipStreamEndCapture(stream, &graph));
    CHECK(hipGraphInstantiate(&instance, graph, nullptr, nullptr, 0));
    CHECK(hipGraphLaunch(instance, stream));  // @launch_graph
  }
  if (name == "host") store<<<2, 128>>>(on_stack, 0);
  if (name == "far") store<<<2, 128>>>(data, 1L << 31);
  if (name == "wild") store<<<2, 128>>>(data, 1L << 54);
  if (name == "compiled") launch_compiled_kernel();
  if (name == "overflow") overflow<<<2, 128>>>(data, 100000);
  if (name == "assert") check<<<2, 128>>>(70);
  if (name == "abort") give_up<<<2, 128>>>(data);
  if (name == "debug_trap") pause_here<<<2, 128>>>(data);
  if (name == "illegal") illegal<<<2, 128>>>();
  if (name == "multiply") multiply<<<2, 128>>>((float*)data, 1e30f);
  CHECK(hipDeviceSynchronize());
  std::puts("survived");
}
