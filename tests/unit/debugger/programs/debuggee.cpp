// The scenarios that the tests of the ptrace host debug. Each checks that it saw no debugger, and
// exits with the number of the line where it did.
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <source_location>
#include <string_view>
#include <thread>

#define LABEL(name) ".globl " #name "\n" #name ": "

extern "C" {

constexpr size_t kPage = 4096;
constexpr size_t kWords = kPage / sizeof(long);
constexpr uintptr_t kLateAddress = 0x2000'0000;

std::atomic<long> count;
std::atomic<bool> is_released;
alignas(kPage) volatile long area[3 * kWords];
const void* volatile landmark;

[[gnu::noinline]] void tick() { ++count; }
[[gnu::noinline]] void ready() { asm volatile(""); }

/// `blocking_call` labels the `syscall` instruction.
[[gnu::noinline]] long nap() {
  const timespec duration{.tv_nsec = 200'000'000};
  long result = SYS_nanosleep;
  asm volatile(LABEL(blocking_call) "syscall"
               : "+a"(result)
               : "D"(&duration), "S"(nullptr)
               : "rcx", "r11", "memory");
  return result;
}
}

namespace {

void check(bool holds, std::source_location where = std::source_location::current()) {
  if (!holds) _exit(static_cast<int>(where.line() % 255 + 1));
}

void* word(size_t index) { return const_cast<long*>(&area[index]); }

int status_of(pid_t child) {
  int status = 0;
  check(waitpid(child, &status, 0) == child);
  return status;
}

void handle(int signal, void (*handler)(int), int flags = 0) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigfillset(&action.sa_mask);
  sigaction(signal, &action, nullptr);
}

/// Two threads count while the main thread blocks, until `is_released` is set.
void count_in_threads() {
  const auto work = [] {
    while (!is_released) tick();
  };
  const std::jthread first(work);
  const std::jthread second(work);
  while (!is_released) check(nap() == 0);
}

/// Each instruction is one access.
[[gnu::noinline]] void access_area() {
  ready();
  asm volatile(
      LABEL(store) "movq $1, area+64(%%rip)\n"
      LABEL(after_store) "movq $1, area+64(%%rip)\n"
      "movq area+64(%%rip), %%rax\n"
      "movq $2, area+56(%%rip)\n"
      "movq area+56(%%rip), %%rax\n"
      "movups area+56(%%rip), %%xmm0\n"
      "movups %%xmm0, area+56(%%rip)\n"
      "leaq area(%%rip), %%rdi\n"
      "movl $8192, %%ecx\n"
      "rep stosb" ::: "rax", "rcx", "rdi", "xmm0", "memory");
  std::jthread([] { area[8] = 5; }).join();
}

/// Has the kernel write to the area, while another thread stores to it.
void call_system() {
  int ends[2];
  check(pipe(ends) == 0);
  ready();
  std::jthread writer([&] {
    usleep(20'000);
    area[0] = 1;
    check(write(ends[1], "abcdefghijklmnop", 16) == 16);
  });
  check(read(ends[0], word(1), 8) == 8);
  const iovec part{word(2), 8};
  check(readv(ends[0], &part, 1) == 8 && std::memcmp(word(1), "abcdefghijklmnop", 16) == 0);
  writer.join();
  check(write(ends[1], word(1), 8) == 8);

  if (const pid_t child = fork()) {
    check(status_of(child) == 0);
  } else {
    handle(SIGUSR1, [](int) { area[3] = 1; });
    raise(SIGUSR1);
    _exit(area[3] == 1 ? 0 : 1);
  }
}

sigjmp_buf recovery;

/// Faults twice, with a handler that stores to the area and has its stack there.
void fault() {
  const stack_t stack{.ss_sp = word(kWords), .ss_size = 2 * kPage};
  sigaltstack(&stack, nullptr);
  ready();
  handle(
      SIGSEGV,
      [](int) {
        area[0] = area[0] + 1;
        sigset_t blocked;
        pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
        check(sigismember(&blocked, SIGSEGV) == 1);
        siglongjmp(recovery, 1);
      },
      sysconf(_SC_MINSIGSTKSZ) < static_cast<long>(kPage) ? SA_ONSTACK : 0);
  void* const forbidden = mmap(reinterpret_cast<void*>(kLateAddress), kPage, PROT_NONE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  for (const int protection : {PROT_NONE, PROT_READ}) {
    mprotect(forbidden, kPage, protection);
    if (sigsetjmp(recovery, 1) == 0) *static_cast<volatile char*>(forbidden) = 1;
  }
  check(area[0] == 2);
}

/// Stores to the second of three pages, in each of three lives of that address.
void map_late() {
  ready();
  auto* const pages = reinterpret_cast<char*>(kLateAddress);
  const int file = memfd_create("shared", 0);
  check(ftruncate(file, 3 * kPage) == 0);
  for (const int flags : {MAP_SHARED, MAP_PRIVATE | MAP_ANONYMOUS}) {
    check(mmap(pages, 3 * kPage, PROT_READ | PROT_WRITE, flags | MAP_FIXED, file, 0) == pages);
    *static_cast<volatile char*>(pages + kPage) = 1;
  }
  check(mremap(pages, 3 * kPage, 4 * kPage, 0) == pages);
  *static_cast<volatile char*>(pages + kPage) = 2;
  auto* const moved = static_cast<volatile char*>(
      mremap(pages, 4 * kPage, 4 * kPage, MREMAP_MAYMOVE | MREMAP_FIXED, pages + 16 * kPage));
  check(moved == pages + 16 * kPage && moved[kPage] == 2);
  moved[kPage] = 3;
}

/// Points `landmark` at the thread's rseq area, which the kernel writes to, and stores near it.
void use_thread_storage() {
  static thread_local volatile long own[8];
  const auto* const sequence = reinterpret_cast<const volatile rseq*>(
      static_cast<char*>(__builtin_thread_pointer()) + __rseq_offset);
  const bool was_registered = static_cast<int>(sequence->cpu_id) >= 0;
  landmark = const_cast<const long*>(own);
  ready();
  for (int round = 0; round < 5; ++round) {
    usleep(1000);
    check(sched_getcpu() >= 0);
    own[0] = round;
  }
  ready();
  check((static_cast<int>(sequence->cpu_id) >= 0) == was_registered);
}

/// Threads come and go. Each round is one tick, one store to each of two words, and a signal.
void churn() {
  static std::atomic<long> signals;
  handle(SIGUSR1, [](int) { ++signals; });
  const int nothing = epoll_create1(0);
  const auto work = [&] {
    for (int round = 0; round < 5; ++round) {
      tick();
      __atomic_add_fetch(&area[0], 1, __ATOMIC_RELAXED);
      __atomic_add_fetch(&area[kWords], 1, __ATOMIC_RELAXED);
      raise(SIGUSR1);
      epoll_event event{};
      check(epoll_wait(nothing, &event, 1, round == 0 ? 1 : 0) == 0);
    }
  };
  while (!is_released) {
    const std::jthread first(work);
    const std::jthread second(work);
    work();
  }
  check(area[0] == count && area[kWords] == count && signals == count);
  ready();
}

/// Ticks in a forked child, a spawned one and itself.
void make_children() {
  if (const pid_t child = fork()) {
    check(status_of(child) == W_EXITCODE(3, 0));
  } else {
    tick();
    _exit(3);
  }
  pid_t spawned = 0;
  const char* const arguments[] = {"debuggee", "tick", nullptr};
  posix_spawn(&spawned, "/proc/self/exe", nullptr, nullptr, const_cast<char**>(arguments), environ);
  check(status_of(spawned) == 0);
  tick();
}

}  // namespace

int main(int, char** arguments) {
  constexpr std::pair<std::string_view, void (*)()> kScenarios[] = {{"count", count_in_threads},
                                                                    {"access", access_area},
                                                                    {"calls", call_system},
                                                                    {"fault", fault},
                                                                    {"map", map_late},
                                                                    {"tls", use_thread_storage},
                                                                    {"churn", churn},
                                                                    {"children", make_children},
                                                                    {"tick", tick}};
  for (const auto& [name, scenario] : kScenarios) {
    if (name == arguments[1]) scenario();
  }
}
