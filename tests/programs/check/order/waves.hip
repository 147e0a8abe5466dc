// Races and barriers inside one dispatch. The line `@NAME` is blamed, and `@NAME_other` is the other
// party unless that is on the same line.
#include <hip/hip_runtime.h>
#include <hip/hip_cooperative_groups.h>

#include "cases.h"

// The twins of a kernel with one argument, or a correct one, on a grid.
#define LAUNCH_TWINS(name, blocks, threads) \
  template <bool Fixed>                     \
  void run_##name() { name<Fixed><<<blocks, threads>>>(zeros()); }
#define LAUNCH(name, blocks, threads) \
  void run_##name() { name<<<blocks, threads>>>(zeros()); }

template <bool Fixed>
__global__ void reverse(int* out) {
  __shared__ int tile[128];
  const int id = threadIdx.x;
  tile[id] = out[id];
  __syncthreads();
  const int value = tile[127 - id];  // @reverse_other
  if (Fixed) __syncthreads();
  tile[id] = value + 1;  // @reverse
  __syncthreads();
  out[id] = tile[id ^ 64];
}
LAUNCH_TWINS(reverse, 1, 128)

template <bool Fixed>
__global__ void transpose(int* out) {
  __shared__ int tile[16][17];
  const int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = 0;
  __syncthreads();
  tile[y][x] = out[16 * y + x] + x;  // @transpose
  if (Fixed) __syncthreads();
  out[16 * y + x] = tile[x][y];  // @transpose_other
}
LAUNCH_TWINS(transpose, 1, dim3(16, 16))

// The first wave reads what is still unwritten, which is no second bug.
template <bool Fixed>
__global__ void first_use(int* out) {
  __shared__ int tile[128];
  tile[threadIdx.x] = out[threadIdx.x];  // @first_use
  if (Fixed) __syncthreads();
  out[threadIdx.x] = 2 * tile[127 - threadIdx.x];  // @first_use_other
}
LAUNCH_TWINS(first_use, 1, 128)

// Only the last wave writes, so every read comes before it in an ordinary run.
template <bool Fixed>
__global__ void late_writer(int* out) {
  __shared__ int shared;
  if (threadIdx.x == 0) shared = out[300];
  __syncthreads();
  out[threadIdx.x] = shared;  // @late_writer_other
  if (Fixed) __syncthreads();
  if (threadIdx.x == 255) shared = 7;  // @late_writer
  __syncthreads();
  out[threadIdx.x] += shared;
}
LAUNCH_TWINS(late_writer, 1, 256)

template <bool Fixed>
__global__ void early_sum(int* out) {
  __shared__ int sum;
  if (threadIdx.x == 0) sum = 0;  // @early_sum
  if (Fixed) __syncthreads();
  atomicAdd(&sum, threadIdx.x + 1);  // @early_sum_other
  __syncthreads();
  out[threadIdx.x] = sum;
}
LAUNCH_TWINS(early_sum, 1, 128)

template <bool Fixed>
__global__ void unfinished_maximum(int* out) {
  __shared__ int best;
  if (threadIdx.x == 0) best = 0;
  __syncthreads();
  atomicMax(&best, threadIdx.x);  // @unfinished_maximum
  if (Fixed) __syncthreads();
  if (threadIdx.x == 0) out[0] = best;  // @unfinished_maximum_other
}
LAUNCH_TWINS(unfinished_maximum, 1, 128)

template <bool Fixed>
__global__ void not_atomic(int* counter) {
  if (Fixed) {
    atomicAdd(counter, 1);
  } else {
    *counter += 1;  // @not_atomic
  }
}
LAUNCH_TWINS(not_atomic, 8, 1)

template <bool Fixed>
__global__ void same_slot(int* out) {
  out[(Fixed ? 64 * blockIdx.x : 0) + threadIdx.x] = blockIdx.x + 1;  // @same_slot
}
LAUNCH_TWINS(same_slot, 4, 64)

template <bool Fixed>
__global__ void in_place(int* data) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  const int next = data[id + 1];  // @in_place_other
  __syncthreads();
  data[id + (Fixed ? 1024 : 0)] = next + id;  // @in_place
}
LAUNCH_TWINS(in_place, 4, 128)

template <bool Fixed>
__global__ void bytes(int* words) {
  char* const text = reinterpret_cast<char*>(words);
  text[Fixed ? blockIdx.x : blockIdx.x / 2] = 'a' + blockIdx.x;  // @bytes
}
LAUNCH_TWINS(bytes, 8, 1)

__device__ int device_total;
template <bool Fixed>
__global__ void variable(int*) {
  if (threadIdx.x == 0 || (!Fixed && threadIdx.x == 64)) device_total += 2;  // @variable
}
LAUNCH_TWINS(variable, 1, 128)

__managed__ int managed_total;
template <bool Fixed>
__global__ void managed(int*) {
  if (blockIdx.x == 0 || !Fixed) managed_total += 2;  // @managed
}
LAUNCH_TWINS(managed, 2, 1)

template <bool Fixed>
__global__ void unfenced(int* data) {
  data[8 + blockIdx.x] = blockIdx.x;  // @unfenced_other
  if (Fixed) __threadfence();
  if (atomicAdd(data, 1) != gridDim.x - 1) return;
  if (Fixed) __threadfence();
  data[1] = data[8 + (blockIdx.x + 1) % gridDim.x];  // @unfenced
}
LAUNCH_TWINS(unfenced, 4, 1)

template <bool Fixed>
__global__ void early_flag(int* data) {
  volatile int* const flag = data;
  if (blockIdx.x == 0) {
    if (Fixed) data[64] = 42;
    __threadfence();
    *flag = 1;
    __threadfence();
    if (!Fixed) data[64] = 42;  // @early_flag
  } else {
    while (*flag == 0) {}
    __threadfence();
    atomicAdd(data + 128, data[64]);  // @early_flag_other
  }
}
LAUNCH_TWINS(early_flag, 2, 1)

template <bool Fixed>
__global__ void two_locks(int* data) {
  int* const lock = data + (Fixed ? 0 : blockIdx.x);
  while (atomicCAS(lock, 0, 1) != 0) {}
  __threadfence();
  data[64] += 1;  // @two_locks
  __threadfence();
  atomicExch(lock, 0);
}
LAUNCH_TWINS(two_locks, 8, 1)

template <bool Fixed>
__global__ void skipped_barrier(int* out) {
  if (Fixed || threadIdx.x >= 64) {
    out[threadIdx.x] = 1;
    __syncthreads();  // @skipped_barrier
  }
  out[256 + threadIdx.x] = 2;
  __syncthreads();  // @skipped_barrier_other
}
LAUNCH_TWINS(skipped_barrier, 2, 256)

template <bool Fixed>
__global__ void uneven_loop(int* out) {
  for (int i = threadIdx.x; i < (Fixed ? 256 : 192) + out[1000]; i += blockDim.x) {
    out[i] = i;
    __syncthreads();  // @uneven_loop
  }
  out[256 + threadIdx.x] = 1;
  __syncthreads();  // @uneven_loop_other
}
LAUNCH_TWINS(uneven_loop, 1, 128)

__device__ __noinline__ void store_and_wait(int* out) {
  out[threadIdx.x] = 1;
  __syncthreads();  // @two_callers
}
template <bool Fixed>
__global__ void two_callers(int* out) {
  if (Fixed || threadIdx.x < 64) store_and_wait(out);
  out[256 + threadIdx.x] = 3;
  store_and_wait(out + 512);
}
LAUNCH_TWINS(two_callers, 1, 128)

__global__ void early_return(int* out) {
  __shared__ int tile[128];
  if (threadIdx.x >= 128) return;
  tile[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = tile[127 - threadIdx.x];
}
LAUNCH(early_return, 1, 256)

__global__ void lockstep(int* out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = threadIdx.x;
  __builtin_amdgcn_wave_barrier();
  out[threadIdx.x] = tile[threadIdx.x ^ 1];
}
LAUNCH(lockstep, 1, 256)

__global__ void same_value(int* out) {
  __shared__ int scale;
  scale = out[1] + 3;
  asm volatile("" ::: "memory");
  out[64 + blockIdx.x * blockDim.x + threadIdx.x] = scale;
  out[0] = 1;
}
LAUNCH(same_value, 15, 256)

__global__ void exchanges(int* out) {
  __shared__ int last;
  atomicExch(&last, threadIdx.x);
  atomicExch(out, threadIdx.x + blockIdx.x);
  __hip_atomic_store(out + 1, blockIdx.x, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  atomicAdd(out + 1, 1);
  out[64 + blockIdx.x * blockDim.x + threadIdx.x] = atomicAdd(&last, 0);
}
LAUNCH(exchanges, 4, 128)

__global__ void peeks(int* out) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id > out[0]) atomicMax(out, id);
  for (int old = out[1], seen; (seen = atomicCAS(out + 1, old, old + 1)) != old;) old = seen;
  atomicAdd(reinterpret_cast<float*>(out + 2), 1.0F);
  atomicAdd(reinterpret_cast<double*>(out + 4), 1.0);
}
LAUNCH(peeks, 4, 128)

// The first wave sets the flag before the others look, so their loops never repeat.
__global__ void shared_flag(int* out) {
  __shared__ int flag, data;
  if (threadIdx.x == 0) flag = 0;
  __syncthreads();
  if (threadIdx.x == out[1000]) {
    data = 5;
    __hip_atomic_store(&flag, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
  }
  __builtin_amdgcn_wave_barrier();
  if (threadIdx.x >= 64) {
    while (__hip_atomic_load(&flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP) == 0) {}
    out[threadIdx.x] = data;
  }
}
LAUNCH(shared_flag, 1, 256)

// Each block passes all its threads' values to the next.
__global__ void chain(int* data) {
  int* const flags = data + 3000;
  if (threadIdx.x == 0 && blockIdx.x != 0) {
    while (__hip_atomic_load(flags + blockIdx.x - 1, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) == 0) {}
  }
  __syncthreads();
  data[128 * (blockIdx.x + 1) + threadIdx.x] = data[128 * blockIdx.x + 127 - threadIdx.x] + 1;
  __syncthreads();
  if (threadIdx.x == 0) __hip_atomic_store(flags + blockIdx.x, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}
LAUNCH(chain, 16, 128)

__global__ void last_block(int* data) {
  __shared__ bool is_last;
  data[64 + blockIdx.x * blockDim.x + threadIdx.x] = 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicInc(reinterpret_cast<unsigned*>(data), gridDim.x) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  for (unsigned i = threadIdx.x; i < gridDim.x * blockDim.x; i += blockDim.x) atomicAdd(data + 1, data[64 + i]);
  if (threadIdx.x == 0) data[0] = 0;
}
LAUNCH(last_block, 24, 128)

__global__ void own_grid_barrier(int* data) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  for (int round = 1; round <= 6; ++round) {
    data[512 * (1 + round % 2) + id] = data[512 * (2 - round % 2) + 511 - id] + 1;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) {
      atomicAdd(data, 1);
      while (atomicAdd(data, 0) < round * static_cast<int>(gridDim.x)) {}
      __threadfence();
    }
    __syncthreads();
  }
}
LAUNCH(own_grid_barrier, 4, 128)

__global__ void grid_sync(int* data) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  for (int round = 0; round < 4; ++round) {
    data[512 * (round % 2) + id] = data[512 * (1 - round % 2) + 511 - id] + 1;
    cooperative_groups::this_grid().sync();
  }
}
void run_grid_sync() {
  int* data = zeros();
  void* arguments[] = {&data};
  CHECK(hipLaunchCooperativeKernel(reinterpret_cast<void*>(grid_sync), 4, 128, arguments, 0, nullptr));
}

__global__ void unrolled_peeks(int* out) {
#pragma unroll
  for (int edge = 0; edge < 4; ++edge) {
    const int node = (threadIdx.x * 4 + edge + blockIdx.x) % 256;
    if (out[node] == 0 && atomicCAS(&out[node], 0, 1) == 0) atomicAdd(&out[256], 1);
  }
}
LAUNCH(unrolled_peeks, 4, 64)

__global__ void library(int* out) {
  if (threadIdx.x % 64 != 0) return;
  int* const memory = static_cast<int*>(malloc(64));
  if (memory != nullptr) {
    *static_cast<volatile int*>(memory) = blockIdx.x;
    free(memory);
  }
  printf("%s", "");
}
LAUNCH(library, 4, 128)

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {TWINS(reverse), TWINS(transpose), TWINS(late_writer), TWINS(early_sum),
                    TWINS(unfinished_maximum), TWINS(not_atomic), TWINS(same_slot), TWINS(in_place),
                    TWINS(bytes), TWINS(variable), TWINS(managed), TWINS(unfenced), TWINS(early_flag),
                    TWINS(two_locks), TWINS(skipped_barrier), TWINS(uneven_loop), TWINS(two_callers),
                    CORRECT(early_return), CORRECT(lockstep), CORRECT(same_value), CORRECT(exchanges),
                    CORRECT(peeks), CORRECT(shared_flag), CORRECT(chain), CORRECT(last_block),
                    CORRECT(own_grid_barrier), CORRECT(grid_sync), CORRECT(library),
                    TWINS(first_use), CORRECT(unrolled_peeks)});
}
