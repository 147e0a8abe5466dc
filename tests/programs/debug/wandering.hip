// Two waves in each of three blocks race, use atomics, meet at barriers and call random functions,
// in two launches with a copy and a store of the host's between them. FUNCTIONS names the file that
// has the functions.
#define main unused_main
#include "../isa/random.hip"
#undef main

constexpr int kBlocks = 3, kThreads = 128, kCells = 64;

__global__ void wander(uint32_t* cells, const uint32_t* gift) {
  __shared__ uint32_t tile[kCells];
  const int id = blockIdx.x * kThreads + threadIdx.x;  // @begin
  if (threadIdx.x < kCells) tile[threadIdx.x] = cells[threadIdx.x] + *gift;
  __syncthreads();
  uint32_t own[16] = {};
  uint64_t seen = atomicAdd(&cells[id % 7], id) + (clock64() & 3);
  for (int round = 0; round < 2; ++round) {
#define CALL(function) seen += function(seen, tile[seen % kCells], cells[id % kCells], own);
    EACH_FUNCTION(CALL)
    tile[(id + round) % kCells] += seen;
    cells[seen % kCells] ^= seen >> 8;
    __syncthreads();
  }
  if (id == 0) printf("wandered\n");
}

uint32_t* cells;  // Global, so that it has a name in optimised code.

int main() {
  uint32_t *gift = nullptr, host[kCells] = {1, 2, 3};
  CHECK(hipMalloc(&cells, sizeof host));
  CHECK(hipHostMalloc(&gift, sizeof *gift));
  for (int launch = 0; launch < 2; ++launch) {
    *gift = 100 + launch;
    CHECK(hipMemcpy(cells + 1, host, sizeof host / 2, hipMemcpyHostToDevice));
    wander<<<kBlocks, kThreads>>>(cells, gift);
    CHECK(hipMemcpy(host, cells, sizeof host, hipMemcpyDeviceToHost));
  }
  std::printf("%u\n", host[0]);  // @end
}
