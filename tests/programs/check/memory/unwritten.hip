// Uses of memory that was never written, and correct code that comes close. See cases.h.
#include <fcntl.h>
#include <hip/hip_fp16.h>
#include <unistd.h>

#include <vector>

#include "cases.h"

/// Written only in the corrected twin.
template <class T = int>
T* input(size_t count) {
  return fixed ? zeros<T>(count) : fresh<T>(count);
}

__global__ void twice(const int* in, int* out) {
  out[threadIdx.x] = in[threadIdx.x] * 2;  // @doubled
}
void doubled() { twice<<<1, 64>>>(input(64), fresh(64)); }

__global__ void test(const int* in, int* out) {
  if (in[threadIdx.x] > 0) out[threadIdx.x] = 1;  // @branch
}
void branch() { test<<<1, 64>>>(input(64), fresh(64)); }

__global__ void count_to(const int* __restrict__ limit, volatile int* __restrict__ out) {
  for (int i = 0; i < *limit; ++i) out[threadIdx.x] = i;  // @uniform_bound
}
void uniform_bound() { count_to<<<1, 64>>>(input(1), fresh(64)); }

__global__ void gather(const int* indexes, const int* table, int* out) {
  out[threadIdx.x] = table[indexes[threadIdx.x]];  // @address
}
void address() { gather<<<1, 64>>>(input(64), zeros(1), fresh(64)); }

__global__ void tally(int* counter) {
  atomicAdd(counter, 1);  // @counter
}
void counter() { tally<<<2, 64>>>(input(1)); }

__global__ void tally_floats(float* sum) {
  atomicAdd(sum, 1.5f);  // @float_counter
}
void float_counter() { tally_floats<<<1, 4>>>(input<float>(1)); }

__global__ void accumulate(double* sums) {
  sums[threadIdx.x] += 0.5;  // @accumulator
}
void accumulator() { accumulate<<<1, 64>>>(input<double>(64)); }

__global__ void produce(int* data, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) data[i] = i;
}
__global__ void consume(const int* data, int* out) {
  out[threadIdx.x] = data[threadIdx.x] + 1;  // @last_of_many
}
void last_of_many() {
  constexpr int kCount = 1 << 19;
  int* const data = fresh(kCount);
  produce<<<1, 64>>>(data + kCount - 64, either(63, 64));
  consume<<<1, 64>>>(data + kCount - 64, fresh(64));
}

__global__ void halve(const float* in, float* out) {
  out[threadIdx.x] = in[threadIdx.x] / 2;  // @short_copy
}
void short_copy() {
  const std::vector<float> host(64);
  float* const device = fresh<float>(64);
  CHECK(hipMemcpy(device, host.data(), either<size_t>(64, 64 * sizeof(float)), hipMemcpyHostToDevice));
  halve<<<1, 64>>>(device, fresh<float>(64));
}

__global__ void negate(const int* in, int* out) {
  out[threadIdx.x] = -in[threadIdx.x];  // @short_fill
}
void short_fill() {
  int* const device = fresh(64);
  CHECK(hipMemset(device, 0, either(255, 256)));
  negate<<<1, 64>>>(device, fresh(64));
}

__global__ void square(int* data) {
  data[threadIdx.x] *= data[threadIdx.x];  // @half_managed
}
void half_managed() {
  int* const data = managed(64);
  for (int i = 0; i < either(63, 64); ++i) data[i] = 0;
  square<<<1, 64>>>(data);
}

__global__ void move(const int* in, int* out) { out[threadIdx.x] = in[threadIdx.x]; }
__global__ void triple(int* data) {
  data[threadIdx.x] *= 3;  // @through_copies
}
void through_copies() {
  constexpr int kCount = 1 << 16;
  int *const first = fresh(kCount), *const second = zeros(kCount), *const host = pinned(kCount);
  move<<<1, 64>>>(input(64), first);
  CHECK(hipMemcpy(second, first, 4 * kCount, hipMemcpyDeviceToDevice));
  CHECK(hipMemcpy(host, second, 4 * kCount, hipMemcpyDeviceToHost));
  triple<<<1, 64>>>(host);
}

__global__ void bins(int* out, bool clears) {
  __shared__ int counts[8];
  if (clears && threadIdx.x < 8) counts[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&counts[threadIdx.x % 8], 1);  // @shared_bins
  __syncthreads();
  out[threadIdx.x] = counts[threadIdx.x % 8];
}
void shared_bins() { bins<<<1, 64>>>(fresh(64), fixed); }

// The first block leaves its values behind for the second.
__global__ void leftovers(float* out, int writers) {
  __shared__ float tile[64];
  if (blockIdx.x < writers) tile[threadIdx.x] = 1;
  __syncthreads();
  out[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x] + 1;  // @shared_leftovers
}
void shared_leftovers() { leftovers<<<8, 64>>>(fresh<float>(8 * 64), either(7, 8)); }

__global__ void locals(int* out, int count, int index) {
  volatile int values[16];
  for (int i = 0; i < count; ++i) values[i] = i;
  out[threadIdx.x] = values[index] + 1;  // @private_array
}
void private_array() { locals<<<1, 64>>>(fresh(64), 8, either(8, 7)); }

// The first call leaves its values behind for the second.
__device__ __attribute__((noinline)) void scratch(int* out, int count, int index) {
  volatile int values[16];
  for (int i = 0; i < count; ++i) values[i] = i;
  if (values[index] > 3) *out = 1;  // @old_frame
}
__global__ void call_twice(int* out, int count) {
  scratch(out + threadIdx.x, 16, 9);
  scratch(out + threadIdx.x, count, 9);
}
void old_frame() { call_twice<<<1, 64>>>(fresh(64), either(9, 10)); }

struct Flags {
  unsigned low : 3;
  unsigned middle : 9;
  unsigned unused : 12;
  unsigned high : 8;
};
__global__ void set_fields(Flags* flags, bool all) {
  Flags& mine = flags[threadIdx.x];
  mine.low = threadIdx.x;
  mine.high = 1;
  if (all) mine.middle = 300;
}
__global__ void use_fields(Flags* flags, int* out) {
  Flags& mine = flags[threadIdx.x];
  ++mine.high;
  mine.low ^= 1;
  if (mine.low == 2) out[threadIdx.x] = mine.high * 3;
  if (mine.middle > 256) out[threadIdx.x] = 0;  // @bit_field
}
void bit_field() {
  Flags* const flags = fresh<Flags>(64);
  set_fields<<<1, 64>>>(flags, fixed);
  use_fields<<<1, 64>>>(flags, fresh(64));
}

__global__ void exchange(const int* in, int* out, int from) {
  out[threadIdx.x] = __shfl(in[threadIdx.x], from) + 1;  // @shuffled
}
void shuffled() {
  int* const data = fresh(32);
  produce<<<1, 32>>>(data, 16);
  exchange<<<1, 32>>>(data, fresh(32), either(16, 15));
}

__global__ void pairs(const __half2* in, __half* out, bool high) {
  const __half2 sum = __hadd2(in[threadIdx.x], in[threadIdx.x]);
  out[threadIdx.x] = high ? __high2half(sum) : __low2half(sum);  // @packed_half
}
void packed_half() {
  __half2* const data = fresh<__half2>(8);
  CHECK(hipMemset2D(data, 4, 0, 2, 8));
  pairs<<<1, 8>>>(data, fresh<__half>(8), !fixed);
}

// The rest is correct either way.

struct Padded {
  char tag;
  double value;
  short code;
};
__device__ __attribute__((noinline)) Padded make_padded(int i) {
  Padded padded;
  padded.tag = i;
  padded.value = i;
  padded.code = i;
  return padded;
}
__global__ void pad(Padded* out) {
  __shared__ Padded staged[64];
  staged[threadIdx.x] = make_padded(threadIdx.x);
  __syncthreads();
  out[threadIdx.x] = staged[63 - threadIdx.x];
}
__global__ void unpad(const Padded* in, double* out) {
  const Padded padded = in[threadIdx.x];
  if (padded.tag != 3) out[threadIdx.x] = padded.value + padded.code * padded.tag;
}
void padding() {
  Padded* const data = fresh<Padded>(64);
  pad<<<1, 64>>>(data);
  unpad<<<1, 64>>>(data, fresh<double>(64));
}

__global__ void discard(const float* in, float* out, int count) {
  __shared__ float tile[64];
  const int i = threadIdx.x;
  const float scaled = in[i] * 3 + 1;
  if (i < count) tile[i] = scaled;
  __syncthreads();
  const float neighbour = tile[i ^ 1];
  out[i] = (i ^ 1) < count ? neighbour * scaled : 0;
}
__global__ void swizzle(const uchar4* in, uchar4* out, int* sums) {
  const uchar4 pixel = in[threadIdx.x];
  out[threadIdx.x] = make_uchar4(pixel.w, pixel.x + 1, pixel.z, pixel.y * 2);
  sums[threadIdx.x] = pixel.x + pixel.y;
}
void discarded() {
  float* const data = fresh<float>(64);
  CHECK(hipMemset(data, 0, 10 * sizeof(float)));
  discard<<<1, 64>>>(data, fresh<float>(64), 10);
  uchar4* const pixels = fresh<uchar4>(64);
  CHECK(hipMemset2D(pixels, 4, 0, 2, 64));
  swizzle<<<1, 64>>>(pixels, fresh<uchar4>(64), fresh(64));
}

__global__ void increment(int* data) { ++data[threadIdx.x]; }
struct Tagged {
  int number;
  unsigned char tag;
};
__global__ void read_tags(Tagged* items) { items[threadIdx.x].number += items[threadIdx.x].tag; }
void host_stores() {
  const int zero = open("/dev/zero", O_RDONLY);
  for (int* data : {managed(128), pinned(128), fresh(128), fresh(1 << 20), managed(20 << 20)}) {
    std::memset(data, 0, 128);
    increment<<<1, 32>>>(data);
    CHECK(hipDeviceSynchronize());
    if (read(zero, data + 32, 128) != 128) std::exit(3);
    increment<<<1, 64>>>(data);
  }
  Tagged* const items = managed<Tagged>(256);
  for (int i = 0; i < 256; ++i) items[i].number = items[i].tag = i;
  read_tags<<<1, 256>>>(items);
}

__device__ int launches;
__global__ void speak(const Padded* in) {
  int* const heap = static_cast<int*>(malloc(8));
  if (heap == nullptr) return;
  *heap = ++launches;
  printf("%s %d %c\n", "launch", *heap, 'a' + in->tag);
  free(heap);
}
void runtime_services() {
  Padded* const data = fresh<Padded>(64);
  pad<<<1, 64>>>(data);
  speak<<<1, 1>>>(data + 63);
}

__global__ void use_one(const int* in, int* out) {
  const int value = in[threadIdx.x];
  if (threadIdx.x == 40) out[0] = value + 1;  // @one_lane
}
void one_lane() { use_one<<<1, 64>>>(input(64), fresh(1)); }

__global__ void paint(uchar4* pixels) {
  pixels[threadIdx.x].x = threadIdx.x;
  pixels[threadIdx.x].y = 1;
  pixels[threadIdx.x].z = 2;
}
__global__ void tint(const uchar4* in, uchar4* out) {
  uchar4 pixel = in[threadIdx.x];
  pixel.x += 3;
  pixel.y *= 2;
  pixel.z = 255 - pixel.z;
  out[threadIdx.x] = pixel;
}
void copied_byte() {
  uchar4* const pixels = fresh<uchar4>(64);
  paint<<<1, 64>>>(pixels);
  tint<<<1, 64>>>(pixels, fresh<uchar4>(64));
}

int main(int argc, char** argv) {
  return run_cases(
      argc, argv,
      {CASE(doubled),     CASE(branch),           CASE(uniform_bound), CASE(address),
       CASE(counter),     CASE(float_counter),    CASE(accumulator),   CASE(last_of_many),
       CASE(short_copy),  CASE(short_fill),       CASE(half_managed),  CASE(through_copies),
       CASE(shared_bins), CASE(shared_leftovers), CASE(private_array), CASE(old_frame),
       CASE(bit_field),   CASE(shuffled),         CASE(packed_half),   CASE(padding),
       CASE(discarded),   CASE(host_stores),      CASE(runtime_services), CASE(one_lane),
       CASE(copied_byte)});
}
