#pragma once

#include <map>
#include <mutex>

#include "findings/memory_facts.h"

namespace wavestep::vgpu {

/// What is known of one kernel's variables, asked for when first needed. Any thread may use it.
class KernelMemory {
 public:
  KernelMemory(findings::MemoryFacts& source, uint64_t entry) : source_(source), entry_(entry) {}

  const findings::KernelFacts& facts() {
    std::call_once(has_facts_, [&] { facts_ = source_.kernel(entry_); });
    return facts_;
  }

  /// In global or local memory. The result lasts as long as this object.
  const findings::Intent& intent(uint64_t pc, AddressSpace space, bool writes) {
    const auto& layout = space == AddressSpace::Local ? facts().shared : facts().device;
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = intents_.try_emplace({pc, space});
    if (is_new) entry->second = source_.intent(pc, space, writes, layout.variables);
    return entry->second;
  }

 private:
  findings::MemoryFacts& source_;
  const uint64_t entry_;
  std::once_flag has_facts_;
  findings::KernelFacts facts_;
  std::mutex mutex_;
  std::map<std::pair<uint64_t, AddressSpace>, findings::Intent> intents_;
};

}  // namespace wavestep::vgpu
