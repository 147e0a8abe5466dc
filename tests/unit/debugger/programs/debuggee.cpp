// Two threads count while the main thread blocks in a system call, until `is_released` is set.
#include <sys/syscall.h>

#include <atomic>
#include <ctime>
#include <thread>

extern "C" {

std::atomic<long> count;
std::atomic<bool> is_released;

[[gnu::noinline]] void tick() { ++count; }

/// `blocking_call` labels the `syscall` instruction.
[[gnu::noinline]] long nap() {
  const timespec duration{.tv_nsec = 200'000'000};
  long result = SYS_nanosleep;
  asm volatile(".globl blocking_call\nblocking_call: syscall"
               : "+a"(result)
               : "D"(&duration), "S"(nullptr)
               : "rcx", "r11", "memory");
  return result;
}
}

int main() {
  const auto work = [] {
    while (!is_released) tick();
  };
  const std::jthread first(work);
  const std::jthread second(work);
  long errors = 0;
  while (!is_released) errors += nap() != 0 ? 1 : 0;
  return errors == 0 ? 0 : 1;
}
