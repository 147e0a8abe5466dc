// Shared variables that are easily taken for one another.
#define __shared__ __attribute__((shared))
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define ID __builtin_amdgcn_workitem_id_x()
#define SYNC __builtin_amdgcn_s_barrier()

__shared__ int tile[32];

template <class T>
__device__ __attribute__((always_inline)) T reverse(T value) {
  __shared__ T stage[64];
  stage[ID] = value;
  SYNC;
  return stage[63 - ID];
}

__global__ void inlining(int* out) {
  __shared__ int stage[64];
  __shared__ int count;
  if (ID == 0) count = out[0];
  stage[ID] = reverse<int>(out[1]);
  out[2] = reverse<float>(out[3]);
  out[ID] = stage[63 - ID] + count;
}

__device__ __attribute__((noinline)) int has_namesake(int value) {
  __shared__ int own[16];
  const int tile = value + 1;
  own[ID] = tile;
  SYNC;
  return own[15 - ID];
}

__global__ void calling(int* out) {
  tile[ID] = out[0];
  out[1] = has_namesake(out[2]);
  out[ID] = tile[31 - ID];
}

__global__ void two_blocks(int* out) {
  {
    __shared__ int part[64];
    part[ID] = out[0];
    SYNC;
    out[ID] = part[63 - ID];  // @first_block
  }
  {
    __shared__ int part[16];
    part[ID] = out[1];
    SYNC;
    out[ID] = part[15 - ID];  // @second_block
  }
}
