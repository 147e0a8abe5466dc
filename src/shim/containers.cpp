#include "shim/containers.h"

#include <pthread.h>
#include <search.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

namespace wavestep::shim {
namespace {

struct Entry {
  uint64_t key = 0;
  uint64_t value = 0;
};

int compare_keys(const void* left, const void* right) {
  const uint64_t a = static_cast<const Entry*>(left)->key,
                 b = static_cast<const Entry*>(right)->key;
  return a < b ? -1 : static_cast<int>(a > b);
}

Entry* entry_in(void* const* root, uint64_t key) {
  const Entry wanted{.key = key};
  void* const node = tfind(&wanted, root, compare_keys);
  return node != nullptr ? *static_cast<Entry**>(node) : nullptr;
}

[[noreturn]] void run_out_of_memory() {
  dprintf(STDERR_FILENO, "wavestep: process %d is out of memory.\n", getpid());
  std::abort();
}

pthread_mutex_t log_mutex = PTHREAD_MUTEX_INITIALIZER;

void lock_log() { pthread_mutex_lock(&log_mutex); }
void unlock_log() { pthread_mutex_unlock(&log_mutex); }

}  // namespace

void* reallocate(void* memory, size_t size) {
  void* const moved = std::realloc(memory, size);
  if (moved == nullptr) run_out_of_memory();
  return moved;
}

void* reserve_zeros(size_t size) {
  void* const memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) run_out_of_memory();
  madvise(memory, size, MADV_NOHUGEPAGE);
  return memory;
}

LogLock::LogLock() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] { pthread_atfork(lock_log, unlock_log, unlock_log); });
  lock_log();
}

LogLock::~LogLock() { unlock_log(); }

uint64_t Table::find(uint64_t key) const {
  const Entry* const entry = entry_in(&root_, key);
  return entry != nullptr ? entry->value : 0;
}

uint64_t Table::set(uint64_t key, uint64_t value) {
  if (Entry* const entry = entry_in(&root_, key)) return std::exchange(entry->value, value);
  if (tsearch(make(Entry{key, value}), &root_, compare_keys) == nullptr) run_out_of_memory();
  return 0;
}

uint64_t Table::erase(uint64_t key) {
  Entry* const entry = entry_in(&root_, key);
  if (entry == nullptr) return 0;
  const uint64_t value = entry->value;
  tdelete(entry, &root_, compare_keys);
  std::free(entry);
  return value;
}

void Table::clear() { tdestroy(std::exchange(root_, nullptr), std::free); }

}  // namespace wavestep::shim
