#include "vgpu/isa/code_cache.h"

#include "vgpu/isa/decoder.h"
#include "vgpu/isa/execution.h"
#include "vgpu/isa/join_repair.h"

namespace wavestep::vgpu {
namespace {

/// For an instruction whose dwords end early, where the mapping does.
void stop_as_cut_off(Execution& x, const Instruction& in) {
  x.last_fault = {.address = in.next_address(), .lanes = x.exec()};
  x.stop(StopReason::MemoryFault);
}

/// Gives the number of words that are mapped.
size_t fetch(GlobalMemory& memory, uint64_t address, std::span<uint32_t> words) {
  std::optional<Window> window;
  for (size_t count = 0; count < words.size(); ++count, address += 4) {
    if (!window || !window->range.contains(address)) window = memory.translate(address);
    if (!window || window->range.end - address < 4) return count;
    const ByteSpan out = writable_bytes_of(words[count]);
    if (window->host != nullptr) {
      std::copy_n(window->host + (address - window->range.begin), out.size(), out.begin());
    } else if (!memory.read_indirect(address, out)) {
      return count;
    }
  }
  return words.size();
}

}  // namespace

void CodeCache::invalidate() {
  const std::lock_guard lock(mutex_);
  ++invalidations_;
  ++changes_;
}

void CodeCache::insert_breakpoint(uint64_t address) {
  const std::lock_guard lock(mutex_);
  if (breakpoints_.insert(address).second) ++changes_;
}

void CodeCache::remove_breakpoint(uint64_t address) {
  const std::lock_guard lock(mutex_);
  if (breakpoints_.erase(address) != 0) ++changes_;
}

void CodeCache::note_trap(uint64_t address, uint32_t trap, uint32_t original) {
  const std::lock_guard lock(edits_mutex_);
  traps_[address] = {trap, original};
}

void CodeCache::note_copy(uint64_t copy, uint64_t original) {
  const std::lock_guard lock(edits_mutex_);
  copies_[copy] = original;
}

void CodeCache::forget_edits() {
  const std::lock_guard lock(edits_mutex_);
  traps_.clear();
  copies_.clear();
}

CodeCache::State CodeCache::state() {
  const std::lock_guard lock(mutex_);
  return {changes_, invalidations_, breakpoints_};
}

std::optional<Instruction> CodeCache::decode_at(uint64_t address) const {
  std::array<uint32_t, kMaxInstructionDwords> words{};
  const size_t count = fetch(memory_, address, words);
  if (count == 0) return std::nullopt;
  Instruction in = decode(arch_, words);
  if (in.dwords > count) in = {.dwords = static_cast<uint8_t>(count), .handler = stop_as_cut_off};

  const std::shared_lock lock(edits_mutex_);
  const auto copy = copies_.find(address);
  in.address = copy != copies_.end() ? copy->second : address;
  repair_join(in, arch_, [&](uint64_t at) -> std::optional<uint32_t> {
    uint32_t word = 0;
    if (fetch(memory_, at, {&word, 1}) == 0) return std::nullopt;
    const auto trap = traps_.find(at);
    return trap != traps_.end() && trap->second.word == word ? trap->second.original : word;
  });
  in.address = address;
  return in;
}

}  // namespace wavestep::vgpu
