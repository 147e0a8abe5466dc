// Kernels to stop in, chosen by the first argument.
#include <cassert>
#include <string>

#include "../check.h"

__device__ int device_counter = 7;
__constant__ float weights[4] = {0.5f, 1.5f, 2.5f, 3.5f};

namespace maths {

template <class T>
__global__ void fill(T* out, T value) {
  out[threadIdx.x] = value;  // @fill
}

}  // namespace maths

// The C library has a function of this name.
__global__ void step(int* out) {  // @step_opening
  // @comment
  out[threadIdx.x] = device_counter++ + weights[1];  // @step_body
}
// @gap
void between_kernels() { std::puts("on the host"); }

__global__ void exchange_across_the_barrier(int* out) {
  __shared__ int slots[256];
  slots[threadIdx.x] = threadIdx.x;               // @before_barrier
  __syncthreads();                                // @barrier
  out[threadIdx.x] = slots[255 - threadIdx.x];    // @after_barrier
}

__global__ void greet(int* out) {
  if (threadIdx.x == 0) {
    printf("hello from block %d\n", static_cast<int>(blockIdx.x));  // @printf
    out[blockIdx.x] = 1;                                            // @after_printf
  }
}

__global__ void grid(int* out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * 20 + x] = 100 * y + x;  // @grid
}

__global__ void three_tiles(float* out) {
  __shared__ float zeta[64];
  __shared__ float alpha[64];
  __shared__ float mid[64];
  extern __shared__ int extra[];
  const int id = threadIdx.x;
  zeta[id] = 100 + id;
  alpha[id] = 200 + id;
  mid[id] = 300 + id;
  extra[id] = 400 + id;
  int own = 3 * id;
  int* to_private = &own;
  float* to_shared = &alpha[id];
  __syncthreads();  // @tiles_filled
  out[id] = zeta[63 - id] + mid[62 - id % 2] + extra[id ^ 1] + *to_private + *to_shared + alpha[id ^ 2];  // @tiles
}

struct Wide {
  int a;
  double b;
  char c;
};
struct Huge {
  int words[40];
};

__device__ __noinline__ float halve(int n) { return n / 2.0f; }
__device__ __noinline__ Wide widen(int n) { return {n, n + 0.25, 'w'}; }
__device__ __noinline__ float2 pack(int n) { return make_float2(n, -n); }
__device__ __noinline__ Huge enlarge(int n) { return {{n}}; }

__global__ void results(int* out) {
  const int id = threadIdx.x;  // @results
  float sum = halve(id);       // @call_halve
  sum += widen(id).b;          // @call_widen
  sum += pack(id).y;
  sum += enlarge(id).words[0];
  out[id] = sum;  // @sum
}

__global__ void count_up(int* out) {
  int total = 0;
  for (unsigned i = 0; i < threadIdx.x; ++i) {  // @loop
    total += i;                                 // @loop_body
  }
  out[threadIdx.x] = total;  // @after_loop
}

__device__ inline int triple(int n) {
  return 3 * n + device_counter;  // @triple
}

__global__ void optimised(int* out, int count, float scale) {
  const int id = threadIdx.x;
  if (id >= count) return;
  const int value = triple(id);  // @call_triple
  out[id] = value * scale;       // @scaled
  __syncthreads();               // @optimised_barrier
  out[id + 64] = out[id ^ 1];    // @copied
}

__global__ void stray(int* out) {
  int* target = threadIdx.x == 9 ? nullptr : out;
  *target = 1;  // @stray
}

__global__ void insist(int* out) {
  assert(out == nullptr);  // @insist
}

__global__ void spin(volatile int* out) {
  while (*out == 0) {}  // @spin
}

int main(int, char** argv) {
  const std::string mode = argv[1];  // @main
  int* out = nullptr;
  CHECK(hipMalloc(&out, 4096));  // @allocate
  CHECK(hipMemset(out, 0, 4096));  // @clear
  if (mode == "fill") {
    maths::fill<<<1, 2>>>(out, 5);
    maths::fill<<<1, 2>>>(reinterpret_cast<float*>(out), 2.5f);
  }
  if (mode == "step") step<<<1, 1>>>(out);  // @launch_step
  if (mode == "barrier") exchange_across_the_barrier<<<2, 256>>>(out);
  if (mode == "greet") greet<<<2, 64>>>(out);
  if (mode == "grid") grid<<<dim3(2, 3), dim3(10, 7)>>>(out);
  if (mode == "tiles") three_tiles<<<1, 64, 256>>>(reinterpret_cast<float*>(out));
  if (mode == "results") results<<<1, 8>>>(out);
  if (mode == "loop") count_up<<<1, 8>>>(out);
  if (mode == "optimised") optimised<<<1, 64>>>(out, 20, 2.0f);
  if (mode == "stray") stray<<<1, 64>>>(out);
  if (mode == "insist") insist<<<1, 1>>>(out);
  if (mode == "spin") {
    spin<<<1, 1>>>(out);
    std::puts("spinning");
    std::fflush(stdout);
  }
  CHECK(hipDeviceSynchronize());  // @synchronize
  int first = 0;
  CHECK(hipMemcpy(&first, out, sizeof first, hipMemcpyDeviceToHost));
  std::printf("first is %d\n", first);  // @report
}
