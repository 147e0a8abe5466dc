#include "target/ptrace/debug_registers.h"

#include <sys/ptrace.h>
#include <sys/user.h>

#include <array>
#include <bit>
#include <cstddef>

namespace wavestep::target {
namespace {

// The layout is in Intel's manual, volume 3, "Debug Registers".
constexpr size_t kSlotCount = 4;
constexpr size_t kStatus = 6;
constexpr size_t kControl = 7;
constexpr std::array<uint64_t, 4> kLengthCodes = {0b00, 0b01, 0b11, 0b10};

size_t offset_of(size_t number) { return offsetof(user, u_debugreg) + number * sizeof(uint64_t); }

bool put(pid_t thread, size_t number, uint64_t value) {
  return ptrace(PTRACE_POKEUSER, thread, offset_of(number), value) == 0;
}

}  // namespace

void add_hit(std::vector<HostWatchHit>& hits, HostWatchHit hit) {
  const auto known = std::ranges::find(hits, hit.id, &HostWatchHit::id);
  if (known == hits.end()) return hits.push_back(hit);
  known->access = std::max(known->access, hit.access);
}

std::vector<HostWatch> DebugRegisters::assign(std::span<const HostWatch> watches) {
  *this = {};
  std::vector<HostWatch> rest;
  for (const HostWatch& watch : watches) {
    (take(watch, watch.reads) ? watches_ : rest).push_back(watch);
  }
  // Registers that are left over tell writes from reads.
  for (const HostWatch& watch : watches_) take(watch, false);
  return rest;
}

std::vector<HostWatch> DebugRegisters::lend(std::span<const HostWatch> watches) {
  std::vector<HostWatch> all(watches.begin(), watches.end());
  all.insert(all.end(), watches_.begin(), watches_.end());
  std::vector<HostWatch> rest = assign(all);
  std::erase_if(rest,
                [&](const HostWatch& left) { return std::ranges::count(watches, left) == 0; });
  return rest;
}

bool DebugRegisters::take(const HostWatch& watch, bool sees_reads) {
  std::vector<Slot> slots = slots_;
  for (uint64_t at = watch.range.begin; at < watch.range.end;) {
    const uint64_t alignment = uint64_t{1} << std::countr_zero(at | 8);
    const uint64_t size = std::min(alignment, std::bit_floor(watch.range.end - at));
    const Slot slot{{at, at + size}, sees_reads};
    if (std::ranges::count(slots, slot) == 0) slots.push_back(slot);
    if (slots.size() > kSlotCount) return false;
    at += size;
  }
  slots_ = std::move(slots);
  return true;
}

bool DebugRegisters::load(pid_t thread) const {
  // The kernel checks each new address against the length that its register had.
  bool is_loaded = put(thread, kControl, 0);
  uint64_t control = 0;
  for (size_t number = 0; number < slots_.size(); ++number) {
    const Slot& slot = slots_[number];
    is_loaded &= put(thread, number, slot.range.begin);
    const uint64_t length = kLengthCodes[std::countr_zero(slot.range.size())];
    control |= uint64_t{1} << 2 * number;
    control |= (length << 2 | (slot.sees_reads ? 0b11 : 0b01)) << (16 + 4 * number);
  }
  return is_loaded && (control == 0 || put(thread, kControl, control));
}

std::vector<HostWatchHit> DebugRegisters::take_hits(pid_t thread) const {
  using enum HostWatchHit::Access;
  if (slots_.empty()) return {};
  const long status = ptrace(PTRACE_PEEKUSER, thread, offset_of(kStatus), nullptr);
  if (status == -1 || status % (1 << kSlotCount) == 0) return {};
  put(thread, kStatus, 0);

  std::vector<HostWatchHit> hits;
  for (size_t number = 0; number < slots_.size(); ++number) {
    if ((status >> number & 1) == 0) continue;
    const Slot& slot = slots_[number];
    const bool has_twin = std::ranges::count(slots_, Slot{slot.range, false}) != 0;
    const auto access = !slot.sees_reads ? Write : has_twin ? Read : ReadOrWrite;
    for (const HostWatch& watch : watches_) {
      const bool is_inside =
          watch.range.begin <= slot.range.begin && slot.range.end <= watch.range.end;
      if (is_inside && (watch.reads || !slot.sees_reads)) add_hit(hits, {watch.id, access});
    }
  }
  return hits;
}

}  // namespace wavestep::target
