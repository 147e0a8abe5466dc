// What a host program can do to a debugger, chosen by the first argument.
#include <pthread.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

std::atomic<int> visits;
volatile std::sig_atomic_t signals;

void visit(int who) {
  visits += who >= 0;  // @visit
}

void on_signal(int) {
  signals = signals + 1;  // @handler
}

int descend(int depth) {
  return depth == 0 ? visits.load() : descend(depth - 1) + 1;  // @descend
}

int main(int argc, char** argv) {
  const std::string mode = argv[1];  // @main
  if (mode == "threads") {
    std::vector<std::thread> threads;
    for (int who = 0; who < 4; ++who) {
      threads.emplace_back([who] {
        for (int i = 0; i < 250; ++i) visit(who);
      });
    }
    for (std::thread& thread : threads) thread.join();
  } else if (mode == "alarms") {
    std::signal(SIGALRM, on_signal);
    const itimerval often{{0, 300}, {0, 300}};
    setitimer(ITIMER_REAL, &often, nullptr);
    for (int i = 0; i < 500; ++i) visit(i);
  } else if (mode == "signal") {
    std::signal(SIGUSR1, on_signal);
    std::raise(SIGUSR1);
    std::printf("handled %d\n", signals);
  } else if (mode == "fork") {
    if (fork() == 0) {
      visit(0);
      _exit(3);
    }
    int status = 0;
    wait(&status);
    std::printf("child gave %d, shell gave %d\n", WEXITSTATUS(status), WEXITSTATUS(std::system("exit 4")));
    visit(1);
  } else if (mode == "leader") {
    std::thread([] {
      usleep(100000);
      visit(1);
    }).detach();
    pthread_exit(nullptr);
  } else if (mode == "exec") {
    execl(argv[0], argv[0], "signal", nullptr);
  } else if (mode == "deep") {
    descend(20000);
  } else if (mode == "options") {
    optind = 41;
    visit(0);
  } else if (mode == "null") {
    void (*volatile nowhere)() = nullptr;
    nowhere();  // @null_call
  } else if (mode == "echo") {
    for (int i = 2; i < argc; ++i) std::printf("[%s]", argv[i]);
    std::printf("colour=%s\n", std::getenv("COLOUR") ? std::getenv("COLOUR") : "none");
    std::fflush(stdout);
    char line[80];
    if (std::fgets(line, sizeof line, stdin)) std::printf("read %s", line);
    return 9;
  } else if (mode == "linger") {
    if (fork() == 0) setsid();
    std::printf("lingering as %d\n", getpid());
    std::fflush(stdout);
    for (;;) pause();
  }
  std::printf("%d visits\n", visits.load());
}
