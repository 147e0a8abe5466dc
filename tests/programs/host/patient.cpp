// Works in two threads until a debugger sets `is_released`. With an argument it blocks SIGINT.
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

volatile bool is_released;
long rounds[512];

void work(int who) {
  ++rounds[who];  // @work
  usleep(1000);
}

int main(int argc, char**) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);  // Where Yama lets only ancestors attach.
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  if (argc > 1) sigprocmask(SIG_BLOCK, &interrupt, nullptr);
  std::thread helper([] {
    while (!is_released) work(1);
  });
  std::puts("working");
  std::fflush(stdout);
  while (!is_released) work(0);
  helper.join();
  std::puts("released");
}
