#include "target/ptrace/page_keys.h"

#include <sys/mman.h>
#include <sys/syscall.h>

namespace wavestep::target {
namespace {

uint32_t rights_to(int key, uint32_t rights) { return rights << 2 * key; }

bool set_key(TracedThread& thread, ProcessMemory& memory, const Mapping& pages) {
  return thread.inject(memory, {SYS_pkey_mprotect,
                                {pages.range.begin, pages.range.size(),
                                 static_cast<uint64_t>(pages.protection),
                                 static_cast<uint64_t>(pages.key)}}) == 0;
}

}  // namespace

bool PageKeys::choose(std::span<const GuardedRange> ranges) {
  // How many ranges of each kind begin at a page, less those that end there.
  struct Counts {
    int writes = 0;
    int accesses = 0;
  };
  std::map<uint64_t, Counts> edges;
  for (const auto& [range, guard] : ranges) {
    const auto count = guard == Guard::Accesses ? &Counts::accesses : &Counts::writes;
    ++(edges[range.begin / kPageSize * kPageSize].*count);
    --(edges[(range.end + kPageSize - 1) / kPageSize * kPageSize].*count);
  }

  std::map<uint64_t, Guard> guards;
  Counts open;
  Guard last = Guard::Nothing;
  for (const auto& [address, edge] : edges) {
    open = {open.writes + edge.writes, open.accesses + edge.accesses};
    const Guard guard = open.accesses > 0 ? Guard::Accesses
                        : open.writes > 0 ? Guard::Writes
                                          : Guard::Nothing;
    if (std::exchange(last, guard) != guard) guards[address] = guard;
  }
  guards_.swap(guards);
  return guards_ != guards;
}

bool PageKeys::wants_any(AddressRange range) const {
  const auto next = guards_.upper_bound(range.begin);
  if (range.empty() || next == guards_.end()) return false;
  return next->first < range.end ||
         (next != guards_.begin() && std::prev(next)->second != Guard::Nothing);
}

bool PageKeys::apply(TracedThread& thread, ProcessMemory& memory) {
  if (key_for(Guard::Writes) == 0 && (empty() || !allocate(thread, memory))) return empty();
  enforce(thread, Guard::Nothing);
  bool is_whole = true;
  for (const Mapping& mapping : mappings_of(thread.id, true)) {
    is_whole &= tag(thread, memory, mapping);
  }
  if (empty()) free(thread, memory);
  return is_whole;
}

bool PageKeys::tag(TracedThread& thread, ProcessMemory& memory, const Mapping& mapping) const {
  if (std::ranges::count(keys_, mapping.key) == 0) return !wants_any(mapping.range);
  bool is_whole = true;
  auto next = guards_.upper_bound(mapping.range.begin);
  for (uint64_t at = mapping.range.begin;; at = next++->first) {
    const int key = next == guards_.begin() ? 0 : key_for(std::prev(next)->second);
    const bool is_last = next == guards_.end() || next->first >= mapping.range.end;
    const AddressRange part{at, is_last ? mapping.range.end : next->first};
    if (key != mapping.key) is_whole &= set_key(thread, memory, {part, mapping.protection, key});
    if (is_last) return is_whole;
  }
}

void PageKeys::untag(TracedThread& thread, ProcessMemory& memory, AddressRange range) const {
  for (const Mapping& mapping : mappings_of(thread.id, true)) {
    if (mapping.key != 0 && std::ranges::count(keys_, mapping.key) != 0 &&
        overlap(mapping.range, range)) {
      set_key(thread, memory, {mapping.range, mapping.protection});
    }
  }
}

bool PageKeys::allocate(TracedThread& thread, ProcessMemory& memory) {
  for (int& key : std::span(keys_).subspan(1)) {
    key = std::max<int>(0, thread.inject(memory, {SYS_pkey_alloc}));
  }
  if (std::ranges::count(keys_, 0) == 1) {
    // Some kernels ignore a tracer's changes to the rights.
    const uint32_t before = thread.registers.key_rights();
    enforce(thread, Guard::Accesses);
    if (thread.registers.key_rights() != before) return true;
  }
  free(thread, memory);
  return false;
}

void PageKeys::free(TracedThread& thread, ProcessMemory& memory) {
  for (const int key : std::exchange(keys_, {})) {
    if (key != 0) thread.inject(memory, {SYS_pkey_free, {static_cast<uint64_t>(key)}});
  }
}

void PageKeys::enforce(TracedThread& thread, Guard most) const {
  const int writes = key_for(Guard::Writes);
  const int accesses = key_for(Guard::Accesses);
  if (writes == 0) return;
  const auto to_both = [&](uint32_t rights) {
    return rights_to(writes, rights) | rights_to(accesses, rights);
  };
  uint32_t rights = most == Guard::Nothing ? 0 : to_both(PKEY_DISABLE_WRITE);
  if (most == Guard::Accesses) rights |= rights_to(accesses, PKEY_DISABLE_ACCESS);
  thread.registers.set_key_rights(to_both(PKEY_DISABLE_ACCESS | PKEY_DISABLE_WRITE), rights);
}

Guard PageKeys::cause_of(const siginfo_t& signal) const {
  if (signal.si_signo != SIGSEGV || signal.si_code != SEGV_PKUERR) return Guard::Nothing;
  const auto* key = std::ranges::find(keys_, static_cast<int>(signal.si_pkey));
  return key == keys_.end() ? Guard::Nothing : static_cast<Guard>(key - keys_.begin());
}

}  // namespace wavestep::target
