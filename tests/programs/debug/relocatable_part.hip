#include <hip/hip_runtime.h>

__device__ int weight = 3;

__device__ int weigh(int n) {
  return n * weight;  // @weigh
}
