// Routines that give back a NaN of their own, and atomics of which only one lane's counts.
#include "../check.h"

struct Results {
  float remainder, area, sine, passed, widened, power, sum;
  int greatest, winner, tally, offset;
  unsigned long long wide;
};

__global__ void call(Results* out, float zero) {
  out->remainder = fmodf(3, zero);  // @remainder
  out->area = acoshf(zero);  // @area
  out->sine = sin(1.0 / zero);  // @sine
  const float quotient = zero / zero;  // @quotient
  out->passed = tanhf(quotient);
  out->widened = pow(double{quotient}, 2.5);
  out->power = powf(zero - 3, 0.5f);  // @power
  out->offset += 5;  // @offset
}

__global__ void gather(Results* out, float large) {
  const int id = threadIdx.x;
  const float term = id == 1 ? large * large : id == 2 ? -large * large : 1;
  atomicAdd(&out->sum, term);  // @sum
  atomicMax(&out->greatest, id == 73 ? 100 + id : id / 2);  // @greatest
  atomicAdd(&out->wide, 1ULL << 32);  // @wide
  atomicAdd(&out->tally, id == 40 ? 5 : 0);  // @tally

  __shared__ int winner;
  if (id == 0) winner = 0;
  __syncthreads();
  atomicCAS(&winner, id == 20 ? 0 : -1, id + 1);  // @winner
  __syncthreads();
  if (id == 0) out->winner = winner;
}

Results* out;

int main() {
  CHECK(hipMalloc(&out, sizeof *out));
  CHECK(hipMemset(out, 0, sizeof *out));
  call<<<1, 1>>>(out, 0);
  gather<<<1, 192>>>(out, 1e30f);
  CHECK(hipDeviceSynchronize());
  std::puts("done");  // @report
}
