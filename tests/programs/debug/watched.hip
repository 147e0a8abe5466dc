// Memory of every kind, written by kernels, by copies and by the host. Usage: watched PART
#include <unistd.h>

#include <cstring>
#include <string>
#include <vector>

#include "../check.h"

constexpr int kCount = 256;
constexpr int kMany = 1 << 20;

__device__ int total;
__managed__ int shared_word;
int* data;
int* many;
int pinned[1024] __attribute__((aligned(4096)));
long words[12];
char text[64];
struct {
  unsigned low : 3;
  unsigned high : 5;
} flags;

__device__ __noinline__ int sum_to(int limit) {
  int sum = 0;
  for (int i = 1; i <= limit; ++i) {  // @loop
    sum += i;                         // @add
  }
  return sum;
}

__global__ void rotate(int* values) {
  __shared__ int tile[kCount];
  const int id = threadIdx.x;
  tile[id] = 1000 + id;  // @fill_tile
  __syncthreads();       // @barrier
  tile[id] += sum_to(3);  // @bump_tile
  __syncthreads();
  values[id] = tile[(id + 1) % kCount];  // @store_value
}

__global__ void count(int* values) {
  if (threadIdx.x == 5) atomicAdd(&total, 1);  // @atomic
  values[threadIdx.x] += blockIdx.x == 0;      // @increment
}

__global__ void poke(int* values, int index, int value) {
  values[index] = value;  // @poke
}

__global__ void bump_managed() {
  shared_word += 10;  // @bump_managed
}

void kernels() {
  rotate<<<1, kCount>>>(data);  // @first_launch
  count<<<1, kCount>>>(data);
  count<<<7, kCount>>>(many);
  CHECK(hipDeviceSynchronize());
  shared_word = 1;  // @host_managed
  bump_managed<<<1, 1>>>();
  CHECK(hipDeviceSynchronize());
}

void copies() {
  std::vector<int> source(kMany, 7);
  CHECK(hipMemset(data, 1, kCount * sizeof(int)));  // @memset
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(data, source.data(), 64, hipMemcpyHostToDevice));  // @small_copy
  source.assign(kMany, 8);
  CHECK(hipMemcpy(many, source.data(), kMany * sizeof(int), hipMemcpyHostToDevice));  // @big_copy
  CHECK(hipMemcpy(data, many, kCount * sizeof(int), hipMemcpyDeviceToDevice));  // @device_copy
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(pinned, data, sizeof(int) * 16, hipMemcpyDeviceToHost));  // @copy_back
  int* alias = nullptr;
  CHECK(hipHostRegister(pinned, sizeof pinned, hipHostRegisterMapped));
  CHECK(hipHostGetDevicePointer(reinterpret_cast<void**>(&alias), pinned, 0));
  poke<<<1, 1>>>(alias, 3, 9);
  poke<<<1, 1>>>(many, 777777, 5);
  CHECK(hipDeviceSynchronize());
}

int scoped(int start) {
  int local = start;
  local += 1;  // @scoped
  return local;
}

struct {
  int size;
  int cells[500];
} board;

struct Tally {
  int count = 0;
  void raise() {
    ++count;  // @raise
  }
};

void on_host() {
  for (long& word : words) word = &word - words + 1;  // @words
  int ends[2];
  if (pipe(ends) != 0 || write(ends[1], "piped", 5) != 5) std::exit(3);
  std::printf("read gave %zd\n", read(ends[0], text, sizeof text));
  flags.low = 1;
  flags.high = 2;  // @high
  int* first = data;
  data = pinned;  // @repoint
  pinned[0] = 4;
  data = first;
  words[0] = scoped(words[1]);  // @call
  Tally().raise();
  words[11] = 0;
  board.cells[321] = 6;
}

int main(int, char** argv) {
  CHECK(hipMalloc(&data, kCount * sizeof(int)));
  CHECK(hipMalloc(&many, kMany * sizeof(int)));
  const std::string part = argv[1];  // @allocated
  if (part == "kernels") kernels();
  if (part == "copies") copies();
  if (part == "host") on_host();
  std::puts("done");
}
