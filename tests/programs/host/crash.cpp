// Crashes while a second thread waits.

#include <unistd.h>

#include <future>
#include <thread>

thread_local int per_thread = 7;
const char* greeting = "hello";

void idle(std::promise<void>* started) {
  started->set_value();
  for (;;) pause();
}

void crash(int* cell) {
  *static_cast<volatile int*>(nullptr) = *cell;  // @crash
}

int main() {
  std::promise<void> started;
  std::thread(idle, &started).detach();
  started.get_future().wait();
  ++per_thread;
  crash(new int(42));
}
