#include "vgpu/check/order/spin.h"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

#include "vgpu/check/party.h"

namespace wavestep::vgpu {
namespace {

constexpr size_t kMostWords = 1 << 14;

uint64_t hash_of_private(const WaveState& wave, const Tallies* tallies, MemoryMap& memory) {
  const AddressRange range = wave.private_memory;
  const char* const bytes = range.empty() ? nullptr : memory.find<char>(range.begin, range.size());
  if (bytes == nullptr) return 0;
  uint64_t hash = 0, begin = range.begin;
  const auto add_up_to = [&](uint64_t end) {
    hash = 31 * hash + std::hash<std::string_view>()({bytes + (begin - range.begin), end - begin});
    begin = end + sizeof(uint32_t);
  };
  if (tallies != nullptr) std::ranges::for_each(tallies->words, add_up_to);
  add_up_to(range.end);
  return hash;
}

unsigned rank_of(const Access& access) {
  const bool is_meant = access.direction == Direction::Atomic || access.instruction.coherent;
  if (is_meant) return access.space == Space::Global ? 4 : 3;
  return access.is_scalar ? 1 : 2;
}

}  // namespace

Spin::News Spin::compare(const WaveState& wave, ByteView lds, bool at_barrier, Machine& machine) {
  if (suspicion_) suspicion_->passes_barrier |= at_barrier;
  if (sample_ && have_same_registers(wave, *sample_, tallies_.get())) {
    const uint64_t hash = hash_of_private(wave, tallies_.get(), machine.memory);
    if (!suspicion_ || suspicion_->private_hash == hash) {
      next_sample_ = age_ + patience_;
      if (suspicion_) return News::Circled;
      suspicion_ = std::make_unique<Suspicion>(hash);
      return News::Suspected;
    }
    acquit();
  }
  if (age_ >= next_sample_) {
    suspicion_.reset();
    sample_ = std::make_unique<WaveState>(wave);
    tallies_ = std::exchange(has_polled_, false) ? find_tallies(wave, lds, machine) : nullptr;
    patience_ = age_;
    next_sample_ = age_ + patience_;
  }
  return News::None;
}

void Spin::acquit() {
  sample_.reset();
  suspicion_.reset();
}

void Spin::access(const Access& access, MemoryMap& memory) {
  const bool is_local = access.space == Space::Local;
  const auto word_at = [&](uint64_t address) -> std::optional<uint32_t> {
    uint32_t word = 0;
    if (const std::byte* bytes = access.port.peek(access.space, {address, address + sizeof word})) {
      std::memcpy(&word, bytes, sizeof word);
    } else if (is_local || memory.read(address, writable_bytes_of(word)) != sizeof word) {
      return std::nullopt;
    }
    return word;
  };

  const LaneMask lanes = access.addresses.lanes;
  const unsigned first = std::countr_zero(lanes);
  bool is_same = true;
  for_each_lane(
      access.addresses.pattern == Pattern::Uniform ? lane_bit(first) : lanes, [&](unsigned lane) {
        const uint64_t begin = access.address(lane);
        for (uint64_t at = begin & ~uint64_t{3}; at < begin + access.size; at += 4) {
          const uint32_t word = word_at(at).value_or(0);
          is_same &=
              suspicion_->words.try_emplace(at + (is_local ? 1 : 0), word).first->second == word;
        }
      });
  if (!is_same || suspicion_->words.size() > kMostWords) return acquit();

  std::optional<Poll>& poll = suspicion_->poll;
  if (access.direction == Direction::Store || (poll && poll->rank >= rank_of(access))) return;
  const uint64_t address = access.address(first);
  if (const std::optional<uint32_t> word = word_at(address & ~uint64_t{3})) {
    const uint64_t value = *word >> 8 * (address % 4) & first_lanes(8 * access.size);
    poll = {access.instruction.address,
            return_addresses_of(access.wave),
            {address, is_local ? AddressSpace::Local : AddressSpace::Global},
            static_cast<uint32_t>(value),
            lanes,
            rank_of(access)};
  }
}

}  // namespace wavestep::vgpu
