// Needs no HIP headers, so that any clang can build it quickly.
#define __shared__ __attribute__((shared))
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define ID __builtin_amdgcn_workitem_id_x()
#define SYNC __builtin_amdgcn_s_barrier()

__attribute__((managed)) int managed_count = 1;
__shared__ int at_file_scope[64];
extern __shared__ double dynamic_at_file_scope[];

__global__ void equal_sizes(int* out) {
  __shared__ int zeta[64];
  __shared__ int alpha[64];
  __shared__ int mid[64];
  const int id = ID;
  mid[id] = out[3];
  zeta[id] = out[1];
  alpha[id] = out[2];
  SYNC;
  out[id] = zeta[63 - id] + alpha[63 - id] * mid[63 - id];  // @equal
}

__global__ void with_removed(int* out) {
  __shared__ int never_read[128];
  __shared__ int never_named[64];
  __shared__ int kept[64];
  never_read[ID] = out[1];
  kept[ID] = managed_count;
  SYNC;
  out[ID] = kept[63 - ID];  // @removed
}

__device__ __attribute__((noinline)) int helper(int id, int value) {
  __shared__ int in_helper[32];
  in_helper[id] = value;
  SYNC;
  return in_helper[31 - id];  // @helper
}

template <class T>
__global__ void mixed(T* out) {
  __shared__ double total;
  extern __shared__ T dynamic[];
  total = out[0];
  at_file_scope[ID] = out[1];
  dynamic[ID] = out[2];
  const int helped = helper(ID, out[3]);
  out[ID] = total + at_file_scope[63 - ID] + dynamic[63 - ID] + helped;  // @mixed
}
template __global__ void mixed<short>(short*);
