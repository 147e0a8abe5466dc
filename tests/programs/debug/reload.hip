// Loads a module, launches its kernel at once and unloads it, again and again, while other threads
// run. Usage: reload MODULE ROUNDS
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

#include "../check.h"

std::atomic<bool> done;
std::atomic<long> ticks;

void tick() {
  ++ticks;  // @tick
}

int main(int, char** argv) {
  int* counter = nullptr;
  CHECK(hipMalloc(&counter, sizeof(int)));
  CHECK(hipMemset(counter, 0, sizeof(int)));
  std::vector<std::thread> others;
  for (int i = 0; i < 3; ++i) {
    others.emplace_back([i] {
      while (!done) {
        tick();
        usleep(200 + 300 * i);
      }
    });
  }

  for (int round = 0; round < std::atoi(argv[2]); ++round) {
    hipModule_t module;
    hipFunction_t bump;
    CHECK(hipModuleLoad(&module, argv[1]));              // @load
    CHECK(hipModuleGetFunction(&bump, module, "bump"));  // @loaded
    void* arguments[] = {&counter, &round};
    CHECK(hipModuleLaunchKernel(bump, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    CHECK(hipDeviceSynchronize());
    CHECK(hipModuleUnload(module));
  }

  done = true;
  for (std::thread& other : others) other.join();
  int total = 0;
  CHECK(hipMemcpy(&total, counter, sizeof total, hipMemcpyDeviceToHost));
  std::printf("total is %d\n", total);
}
