#include "vgpu/isa/code_cache.h"

#include <unordered_map>

#include "vgpu/isa/decoder.h"
#include "vgpu/isa/execution.h"

namespace wavestep::vgpu {
namespace {

constexpr size_t kPageDwords = CodeCache::kPageSize / 4;

/// The slots past the end, where the last instructions lead, pass on to the next page.
using Page = std::array<Slot, kPageDwords + kMaxInstructionDwords>;

void go_to_next_page(Execution& x, const Instruction&) { x.flow = Flow::NextPage; }

void stop_as_cut_off(Execution& x, const Instruction& in) {
  x.last_fault = {.address = in.address + 4, .lanes = x.exec()};
  x.stop(StopReason::MemoryFault);
}

bool fetch(GlobalMemory& memory, uint64_t address, std::span<uint32_t> words) {
  const ByteSpan out = std::as_writable_bytes(words);
  const std::optional<Window> window = memory.translate(address);
  if (!window || window->range.end - address < out.size()) return false;
  if (window->host == nullptr) return memory.read_indirect(address, out);
  std::copy_n(window->host + (address - window->range.begin), out.size(), out.begin());
  return true;
}

std::unique_ptr<Page> decode_page(const Arch& arch, GlobalMemory& memory, uint64_t address) {
  std::array<uint32_t, kPageDwords + kMaxInstructionDwords - 1> storage{};
  const std::span<uint32_t> words(storage);
  if (!fetch(memory, address, words.first(kPageDwords))) return nullptr;
  const bool continues = fetch(memory, address + CodeCache::kPageSize, words.subspan(kPageDwords));

  auto page = std::make_unique<Page>();
  for (size_t index = 0; index < page->size(); ++index) {
    Instruction in{.handler = go_to_next_page};
    if (index < kPageDwords) {
      in = decode(arch, words.subspan(index).first<kMaxInstructionDwords>());
      if (!continues && index + in.dwords > kPageDwords) in = {.handler = stop_as_cut_off};
    }
    in.address = address + 4 * index;
    (*page)[index].instruction = in;
    (*page)[index].entry.store(in.handler, std::memory_order_relaxed);
  }
  return page;
}

void mark(Page& page, uint64_t address, bool present) {
  if (address % 4 != 0) return;
  Slot& slot = page[address % CodeCache::kPageSize / 4];
  slot.entry = present ? stop_at_breakpoint : slot.instruction.handler;
}

}  // namespace

struct CodeCache::Generation {
  std::unordered_map<uint64_t, std::unique_ptr<Page>> pages;
};

CodeCache::CodeCache(const Arch& arch, GlobalMemory& memory) : arch_(arch), memory_(memory) {
  invalidate();
}

void CodeCache::invalidate() {
  const std::lock_guard lock(mutex_);
  current_ = std::make_shared<Generation>();
  std::erase_if(generations_, [](const auto& generation) { return generation.expired(); });
  generations_.push_back(current_);
  invalidations_.fetch_add(1, std::memory_order_release);
}

void CodeCache::insert_breakpoint(uint64_t address) {
  const std::lock_guard lock(mutex_);
  breakpoints_.insert(address);
  mark_breakpoint(address, true);
}

void CodeCache::remove_breakpoint(uint64_t address) {
  const std::lock_guard lock(mutex_);
  breakpoints_.erase(address);
  mark_breakpoint(address, false);
}

void CodeCache::mark_breakpoint(uint64_t address, bool present) {
  for (const auto& weak : generations_) {
    const std::shared_ptr<Generation> generation = weak.lock();
    if (!generation) continue;
    const auto found = generation->pages.find(address - address % kPageSize);
    if (found != generation->pages.end()) mark(*found->second, address, present);
  }
}

std::shared_ptr<CodeCache::Generation> CodeCache::current() {
  const std::lock_guard lock(mutex_);
  return current_;
}

const Slot* CodeCache::page(Generation& generation, uint64_t address) {
  std::unique_lock lock(mutex_);
  auto found = generation.pages.find(address);
  if (found != generation.pages.end()) return found->second->data();

  // Not under the lock: the address space has its own, and may hold it while it invalidates.
  lock.unlock();
  std::unique_ptr<Page> page = decode_page(arch_, memory_, address);
  if (!page) return nullptr;
  lock.lock();
  for (auto next = breakpoints_.lower_bound(address);
       next != breakpoints_.end() && *next - address < kPageSize; ++next) {
    mark(*page, *next, true);
  }
  return generation.pages.try_emplace(address, std::move(page)).first->second->data();
}

}  // namespace wavestep::vgpu
