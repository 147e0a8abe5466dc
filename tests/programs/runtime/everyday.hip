// What most programs ask of the runtime, and the ways in which their kernels fail.
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <csignal>

#include "features.h"

__global__ void greet(int from) { printf("hello %d from thread %d\n", from, int(threadIdx.x)); }

__global__ void insist(int value) { assert(value == 1); }

__global__ void store_at(int* address) { *address = 1; }

__global__ void illegal() { asm volatile(".long 0xffffffff"); }

__global__ void debug_trap(int* done) {
  __builtin_debugtrap();
  *done = 1;
}

__device__ void wait_for(int* word, int value) {
  while (__atomic_load_n(word, __ATOMIC_ACQUIRE) < value) {
  }
}

__global__ void take_turns(int* turn, int first) {
  for (int mine = first; mine < 8; mine += 2) {
    wait_for(turn, mine);
    __atomic_store_n(turn, mine + 1, __ATOMIC_RELEASE);
  }
}

__global__ void meet(int* arrived) {
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    wait_for(arrived, gridDim.x);
  }
  __syncthreads();
}

__global__ void record_place(int* places) {
  const int x = blockIdx.x * 5 + threadIdx.x, y = blockIdx.y * 7 + threadIdx.y, z = blockIdx.z * 3 + threadIdx.z;
  places[(z * 14 + y) * 15 + x] += 1 + x + 100 * y + 10000 * z;
}

void printing() {
  greet<<<1, 2>>>(7);
  CHECK(hipDeviceSynchronize());
}

// Each stream has a hardware queue of its own, and the older ones print again after the newest.
void printing_from_streams() {
  const hipStream_t streams[] = {new_stream(), new_stream(), new_stream()};
  for (int i = 0; i < 6; ++i) {
    greet<<<1, 1, 0, streams[i % 3]>>>(i);
    CHECK(hipStreamSynchronize(streams[i % 3]));
  }
}

void large_copies() {
  const std::vector<int> values = ramp(3 << 20);
  int *first = on_device<int>(values.size()), *second = on_device<int>(values.size());
  CHECK(hipMemcpy(first, values.data(), values.size() * sizeof(int), hipMemcpyHostToDevice));
  CHECK(hipMemcpy(second, first, values.size() * sizeof(int), hipMemcpyDeviceToDevice));
  REQUIRE(download(second, values.size()) == values);
}

void copies_2d() {
  constexpr size_t kWidth = 37, kHeight = 11, kHostPitch = 50 * sizeof(int);
  const std::vector<int> values = ramp(50 * kHeight);
  int *first = nullptr, *second = nullptr;
  size_t pitch = 0;
  CHECK(hipMallocPitch(reinterpret_cast<void**>(&first), &pitch, kWidth * sizeof(int), kHeight));
  CHECK(hipMallocPitch(reinterpret_cast<void**>(&second), &pitch, kWidth * sizeof(int), kHeight));
  std::vector<int> back(values.size(), -1);
  CHECK(hipMemcpy2D(first, pitch, values.data(), kHostPitch, kWidth * sizeof(int), kHeight, hipMemcpyHostToDevice));
  CHECK(hipMemcpy2D(second, pitch, first, pitch, kWidth * sizeof(int), kHeight, hipMemcpyDeviceToDevice));
  CHECK(hipMemcpy2D(back.data(), kHostPitch, second, pitch, kWidth * sizeof(int), kHeight, hipMemcpyDeviceToHost));
  for (size_t i = 0; i < back.size(); ++i) REQUIRE(back[i] == (i % 50 < kWidth ? values[i] : -1));
}

void registered_memory() {
  std::vector<int> values = ramp(4096);
  CHECK(hipHostRegister(values.data(), values.size() * sizeof(int), hipHostRegisterMapped));
  int* device = nullptr;
  CHECK(hipHostGetDevicePointer(reinterpret_cast<void**>(&device), values.data(), 0));
  add<<<16, 256>>>(device, 5);
  CHECK(hipDeviceSynchronize());
  CHECK(hipHostUnregister(values.data()));
  for (int i = 0; i < 4096; ++i) REQUIRE(values[i] == i + 5);
}

void memsets() {
  unsigned char* bytes = on_device<unsigned char>(10000);
  CHECK(hipMemset(bytes, 0x11, 10000));
  CHECK(hipMemset(bytes + 3, 0xab, 9001));
  const auto result = download(bytes, 10000);
  for (int i = 0; i < 10000; ++i) REQUIRE(result[i] == (i >= 3 && i < 9004 ? 0xab : 0x11));
}

void streams_and_events() {
  int* data = on_device<int>(1 << 16);
  const hipStream_t first = new_stream(), second = new_stream();
  hipEvent_t start, middle, end;
  for (hipEvent_t* event : {&start, &middle, &end}) CHECK(hipEventCreate(event));
  CHECK(hipEventRecord(start, first));
  CHECK(hipMemsetAsync(data, 0, sizeof(int) << 16, first));
  add<<<256, 256, 0, first>>>(data, 1);
  CHECK(hipEventRecord(middle, first));
  CHECK(hipStreamWaitEvent(second, middle, 0));
  bool called = false;
  CHECK(hipStreamAddCallback(second, [](hipStream_t, hipError_t, void* flag) { *static_cast<bool*>(flag) = true; }, &called, 0));
  add<<<256, 256, 0, second>>>(data, 2);
  CHECK(hipEventRecord(end, second));
  CHECK(hipEventSynchronize(end));
  float milliseconds = 0;
  CHECK(hipEventElapsedTime(&milliseconds, start, end));
  REQUIRE(called && milliseconds > 0);
  REQUIRE(download(data, 1 << 16) == std::vector<int>(1 << 16, 3));
}

// More than fit in a queue's ring, or in the log of calls.
void many_launches() {
  int* count = managed<int>(1);
  for (int i = 0; i < 20000; ++i) add<<<1, 1>>>(count, 1);
  CHECK(hipDeviceSynchronize());
  REQUIRE(*count == 20000);
}

void three_dimensions() {
  int* places = managed<int>(15 * 14 * 6);
  record_place<<<dim3(3, 2, 2), dim3(5, 7, 3)>>>(places);
  CHECK(hipDeviceSynchronize());
  for (int i = 0; i < 15 * 14 * 6; ++i) REQUIRE(places[i] == 1 + i % 15 + 100 * (i / 15 % 14) + 10000 * (i / 210));
}

void spinning() {
  int* words = managed<int>(3);
  const hipStream_t first = new_stream(), second = new_stream();
  take_turns<<<1, 1, 0, first>>>(&words[0], 1);
  take_turns<<<1, 1, 0, second>>>(&words[0], 0);
  meet<<<200, 128, 0, second>>>(&words[1]);
  take_turns<<<1, 1, 0, first>>>(&words[2], 1);
  for (int mine = 0; mine < 8; mine += 2) {
    while (__atomic_load_n(&words[2], __ATOMIC_ACQUIRE) < mine) usleep(100);
    __atomic_store_n(&words[2], mine + 1, __ATOMIC_RELEASE);
  }
  CHECK(hipDeviceSynchronize());
  REQUIRE(words[0] == 8 && words[1] == 200 && words[2] == 8);
}

void memory_limit() {
  size_t available = 0, total = 0;
  CHECK(hipMemGetInfo(&available, &total));
  char* memory = nullptr;
  REQUIRE(hipMalloc(&memory, total + 4096) == hipErrorOutOfMemory);
  CHECK(hipMalloc(&memory, total / 4 * 3));
  char* more = nullptr;
  REQUIRE(hipMalloc(&more, total / 2) == hipErrorOutOfMemory);
  CHECK(hipFree(memory));
  CHECK(hipMalloc(&more, total / 2));
  CHECK(hipFree(more));
}

void managed_memory_property() {
  hipDeviceProp_t properties;
  CHECK(hipGetDeviceProperties(&properties, 0));
  int attribute = 0;
  CHECK(hipDeviceGetAttribute(&attribute, hipDeviceAttributeManagedMemory, 0));
  REQUIRE(properties.managedMemory == 1 && attribute == 1);
  CHECK(hipDeviceGetAttribute(&attribute, hipDeviceAttributeConcurrentManagedAccess, 0));
  REQUIRE(properties.concurrentManagedAccess == 1 && attribute == 1);
}

void forking() {
  int* count = managed<int>(1);
  if (fork() == 0) _exit(0);
  wait(nullptr);
  add<<<1, 1>>>(count, 1);
  CHECK(hipDeviceSynchronize());
  REQUIRE(*count == 1);
}

void passing_a_debug_trap() {
  int* done = managed<int>(1);
  debug_trap<<<1, 1>>>(done);
  CHECK(hipDeviceSynchronize());
  REQUIRE(*done == 1);
}

// Lasts for the features that follow. Without SA_RESTART, system calls fail with EINTR.
void signal_storm() {
  struct sigaction action = {};
  action.sa_handler = [](int) {};
  sigaction(SIGALRM, &action, nullptr);
  const itimerval often = {{0, 200}, {0, 200}};
  setitimer(ITIMER_REAL, &often, nullptr);
}

void never_ending() {
  take_turns<<<1, 1>>>(managed<int>(1), 1);
  std::printf("spinning as %d\n", getpid());
  std::fflush(stdout);
  CHECK(hipDeviceSynchronize());
}

int main(int argc, char** argv) {
  return run_features(argc, argv, {
      {"printf", printing},
      {"printf_streams", printing_from_streams},
      {"large_copies", large_copies},
      {"copies_2d", copies_2d},
      {"registered", registered_memory},
      {"memset", memsets},
      {"events", streams_and_events},
      {"many_launches", many_launches},
      {"three_dimensions", three_dimensions},
      {"spinning", spinning},
      {"memory_limit", memory_limit},
      {"managed_property", managed_memory_property},
      {"fork", forking},
      {"debug_trap", passing_a_debug_trap},
      {"signal_storm", signal_storm},
      {"forever", never_ending},
      {"assert", [] { insist<<<1, 1>>>(2); }},
      {"fault", [] { store_at<<<64, 64>>>(reinterpret_cast<int*>(0x123450000)); }},
      {"illegal", [] { illegal<<<1, 1>>>(); }},
  });
}
