// Accesses that are out of bounds or come after a free, and stacks that overflow. See cases.h.
#include <vector>

#include "cases.h"

__global__ void shift(int* data, int by) {
  data[(int)threadIdx.x + by] = 1;  // @before_start
}
void before_start() { shift<<<1, 64>>>(fresh(64), either(-1, 0)); }

__global__ void letters(char* text, int count) {
  if (threadIdx.x < count) text[threadIdx.x] = 'a';  // @one_byte
}
void one_byte() { letters<<<1, 64>>>(fresh<char>(13), either(14, 13)); }

__global__ void quads(const float4* in, float4* out) {
  out[threadIdx.x] = in[threadIdx.x];  // @wide_tail
}
void wide_tail() { quads<<<1, 3>>>((float4*)zeros<float>(either(10, 12)), fresh<float4>(3)); }

__global__ void pick(const int* __restrict__ in, int* __restrict__ out, int index) {
  out[threadIdx.x] = in[index];  // @uniform_read
}
void uniform_read() { pick<<<1, 8>>>(zeros(10), fresh(8), either(10, 9)); }

__global__ void pick_last(const int* __restrict__ in, int* __restrict__ out) {
  out[threadIdx.x] = in[2];  // @uniform_tail
}
void uniform_tail() { pick_last<<<1, 8>>>((int*)zeros<char>(either(10, 12)), fresh(8)); }

__global__ void vote(int* bins, int count) {
  atomicAdd(&bins[threadIdx.x % count], 1);  // @atomic_bin
}
void atomic_bin() { vote<<<2, 64>>>(zeros(16), either(17, 16)); }

__global__ void rows(int* data, int pitch) {
  data[blockIdx.x * pitch + threadIdx.x] = 2;  // @far_row
}
void far_row() { rows<<<2, 32>>>(fresh(64), either(5000, 32)); }

__global__ void stamp(int* data) {
  data[threadIdx.x] = 3;  // @managed_end
}
void managed_end() { stamp<<<1, either(101, 100)>>>(managed(100)); }

__global__ void stamp_page(int* data) {
  data[threadIdx.x + 1000] = 3;  // @pinned_page
}
void pinned_page() { stamp_page<<<1, either(25, 24)>>>(pinned(1024)); }

__global__ void wild(int* data, size_t index) {
  data[index] = 4;  // @wild_index
}
void wild_index() { wild<<<1, 1>>>(fresh(4), either(size_t{1} << 40, size_t{3})); }

__global__ void follow(int* pointer) {
  *pointer = 5;  // @null_pointer
}
void null_pointer() { follow<<<1, 1>>>(either<int*>(nullptr, fresh(1))); }

void copy_to() {
  const std::vector<int> host(101);
  (void)hipMemcpy(fresh(100), host.data(), either(404, 400), hipMemcpyHostToDevice);  // @copy_to
}
void copy_from() {
  std::vector<int> host(1 << 16);
  const int* const device = zeros(host.size());
  (void)hipMemcpy(host.data(), device + either(1, 0), 4 << 16, hipMemcpyDeviceToHost);  // @copy_from
}
void copy_rows() {
  const std::vector<char> host(8 * 4);
  char* const device = fresh<char>(either(55, 56));
  (void)hipMemcpy2D(device, 16, host.data(), 8, 8, 4, hipMemcpyHostToDevice);  // @copy_rows
}
void fill_over() {
  (void)hipMemset(fresh<char>(100), 0, either(101, 100));  // @fill_over
}

__device__ int weights[8];
__device__ int biases[8];
__device__ char initials[5];
__device__ double total;

void copy_to_variable() {
  const int host[9] = {};
  (void)hipMemcpyToSymbol(HIP_SYMBOL(weights), host, either(36, 32));  // @copy_to_variable
}

__global__ void set_weights(int count) {
  const int i = threadIdx.x;
  if (i < count) weights[i] = i;  // @device_variable
  if (i == 63) total = biases[count % 8] + initials[count % 5];
}
void device_variable() { set_weights<<<1, 64>>>(either(9, 8)); }

__global__ void past_tile(int* out, int count) {
  __shared__ int tile[64];
  if (threadIdx.x < count) tile[threadIdx.x] = 1;  // @shared_segment
  __syncthreads();
  if (threadIdx.x < 64) out[threadIdx.x] = tile[63 - threadIdx.x];
}
void shared_segment() { past_tile<<<1, 128>>>(fresh(64), either(65, 64)); }

__global__ void look_left(int* out, int first) {
  __shared__ int line[64];
  const int i = threadIdx.x;
  line[i] = i;
  __syncthreads();
  if (i >= first) out[i] = line[i + first - 1];  // @shared_before
}
void shared_before() { look_left<<<1, 64>>>(fresh(64), either(0, 1)); }

__global__ void sized_late(int* out) {
  extern __shared__ int cells[];
  cells[threadIdx.x] = 1;  // @shared_dynamic
  __syncthreads();
  out[threadIdx.x] = cells[threadIdx.x / 2];
}
void shared_dynamic() { sized_late<<<1, 64, either(63, 64) * sizeof(int)>>>(fresh(64)); }

__global__ void neighbours(int* out, int step) {
  __shared__ int large[64];
  __shared__ int small[32];
  const int i = threadIdx.x;
  large[i] = i;
  if (i < 32) small[i] = -i;
  __syncthreads();
  const int next = large[i + step];  // @shared_neighbour
  __syncthreads();
  out[i] = next + small[i / 2];
}
void shared_neighbour() { neighbours<<<1, 64>>>(fresh(64), either(1, 0)); }

__global__ void local_array(int* out, int index) {
  volatile int values[8] = {};
  values[index] = 1;  // @private_index
  *out = values[0];
}
void private_index() { local_array<<<1, 1>>>(fresh(1), either(1 << 20, 7)); }

__global__ void write_stale(int* data) {
  data[threadIdx.x] = 6;  // @reallocated
}
void reallocated() {
  int* const first = fresh(64);
  CHECK(hipFree(first));
  int* const second = fresh(64);
  write_stale<<<1, 64>>>(either(first, second));
}

__global__ void read_stale(const int* data, int* out) {
  out[threadIdx.x] = data[threadIdx.x] + 1;  // @large_freed
}
void large_freed() {
  int* const data = zeros(1 << 20);
  if (!fixed) CHECK(hipFree(data));
  read_stale<<<1, 64>>>(data, fresh(64));
}

__global__ void write_pinned(int* data) {
  data[threadIdx.x] = 7;  // @pinned_freed
}
void pinned_freed() {
  int* const data = pinned(64);
  if (!fixed) CHECK(hipHostFree(data));
  write_pinned<<<1, 64>>>(data);
}

__global__ void write_pooled(int* data) {
  data[threadIdx.x] = 8;  // @pool_freed
}
void pool_freed() {
  hipStream_t stream;
  CHECK(hipStreamCreate(&stream));
  int *first = nullptr, *second = nullptr;
  CHECK(hipMallocAsync((void**)&first, 256, stream));
  write_pooled<<<1, 64, 0, stream>>>(first);
  CHECK(hipFreeAsync(first, stream));
  CHECK(hipMallocAsync((void**)&second, 256, stream));
  write_pooled<<<1, 64, 0, stream>>>(either(first, second));
  CHECK(hipFreeAsync(second, stream));
}

void copy_freed() {
  int* const data = zeros(4);
  if (!fixed) CHECK(hipFree(data));
  int host[4];
  (void)hipMemcpy(host, data, sizeof host, hipMemcpyDeviceToHost);  // @copy_freed
}

void graph_copy_freed() {
  int* const data = zeros(4);
  hipStream_t stream;
  CHECK(hipStreamCreate(&stream));
  int* const host = pinned(4);
  CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  CHECK(hipMemcpyAsync(host, data, 16, hipMemcpyDeviceToHost, stream));
  hipGraph_t graph;
  CHECK(hipStreamEndCapture(stream, &graph));
  hipGraphExec_t replay;
  CHECK(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
  if (!fixed) CHECK(hipFree(data));
  (void)hipGraphLaunch(replay, stream);  // @graph_copy_freed
}

__device__ __attribute__((noinline)) int descend(int depth) {
  volatile int frame[64];
  frame[depth % 64] = depth;
  return depth == 0 ? 0 : descend(depth - 1) + frame[depth % 64];
}
__global__ void recurse(int* out, int depth) { out[threadIdx.x] = descend(depth); }
void recursion() { recurse<<<1, 3>>>(fresh(3), either(100, 1)); }

int main(int argc, char** argv) {
  return run_cases(
      argc, argv,
      {CASE(before_start),    CASE(one_byte),         CASE(wide_tail),      CASE(uniform_read),
       CASE(uniform_tail),    CASE(atomic_bin),       CASE(far_row),        CASE(managed_end),
       CASE(pinned_page),     FATAL(wild_index),      FATAL(null_pointer),  CASE(copy_to),
       CASE(copy_from),       CASE(copy_rows),        CASE(fill_over),      CASE(copy_to_variable),
       CASE(device_variable), CASE(shared_segment),   CASE(shared_before), CASE(shared_dynamic),
       CASE(shared_neighbour), FATAL(private_index),  CASE(reallocated),    CASE(large_freed),
       CASE(pinned_freed),    CASE(pool_freed),       CASE(copy_freed),     CASE(graph_copy_freed),
       FATAL(recursion)});
}
