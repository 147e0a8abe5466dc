// Well-known algorithms, each with a well-known slip of any kind at the line `@NAME`.
#include <hip/hip_runtime.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>

#include <vector>

#include "cases.h"

namespace cg = cooperative_groups;

template <class T = int>
T* fresh(size_t count) {
  T* memory = nullptr;
  CHECK(hipMalloc(&memory, count * sizeof(T)));
  return memory;
}

template <class T = int>
T* noise(size_t count, unsigned limit = 100) {
  std::vector<T> values(count);
  unsigned seed = count;
  for (T& value : values) value = static_cast<T>(((seed = seed * 1664525U + 1013904223U) >> 16) % limit);
  T* const memory = fresh<T>(count);
  CHECK(hipMemcpy(memory, values.data(), count * sizeof(T), hipMemcpyHostToDevice));
  return memory;
}

#define RUN_TWINS(name, blocks, threads, ...) \
  template <bool Fixed>                       \
  void run_##name() { name<Fixed><<<blocks, threads>>>(__VA_ARGS__); }
#define RUN(name, blocks, threads, ...) \
  void run_##name() { name<<<blocks, threads>>>(__VA_ARGS__); }

template <bool Fixed>
__global__ void ragged_sum(const float* in, float* out, int count) {
  __shared__ float partial[256];
  const int id = threadIdx.x, i = blockIdx.x * 256 + id;
  if (Fixed || i < count) partial[id] = i < count ? in[i] : 0;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (id < half) partial[id] += partial[id + half];  // @ragged_sum
  }
  if (id == 0) atomicAdd(out, partial[0]);
}
RUN_TWINS(ragged_sum, 4, 256, noise<float>(900), zeros<float>(1), 900)

// The last steps go without barriers from 128 threads down, which is more than any wave.
template <bool Fixed>
__global__ void warp_tail(const int* in, int* out) {
  __shared__ volatile int partial[256];
  const int id = threadIdx.x;
  partial[id] = in[id];
  __syncthreads();
  for (int half = 128; half > 0; half /= 2) {
    if (id < half) partial[id] = partial[id] + partial[id + half];  // @warp_tail
    if (Fixed && half > warpSize) __syncthreads();
  }
  if (id == 0) *out = partial[0];
}
RUN_TWINS(warp_tail, 1, 256, noise(256), fresh(1))

__device__ int wave_sum(int value) {
  for (int distance = warpSize / 2; distance > 0; distance /= 2) value += __shfl_down(value, distance);
  return value;
}
template <bool Fixed>
__global__ void shuffle_sum(const int* in, int* out) {
  __shared__ int sums[64];
  const int lane = threadIdx.x % warpSize, wave = threadIdx.x / warpSize;
  const int sum = wave_sum(in[blockIdx.x * blockDim.x + threadIdx.x]);
  if (lane == 0) sums[wave] = sum;
  __syncthreads();
  if (wave != 0) return;
  const int total = wave_sum(!Fixed || lane < blockDim.x / warpSize ? sums[lane] : 0);
  if (lane == 0) out[blockIdx.x] = total;  // @shuffle_sum
}
RUN_TWINS(shuffle_sum, 3, 256, noise(768), fresh(3))

template <bool Fixed>
__global__ void step_scan(const int* in, int* out) {
  __shared__ int sums[256];
  const int id = threadIdx.x;
  sums[id] = in[id];
  __syncthreads();
  for (int distance = 1; distance < 256; distance *= 2) {
    const int left = id >= distance ? sums[id - distance] : 0;  // @step_scan_other
    if (Fixed) __syncthreads();
    sums[id] += left;  // @step_scan
    __syncthreads();
  }
  out[id] = sums[id];
}
RUN_TWINS(step_scan, 1, 256, noise(256), fresh(256))

__global__ void tree_scan(const int* in, int* out, int count) {
  extern __shared__ int tree[];
  const int id = threadIdx.x;
  tree[2 * id] = in[2 * id];
  tree[2 * id + 1] = in[2 * id + 1];
  int step = 1;
  for (int active = count / 2; active > 0; active /= 2, step *= 2) {
    __syncthreads();
    if (id < active) tree[step * (2 * id + 2) - 1] += tree[step * (2 * id + 1) - 1];
  }
  if (id == 0) tree[count - 1] = 0;
  for (int active = 1; active < count; active *= 2) {
    step /= 2;
    __syncthreads();
    if (id < active) {
      const int left = step * (2 * id + 1) - 1, right = left + step, carried = tree[left];
      tree[left] = tree[right];
      tree[right] += carried;
    }
  }
  __syncthreads();
  out[2 * id] = tree[2 * id];
  out[2 * id + 1] = tree[2 * id + 1];
}
void run_tree_scan() { tree_scan<<<1, 256, 512 * sizeof(int)>>>(noise(512), fresh(512), 512); }

enum class Slip { None, Barrier, Edge, Fill };
template <Slip kSlip>
__global__ void multiply(const float* a, const float* b, float* c, int side) {
  __shared__ float left[16][16], right[16][16];
  const int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
  float sum = 0;
  for (int base = 0; base < side; base += 16) {
    if (kSlip != Slip::Fill || base + x < side || blockIdx.x + blockIdx.y != 0 || base != 0) {
      left[y][x] = row < side && base + x < side ? a[row * side + base + x] : 0;
    }
    const bool is_inside = column < side && (kSlip == Slip::Edge || base + y < side);
    right[y][x] = is_inside ? b[(base + y) * side + column] : 0;  // @matrix_load
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += left[y][k] * right[k][x];  // @matrix_barrier_other
    if (kSlip != Slip::Barrier) __syncthreads();
  }
  if (row < side && column < side) c[row * side + column] = sum;  // @matrix_fill
}
template <Slip kSlip>
void multiply_squares(int side) {
  const dim3 blocks((side + 15) / 16, (side + 15) / 16);
  multiply<kSlip><<<blocks, dim3(16, 16)>>>(noise<float>(side * side), noise<float>(side * side, 7),
                                            fresh<float>(side * side), side);
}
template <bool Fixed>
void run_matrix_barrier() { multiply_squares<Fixed ? Slip::None : Slip::Barrier>(32); }
template <bool Fixed>
void run_matrix_edge() { multiply_squares<Fixed ? Slip::None : Slip::Edge>(20); }
template <bool Fixed>
void run_matrix_fill() { multiply_squares<Fixed ? Slip::None : Slip::Fill>(10); }

template <bool Fixed>
__global__ void histogram(const unsigned char* text, int count, unsigned* totals) {
  __shared__ unsigned bins[256];
  for (int i = threadIdx.x; i < 256; i += blockDim.x) bins[i] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    atomicAdd(&bins[text[i]], 1);  // @histogram
  }
  if (Fixed) __syncthreads();
  for (int i = threadIdx.x; i < 256; i += blockDim.x) atomicAdd(&totals[i], bins[i]);  // @histogram_other
}
RUN_TWINS(histogram, 3, 128, noise<unsigned char>(2001, 256), 2001, zeros<unsigned>(256))

template <bool Fixed>
__global__ void plain_histogram(const int* keys, int* bins) {
  const int key = keys[blockIdx.x * blockDim.x + threadIdx.x];
  if (Fixed) atomicAdd(&bins[key], 1);
  if (!Fixed) bins[key]++;  // @plain_histogram
}
RUN_TWINS(plain_histogram, 4, 128, noise(512), zeros(100))

template <bool Fixed>
__global__ void halo(const float* in, float* out, int count) {
  __shared__ float line[128 + 2];
  const int id = threadIdx.x, i = blockIdx.x * blockDim.x + id;
  line[id + 1] = in[i];
  if (id == 0) {
    line[0] = Fixed && i == 0 ? 0 : in[i - 1];  // @halo
    line[129] = i + 128 < count ? in[i + 128] : 0;
  }
  __syncthreads();
  out[i] = line[id] + line[id + 1] + line[id + 2];
}
RUN_TWINS(halo, 2, 128, noise<float>(256), fresh<float>(256), 256)

template <bool Fixed>
__global__ void bitonic(int* keys) {
  __shared__ int sorted[256];
  const unsigned id = threadIdx.x;
  sorted[id] = keys[id];
  __syncthreads();
  for (unsigned size = 2; size <= 256; size *= 2) {
    for (unsigned distance = size / 2; distance > 0; distance /= 2) {
      const int mine = sorted[id], other = sorted[id ^ distance];  // @bitonic_other
      if (Fixed) __syncthreads();
      sorted[id] = ((id & size) == 0) == ((id & distance) == 0) ? min(mine, other) : max(mine, other);  // @bitonic
      __syncthreads();
    }
  }
  keys[id] = sorted[id];
}
RUN_TWINS(bitonic, 1, 256, noise(256))

// Appends with one atomic for each wave.
template <bool Fixed>
__global__ void compact(const int* in, int* out, int* count) {
  const int value = in[blockIdx.x * blockDim.x + threadIdx.x], lane = __lane_id();
  const unsigned long long keepers = __ballot(value % 2);
  int base = 0;
  if (lane == 0) base = atomicAdd(count, __popcll(keepers));
  base = __shfl(base, 0);
  if (value % 2) out[(Fixed ? base : 0) + __popcll(keepers & ((1ULL << lane) - 1))] = value;  // @compact
}
RUN_TWINS(compact, 3, 128, noise(384), fresh(384), zeros(1))

struct Lock {
  int word;
  __device__ void take() {
    while (atomicCAS(&word, 0, 1) != 0) {}  // @forgotten_unlock
    __threadfence();
  }
  __device__ void give() {
    __threadfence();
    atomicExch(&word, 0);
  }
};
struct Best {
  Lock lock;
  int value, where;
};
template <bool Fixed>
__global__ void unlocked_update(const int* in, Best* best) {
  if (threadIdx.x != 0) return;
  const int value = in[blockIdx.x];
  best->lock.take();
  best->value += value;
  if (Fixed) best->where = blockIdx.x;
  best->lock.give();
  if (!Fixed) best->where = blockIdx.x;  // @unlocked_update
}
RUN_TWINS(unlocked_update, 6, 64, noise(6), zeros<Best>(1))

template <bool Fixed>
__global__ void forgotten_unlock(const int* in, Best* best) {
  best->lock.take();
  if (!Fixed && in[blockIdx.x] <= best->value) return;
  best->value = max(best->value, in[blockIdx.x]);
  best->lock.give();
}
RUN_TWINS(forgotten_unlock, 12, 1, noise(12), zeros<Best>(1))

// A scan in one pass, in which each block looks back at those before it.
__global__ void look_back(const int* in, int* out, unsigned long long* states, int* ticket) {
  __shared__ int block, before, sum;
  if (threadIdx.x == 0) block = atomicAdd(ticket, 1), sum = 0;
  __syncthreads();
  atomicAdd(&sum, in[block * blockDim.x + threadIdx.x]);
  __syncthreads();
  if (threadIdx.x == 0) {
    unsigned long long state = 1ULL << 32;
    if (block > 0) {
      do state = *static_cast<volatile unsigned long long*>(&states[block - 1]);
      while (state >> 32 == 0);
    }
    before = static_cast<int>(state);
    atomicExch(&states[block], state + sum);
  }
  __syncthreads();
  out[block * blockDim.x + threadIdx.x] = before;
}
RUN(look_back, 12, 128, noise(12 * 128), fresh(12 * 128), zeros<unsigned long long>(12), zeros(1))

__global__ void hash_table(const int* keys, int* slots, int* values) {
  const int key = keys[blockIdx.x * blockDim.x + threadIdx.x] + 1;
  for (int slot = key * 7 % 256;; slot = (slot + 1) % 256) {
    const int held = slots[slot] != 0 ? slots[slot] : atomicCAS(&slots[slot], 0, key);
    if (held != 0 && held != key) continue;
    atomicAdd(&values[slot], 1);
    return;
  }
}
RUN(hash_table, 4, 128, noise(512), zeros(256), zeros(256))

__global__ void float_maximum(const float* in, float* best) {
  const float value = in[blockIdx.x * blockDim.x + threadIdx.x];
  int* const bits = reinterpret_cast<int*>(best);
  for (int old = *bits, assumed = ~old; old != assumed;) {
    assumed = old;
    old = atomicCAS(bits, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
  }
}
RUN(float_maximum, 4, 128, noise<float>(512), zeros<float>(1))

// Breadth-first search, where several may find one node, and all write the same.
__global__ void expand(const int* edges, int* levels, int level, bool* has_changed) {
  const int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (levels[node] != level) return;
  for (int edge = 0; edge < 4; ++edge) {
    if (atomicCAS(&levels[edges[4 * node + edge]], 0, level + 1) == 0) *has_changed = true;
  }
}
void run_frontier() {
  int *const edges = noise(1024, 256), *const levels = zeros(256);
  CHECK(hipMemset(levels, 1, 1));
  bool* const has_changed = fresh<bool>(1);
  for (int level = 1; level < 6; ++level) expand<<<2, 128>>>(edges, levels, level, has_changed);
}

template <bool Fixed>
__global__ void softmax(const float* in, __half* out, int width) {
  __shared__ float partial[128];
  const int id = threadIdx.x;
  const float* const row = in + blockIdx.x * width;
  float most = -INFINITY, sum = 0;
  for (int i = id; i < width; i += 128) most = fmaxf(most, row[i]);
  partial[id] = most;
  for (int half = 64; half > 0; half /= 2) {
    __syncthreads();
    if (id < half) partial[id] = fmaxf(partial[id], partial[id + half]);
  }
  __syncthreads();
  most = partial[0];  // @softmax_other
  if (Fixed) __syncthreads();
  for (int i = id; i < width; i += 128) sum += expf(row[i] - most);
  partial[id] = sum;  // @softmax
  for (int half = 64; half > 0; half /= 2) {
    __syncthreads();
    if (id < half) partial[id] += partial[id + half];
  }
  __syncthreads();
  for (int i = id; i < width; i += 128) out[blockIdx.x * width + i] = __float2half(expf(row[i] - most) / partial[0]);
}
RUN_TWINS(softmax, 2, 128, noise<float>(2 * 101, 9), fresh<__half>(2 * 101), 101)

template <bool Fixed>
__global__ void sparse_rows(const int* starts, const float* values, float* out, int rows) {
  const int row = threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int i = starts[row]; i < starts[row + 1]; ++i) sum += values[i];  // @sparse_rows
  out[row] = sum;
}
template <bool Fixed>
void run_sparse_rows() {
  std::vector<int> starts(Fixed ? 41 : 40);
  for (size_t i = 0; i < starts.size(); ++i) starts[i] = 3 * i;
  int* const device = fresh(starts.size());
  CHECK(hipMemcpy(device, starts.data(), starts.size() * sizeof(int), hipMemcpyHostToDevice));
  sparse_rows<Fixed><<<1, 64>>>(device, noise<float>(120), fresh<float>(40), 40);
}

template <bool Fixed>
__global__ void groups(const int* in, int* out) {
  __shared__ int sums[16];
  const cg::thread_block block = cg::this_thread_block();
  const cg::thread_group tile = cg::tiled_partition(block, 16);
  int value = in[block.thread_rank()];
  for (int distance = 8; distance > 0; distance /= 2) value += __shfl_down(value, distance, 16);
  if (tile.thread_rank() == 0) sums[block.thread_rank() / 16] = value;  // @groups
  if (Fixed) block.sync();
  if (!Fixed) tile.sync();
  out[block.thread_rank()] = sums[15 - block.thread_rank() / 16];  // @groups_other
}
RUN_TWINS(groups, 1, 256, noise(256), fresh(256))

#if __OPTIMIZE__
#define all_agree(test) __syncthreads_and(test)
#else  // Clang 15 cannot compile that without optimising.
#define all_agree(test) (__syncthreads(), false)
#endif
template <bool Fixed>
__global__ void converge(float* values, int rounds) {
  float value = values[threadIdx.x];
  for (int round = 0; round < rounds + (Fixed ? 0 : threadIdx.x / 64); ++round) {
    value *= 0.5F;
    if (all_agree(value < 0)) break;  // @converge
  }
  __syncthreads();  // @converge_other
  values[threadIdx.x] = value;
}
RUN_TWINS(converge, 1, 128, noise<float>(128), 3)

struct Particle {
  float3 position, velocity;
  bool is_alive;
  short kind : 4, charge : 3;
  double mass;
};
template <bool Fixed>
__global__ void spawn(Particle* particles) {
  Particle particle;
  particle.position = make_float3(threadIdx.x, 1, 2);
  particle.velocity = make_float3(1, 0, threadIdx.x);
  particle.is_alive = threadIdx.x % 3 != 0;
  particle.kind = threadIdx.x % 5;
  particle.mass = 2;
  Particle& stored = particles[threadIdx.x];
  stored.position = particle.position, stored.velocity = particle.velocity;
  stored.is_alive = particle.is_alive, stored.kind = particle.kind, stored.mass = particle.mass;
  if (Fixed) stored.charge = -1;
}
__global__ void advance(const Particle* in, Particle* out) {
  Particle particle = in[threadIdx.x];
  if (particle.is_alive && particle.kind != 2) {
    particle.position += particle.velocity;
    particle.velocity.x += particle.charge / particle.mass;
    ++particle.kind;
  }
  out[threadIdx.x] = particle;  // @particles
}
template <bool Fixed>
void run_particles() {
  Particle *const first = fresh<Particle>(64), *const second = fresh<Particle>(64);
  spawn<Fixed><<<1, 64>>>(first);
  advance<<<1, 64>>>(first, second);
  advance<<<1, 64>>>(second, first);
}

template <bool Fixed>
__global__ void nearest(const int* in, int* out, int count, int wanted) {
  int best[8], found = 0;
  for (int i = 0; i < count; ++i) {
    int place = found < 8 ? found++ : 7;
    const int value = in[threadIdx.x + i];
    for (; place > 0 && best[place - 1] > value; --place) best[place] = best[place - 1];
    best[place] = value;
  }
  int sum = 0;
  for (int i = 0; i < (Fixed ? min(found, wanted) : wanted); ++i) sum += best[i];
  out[threadIdx.x] = sum;  // @nearest
}
RUN_TWINS(nearest, 1, 64, noise(80), fresh(64), 5, 8)

struct Shape {
  __device__ virtual float area() const = 0;
  __device__ virtual ~Shape() {}
};
struct Square final : Shape {
  __device__ explicit Square(float length) : side(length) {}
  __device__ float area() const override { return side * side; }
  float side;
};
__global__ void heap_objects(float* out) {
  Shape* const shape = new Square(threadIdx.x);
  out[blockIdx.x * blockDim.x + threadIdx.x] = shape->area();
  delete shape;
  if (threadIdx.x == 0) printf("%.0s%.0s", "", "");
}
RUN(heap_objects, 2, 4, fresh<float>(8))

__constant__ float taps[5] = {1, 2, 3, 2, 1};
__constant__ float gains[4] = {1, 2, 3, 4};
template <bool Fixed>
__global__ void filter(const float* in, float* out, int count) {
  float sum = 0;
  for (int tap = 0; tap < count + !Fixed; ++tap) {
    const float weight = taps[tap];  // @filter
    sum += weight * in[threadIdx.x + tap];
  }
  out[threadIdx.x] = sum * gains[threadIdx.x % 4];
}
RUN_TWINS(filter, 1, 64, noise<float>(70), fresh<float>(64), 5)

__global__ void mathematics(const float* in, double* out) {
  const float x = in[threadIdx.x] + 0.5F;
  float sine, cosine;
  int exponent;
  sincosf(x * 1e9F, &sine, &cosine);
  const double fraction = frexp(static_cast<double>(x), &exponent);
  out[threadIdx.x] = sine * cosine + pow(fraction, exponent) + lgamma(x) + sin(x * 1e20) +
                     static_cast<long long>(x * 1e12) / (threadIdx.x + 1LL);
}
RUN(mathematics, 1, 64, noise<float>(64), fresh<double>(64))

int main(int argc, char** argv) {
  return run_cases(
      argc, argv,
      {TWINS(ragged_sum), TWINS(warp_tail), TWINS(shuffle_sum), TWINS(step_scan), CORRECT(tree_scan),
       TWINS(matrix_barrier), TWINS(matrix_edge), TWINS(matrix_fill), TWINS(histogram),
       TWINS(plain_histogram), TWINS(halo), TWINS(bitonic), TWINS(compact), TWINS(unlocked_update),
       CORRECT(look_back), CORRECT(hash_table), CORRECT(float_maximum), CORRECT(frontier),
       TWINS(softmax), TWINS(sparse_rows), TWINS(groups), TWINS(converge), TWINS(particles),
       TWINS(nearest), CORRECT(heap_objects), TWINS(filter), CORRECT(mathematics), TWINS(forgotten_unlock)});
}
