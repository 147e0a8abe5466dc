// Values that come to `found` by many ways. Each is explained where it sets out.
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include "../check.h"

constexpr int kCount = 128;

__device__ int g_table[4] = {5, 6, 7, 8};

// Work-item i ends up with what work-item 127 - (i ^ 1) has loaded.
__global__ void shuffle(const int* in, int* out) {
  __shared__ int tile[kCount];
  tile[threadIdx.x] = in[threadIdx.x];  // @to_tile
  __syncthreads();
  const int mirrored = tile[kCount - 1 - threadIdx.x];  // @from_tile
  out[threadIdx.x] = __shfl_xor(mirrored, 1);  // @shuffled
}

template <class T>
__global__ void pass_on(const T* in, T* out) {
  out[threadIdx.x] = in[threadIdx.x];  // @pass_on
}

__global__ void assorted(int* out, float* real, int argument, float factor) {
  __shared__ int spare[kCount];
  if (argument == 0) spare[threadIdx.x] = 1;
  out[0] = argument;  // @argument
  out[1] = g_table[argument % 4];  // @table
  out[2] = spare[argument % kCount];  // @spare
  real[0] = factor * argument;  // @product
}

__global__ void divide(double* data, double numerator) {
  data[threadIdx.x] = numerator / (static_cast<int>(threadIdx.x) - 9);  // @divide
}

__global__ void sum(const double* in, float* out) {
  double total = 0;
  for (int i = 0; i < kCount; ++i) total -= 2 * in[i];
  *out = total;  // @total
}

__global__ void take_roots(float* data) {
  data[threadIdx.x] = sqrtf(threadIdx.x == 70 ? -4.0f : threadIdx.x);  // @root
}

__global__ void accumulate(const float* in, float* total) {
  atomicAdd(total, in[threadIdx.x]);  // @accumulate
}

__global__ void narrow(const float* in, __half* out) {
  out[threadIdx.x] = __float2half(powf(in[threadIdx.x], 1.5f));  // @narrow
}

__global__ void raise(float* data, float base) {
  *data = powf(base, 0.5f);  // @raise
}

__global__ void relax(float* data) {
  data[threadIdx.x] = 0.5f * data[threadIdx.x] + 1;  // @relax
}

template <class T>
T* allocate() {
  T* pointer = nullptr;
  CHECK(hipMalloc(&pointer, kCount * sizeof(T)));  // @allocate
  return pointer;
}

template <class T>
void fetch(T& to, const T* from) {
  CHECK(hipMemcpy(&to, from, sizeof to, hipMemcpyDeviceToHost));  // @fetch
}

int main() {
  struct {
    int shuffled, unwritten, filled, argument, table, spare, changed, corner;
    float product, total, accumulated, raised, relaxed;
    __half narrow;
  } found;
  int host[kCount];
  for (int i = 0; i < kCount; ++i) host[i] = 1000 + i;

  int *a = allocate<int>(), *b = allocate<int>(), *c = allocate<int>();
  CHECK(hipMemcpy(a, host, sizeof host, hipMemcpyHostToDevice));  // @upload
  shuffle<<<1, kCount>>>(a, b);
  CHECK(hipMemcpy(c, b, sizeof host, hipMemcpyDeviceToDevice));  // @duplicate
  fetch(found.shuffled, c + 4);
  fetch(found.changed, c + 5);
  ++found.changed;
  int corners[2][2];
  CHECK(hipMemcpy2D(corners, 8, b, 64, 8, 2, hipMemcpyDeviceToHost));  // @corners

  // These overwrite what has been fetched.
  pass_on<<<1, kCount>>>(allocate<int>(), c);
  fetch(found.unwritten, c + 4);
  CHECK(hipMemset(a, 7, sizeof host));  // @fill
  pass_on<<<1, kCount>>>(a, c);
  fetch(found.filled, c + 4);

  float *x = allocate<float>(), *y = allocate<float>();
  assorted<<<1, 1>>>(a, x, 42, 1.5f);  // @launch
  fetch(found.argument, a);
  fetch(found.table, a + 1);
  fetch(found.spare, a + 2);
  fetch(found.product, x);

  double* wide = allocate<double>();
  divide<<<1, kCount>>>(wide, 3);
  sum<<<1, 1>>>(wide, x);
  fetch(found.total, x);

  CHECK(hipMemset(y, 0, sizeof(float)));
  take_roots<<<1, kCount>>>(x);
  accumulate<<<20, kCount>>>(x, y);
  fetch(found.accumulated, y);
  __half* halves = allocate<__half>();
  narrow<<<1, kCount>>>(x, halves);
  fetch(found.narrow, halves + 70);

  raise<<<1, 1>>>(y, -2);
  fetch(found.raised, y);
  hipStream_t stream;
  hipGraph_t graph;
  hipGraphExec_t instance;
  CHECK(hipStreamCreate(&stream));
  CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  relax<<<1, 1, 0, stream>>>(y);  // @capture
  CHECK(hipStreamEndCapture(stream, &graph));
  CHECK(hipGraphInstantiate(&instance, graph, nullptr, nullptr, 0));
  for (int i = 0; i < 40; ++i) CHECK(hipGraphLaunch(instance, stream));
  CHECK(hipStreamSynchronize(stream));
  fetch(found.relaxed, y);
  asm volatile("" : : "r"(&found), "r"(corners) : "memory");
  std::printf("%d\n", found.shuffled);  // @report
}
