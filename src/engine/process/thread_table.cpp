#include "engine/process/thread_table.h"

#include <algorithm>

namespace wavestep::engine {
namespace {

uint64_t key_of(const Thread& thread) {
  return thread.is_wave() ? static_cast<uint64_t>(thread.wave.id) * 2 + 1
                          : static_cast<uint64_t>(thread.host_id) * 2;
}

}  // namespace

KnownThread& ThreadTable::add(const Thread& thread) {
  const auto [entry, is_new] = numbers_.try_emplace(key_of(thread), next_number_);
  if (!is_new) return threads_.at(entry->second);
  if (const auto returning = departed_.extract(key_of(thread))) {
    entry->second = returning.mapped().number;
    return threads_.emplace(entry->second, returning.mapped()).first->second;
  }
  const int number = next_number_++;
  return threads_.emplace_hint(threads_.end(), number, KnownThread{thread, number})->second;
}

void ThreadTable::remove(const Thread& thread) {
  if (const auto entry = numbers_.extract(key_of(thread))) threads_.erase(entry.mapped());
}

void ThreadTable::clear() {
  threads_.clear();
  numbers_.clear();
  departed_.clear();
}

void ThreadTable::set_waves(std::span<const target::Wave> waves) {
  std::erase_if(threads_, [&](const auto& entry) {
    const KnownThread& thread = entry.second;
    const bool is_gone = thread.is_wave() &&
                         !std::ranges::binary_search(waves, thread.wave.id, {}, &target::Wave::id);
    if (is_gone) numbers_.erase(key_of(thread));
    if (is_gone && keeps_numbers_) departed_.emplace(key_of(thread), thread);
    return is_gone;
  });
  for (const target::Wave& wave : waves) add(Thread::of_wave(wave));
}

void ThreadTable::set_keeps_numbers(bool keeps) {
  keeps_numbers_ = keeps;
  if (!keeps) departed_.clear();
}

KnownThread* ThreadTable::find(const Thread& thread) {
  const auto entry = numbers_.find(key_of(thread));
  return entry == numbers_.end() ? nullptr : find(entry->second);
}

KnownThread* ThreadTable::find(int number) {
  const auto entry = threads_.find(number);
  return entry == threads_.end() ? nullptr : &entry->second;
}

}  // namespace wavestep::engine
