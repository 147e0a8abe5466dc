// Kernels that never end, each at the line `@NAME`, and ones that only seem not to.
#include <unistd.h>

#include <thread>

#include "cases.h"

template <bool Fixed>
__global__ void lane_lock(int* words) {
  for (bool is_done = false; !is_done;) {
    if (Fixed && threadIdx.x != 0) return;
    while (atomicCAS(words, 0, 1) != 0) {}  // @lane_lock
    is_done = true;
  }
  atomicAdd(words + 1, 1);
  atomicExch(words, 0);
}
template <bool Fixed>
void run_lane_lock() { lane_lock<Fixed><<<1, 128>>>(zeros()); }

template <bool Fixed>
__global__ void wrong_value(volatile int* flag) {
  if (blockIdx.x == 0) {
    *flag = Fixed ? 1 : 2;  // @wrong_value_other
  } else {
    while (*flag != 1) {}  // @wrong_value
  }
}
template <bool Fixed>
void run_wrong_value() {
  int* flag = nullptr;
  CHECK(hipMallocManaged(&flag, sizeof *flag));
  *flag = 0;
  wrong_value<Fixed><<<3, 1>>>(flag);
  CHECK(hipStreamSynchronize(nullptr));
}

template <bool Fixed>
__global__ void behind_barrier(int* out) {
  __shared__ volatile int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (Fixed && threadIdx.x == 64) ready = 1;
  while (threadIdx.x < 32 && ready == 0) {}  // @behind_barrier
  __syncthreads();  // @behind_barrier_other
  if (threadIdx.x == 64) ready = 1;
  out[threadIdx.x] = 1;
}
template <bool Fixed>
void run_behind_barrier() {
  int* const out = zeros();
  behind_barrier<Fixed><<<1, 128>>>(out);
  int first = 0;
  CHECK(hipMemcpy(&first, out, sizeof first, hipMemcpyDeviceToHost));
}

// All the waves of a block go round a loop with barriers, while one of them polls.
template <bool Fixed>
__global__ void short_count(int* arrived) {
  __shared__ int seen;
  if (threadIdx.x == 0) atomicAdd(arrived, 1);  // @short_count_other
  for (bool is_done = false; !is_done;) {
    if (threadIdx.x == 0) seen = atomicAdd(arrived, 0);  // @short_count
    __syncthreads();
    is_done = seen == static_cast<int>(gridDim.x) + (Fixed ? 0 : 1);
    __syncthreads();
  }
}
template <bool Fixed>
void run_short_count() {
  hipEvent_t done;
  CHECK(hipEventCreate(&done));
  short_count<Fixed><<<2, 128>>>(zeros());
  CHECK(hipEventRecord(done));
  CHECK(hipEventSynchronize(done));
}

__global__ void raise(volatile int* flag) { *flag = 1; }
__global__ void await(volatile int* flag) {
  while (*flag == 0) __builtin_amdgcn_s_sleep(1);  // @same_stream
}
template <bool Fixed>
void run_same_stream() {
  int* const flag = zeros();
  const hipStream_t first = new_stream(), second = Fixed ? new_stream() : first;
  await<<<1, 1, 0, first>>>(flag);
  raise<<<1, 1, 0, second>>>(flag);
  std::thread([] { CHECK(hipDeviceSynchronize()); }).join();
}

template <bool Fixed>
__global__ void counting(volatile int* words) {
  if (Fixed) words[0] = 1;
  int tries = 0;
  while (words[0] == 0) ++tries;  // @counting
  words[1] = tries;
}
template <bool Fixed>
void run_counting() { counting<Fixed><<<1, 1>>>(zeros()); }

constexpr useconds_t kLong = 500'000;

void run_slow_host() {
  volatile int* const flag = pinned_zeros();
  await<<<1, 64>>>(flag);
  std::thread raiser([=] {
    usleep(kLong);
    *flag = 1;
  });
  CHECK(hipDeviceSynchronize());
  raiser.join();
}

void run_late_copy() {
  int *const flag = zeros(), *const one = pinned_zeros();
  const hipStream_t first = new_stream(), second = new_stream();
  *one = 1;
  await<<<1, 1, 0, first>>>(flag);
  usleep(kLong);
  CHECK(hipMemcpyAsync(flag, one, sizeof *one, hipMemcpyHostToDevice, second));
}

__global__ void delay() {
  // RDNA3's clock has 20 bits.
  for (long long passed = 0, last = clock64(); passed < 700'000'000;) {
    const long long now = clock64();
    passed += (now - last) & 0xfffff;
    last = now;
  }
}
void run_delay() { delay<<<1, 1>>>(); }

__global__ void time_out(volatile int* words) {
  int tries = 0;
  while (words[0] == 0 && tries < 400'000) ++tries;
  words[1] = tries;
}
void run_time_out() { time_out<<<1, 1>>>(zeros()); }

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {TWINS(lane_lock), TWINS(wrong_value), TWINS(behind_barrier), TWINS(short_count),
                    TWINS(same_stream), TWINS(counting), CORRECT(slow_host), CORRECT(late_copy),
                    CORRECT(delay), CORRECT(time_out)});
}
