// What a virtual GPU costs beside its kernels. Each mode prints figures as "name value" lines.
#include <hip/hip_runtime.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>
#include <string>

#include "check.h"

namespace {

constexpr unsigned kWords = 1 << 16;

double seconds(clockid_t clock) {
  timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

/// Its buffer is the same for any grid.
__global__ void churn(unsigned* out, int rounds) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned state = i;
  for (int round = 0; round < rounds; ++round) state = state * 1664525u + (state >> 7);
  if (state % 4096 == 0) out[i % kWords] = state;
}

__global__ void touch(unsigned* out, unsigned stride) {
  out[(size_t{blockIdx.x} * blockDim.x + threadIdx.x) * stride] = 1;
}

template <class Work>
double best_of_five(Work work) {
  double best = 1e30;
  for (int i = 0; i < 5; ++i) {
    const double start = seconds(CLOCK_MONOTONIC);
    work();
    best = std::min(best, seconds(CLOCK_MONOTONIC) - start);
  }
  return best;
}

/// The share of a core that this process uses while it waits.
template <class Wait>
void report_waiting(const char* name, unsigned* out, Wait wait) {
  churn<<<16384, 256>>>(out, 200);
  const double start = seconds(CLOCK_MONOTONIC), used = seconds(CLOCK_PROCESS_CPUTIME_ID);
  wait();
  std::printf("%s %f\n", name, (seconds(CLOCK_PROCESS_CPUTIME_ID) - used) / (seconds(CLOCK_MONOTONIC) - start));
}

}  // namespace

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "trivial";
  unsigned *out = nullptr, word = 0;
  CHECK(hipMalloc(&out, kWords * sizeof *out));
  const auto run = [&](unsigned blocks, int rounds) {
    churn<<<blocks, 256>>>(out, rounds);
    CHECK(hipDeviceSynchronize());
  };
  const auto copy = [&] { CHECK(hipMemcpy(&word, out, sizeof word, hipMemcpyDeviceToHost)); };
  run(1, 1);
  copy();

  if (mode == "grid") {
    std::printf("seconds %f\n", best_of_five([&] { run(std::stoul(argv[2]), 8); }));
  } else if (mode == "launches") {
    std::printf("seconds %.9f\n", best_of_five([&] { for (int i = 0; i < 200; ++i) run(1, 1); }) / 200);
  } else if (mode == "idle") {
    std::puts("idle 1");
    std::fflush(stdout);
    sleep(2);
  } else if (mode == "wait") {
    hipEvent_t event;
    CHECK(hipEventCreate(&event));
    report_waiting("hipDeviceSynchronize", out, [] { CHECK(hipDeviceSynchronize()); });
    report_waiting("hipStreamSynchronize", out, [] { CHECK(hipStreamSynchronize(nullptr)); });
    report_waiting("hipEventSynchronize", out, [&] {
      CHECK(hipEventRecord(event));
      CHECK(hipEventSynchronize(event));
    });
    report_waiting("hipMemcpy", out, copy);
    return 0;
  } else if (mode == "allocate") {
    CHECK(hipMalloc(&out, size_t{4} << 30));
    run(1, 1);
  } else if (mode == "touch") {
    const size_t bytes = std::stoul(argv[2]) << 20, stride = std::stoul(argv[3]);
    CHECK(hipMalloc(&out, bytes));
    touch<<<bytes / sizeof *out / stride / 256, 256>>>(out, stride);
    CHECK(hipDeviceSynchronize());
  }
  std::printf("cpu %f\n", seconds(CLOCK_PROCESS_CPUTIME_ID));
}
