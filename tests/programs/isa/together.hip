// What work-items do with each other: shuffles, votes, shared memory, atomics and matrix products.
// Each checks its results against a closed form. Prints "0 wrong", or the line of a failed check.
#include <hip/hip_runtime.h>

#include "../check.h"

constexpr int kBlocks = 8, kThreads = 192;

__device__ int failed_line;

__device__ void expect(bool holds, int line = __builtin_LINE()) {
  if (!holds) failed_line = line;
}

__global__ void shuffles() {
  const int lane = __lane_id();
  expect(lane == threadIdx.x % warpSize);
  expect(__shfl(lane * 3, 5) == 15);
  expect(__shfl_up(lane, 2, 16) == (lane % 16 < 2 ? lane : lane - 2));
  expect(__shfl_down(lane + 0.5, 7) == (lane + 7 < warpSize ? lane + 7 : lane) + 0.5);
  expect(__shfl_xor(lane, warpSize / 2 + 1) == (lane ^ (warpSize / 2 + 1)));
  expect(__any(lane == 9) && !__all(lane < warpSize - 1));
  if (lane % 4 == 1) expect(__ballot(lane < 40) == (warpSize == 64 ? 0x2222222222 : 0x22222222));
#ifdef __OPTIMIZE__  // Otherwise clang 15 cannot compile these.
  expect(__syncthreads_count(threadIdx.x % 3 == 0) == kThreads / 3);
  expect(__syncthreads_or(threadIdx.x == 100));
#endif
}

template <class T>
__global__ void exchange(T unit) {
  __shared__ T cells[kThreads];
  cells[threadIdx.x] = unit * T(threadIdx.x % 100);
  __syncthreads();
  const int other = (threadIdx.x * 7 + 3) % (kThreads - 1);
  expect(cells[other] == unit * T(other % 100) && cells[other + 1] == unit * T((other + 1) % 100));
}

struct Counters {
  int sum, least, greatest;
  unsigned ring, set, cleared, flipped, swapped;
  unsigned long long wide, wide_greatest;
  float real;
  double precise;
};

__device__ Counters global_counters;

__device__ void count(Counters& to, int id) {
  atomicAdd(&to.sum, id);
  atomicSub(&to.sum, 1);
  atomicMin(&to.least, -id);
  atomicMax(&to.greatest, id);
  atomicInc(&to.ring, 9);
  atomicOr(&to.set, 1u << id % 20);
  atomicAnd(&to.cleared, 0);
  atomicXor(&to.flipped, id == 5 ? 6 : 1);
  for (unsigned seen = 0, before; (before = atomicCAS(&to.swapped, seen, seen + 2)) != seen;) seen = before;
  atomicAdd(&to.wide, 1ull << 31);
  atomicMax(&to.wide_greatest, (unsigned long long)id << 32);
  atomicAdd(&to.real, 0.5f);
  atomicAdd(&to.precise, 0.25);
}

__device__ void expect_counted(const Counters& counters, int n) {
  expect(counters.sum == n * (n - 1) / 2 - n);
  expect(counters.least == 1 - n && counters.greatest == n - 1);
  expect(counters.ring == n % 10);
  expect(counters.set == 0xfffff && counters.cleared == 0 && counters.flipped == 7);
  expect(counters.swapped == 2 * n);
  expect(counters.wide == n * (1ull << 31) && counters.wide_greatest == (n - 1ull) << 32);
  expect(counters.real == n / 2 && counters.precise == n / 4);
}

__global__ void atomics() {
  __shared__ Counters shared;
  if (threadIdx.x == 0) shared = {.cleared = ~0u};
  __syncthreads();
  count(shared, threadIdx.x);
  count(global_counters, blockIdx.x * kThreads + threadIdx.x);
  __syncthreads();
  expect_counted(shared, kThreads);
}

__global__ void after_atomics() { expect_counted(global_counters, kBlocks * kThreads); }

__global__ void matrix_product() {
#ifndef __gfx1100__  // It has no MFMA.
  using Halves = _Float16 __attribute__((ext_vector_type(4)));
  using Sums = float __attribute__((ext_vector_type(16)));
  const int column = __lane_id() % 32, group = __lane_id() / 32;
  // Not filled in a loop: at -O0, clang 17 drops the index of such a store.
  const auto sum = [&](int i) { return _Float16(column + 4 * group + i); };
  const auto product = [&](int i) { return _Float16((4 * group + i) * column); };
  const Halves a{sum(0), sum(1), sum(2), sum(3)}, b{product(0), product(1), product(2), product(3)};
  const Sums sums = __builtin_amdgcn_mfma_f32_32x32x8f16(a, b, Sums(2), 0, 0, 0);
  for (int i = 0; i < 16; ++i) expect(sums[i] == 2 + (28 * (i / 4 * 8 + 4 * group + i % 4) + 140) * column);
#endif
}

int main() {
  shuffles<<<kBlocks, kThreads>>>();
  exchange<signed char><<<kBlocks, kThreads>>>(-1);
  exchange<short><<<kBlocks, kThreads>>>(-300);
  exchange<double><<<kBlocks, kThreads>>>(0.1);
  exchange<int4><<<kBlocks, kThreads>>>(int4(1, 2, 3, 4));
  atomics<<<kBlocks, kThreads>>>();
  after_atomics<<<1, 1>>>();
  matrix_product<<<1, 64>>>();
  int line = -1;
  CHECK(hipMemcpyFromSymbol(&line, HIP_SYMBOL(failed_line), sizeof line));
  line == 0 ? std::printf("0 wrong\n") : std::printf("wrong at line %d\n", line);
}
