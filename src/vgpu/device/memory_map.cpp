#include "vgpu/device/memory_map.h"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "vgpu/device/range_allocator.h"

namespace wavestep::vgpu {

bool MemoryMap::map(const Mapping& mapping) {
  const AddressRange range = mapping.window.range;
  const std::unique_lock lock(mutex_);
  const auto above = by_end_.upper_bound(range.begin);
  if (above != by_end_.end() && above->second.window.range.begin < range.end) return false;
  by_end_.emplace(range.end, mapping);
  if (has_xnack_) revoke_windows();  // One of them may span the gap that this was.
  return true;
}

void MemoryMap::unmap(uint64_t address) {
  const std::unique_lock lock(mutex_);
  const auto found = by_end_.upper_bound(address);
  if (found != by_end_.end() && found->second.window.range.contains(address)) by_end_.erase(found);
  revoke_windows();
}

std::optional<Mapping> MemoryMap::mapping_at(uint64_t address) {
  const std::shared_lock lock(mutex_);
  const auto found = by_end_.upper_bound(address);
  if (found == by_end_.end() || !found->second.window.range.contains(address)) return std::nullopt;
  return found->second;
}

std::vector<Mapping> MemoryMap::mappings() {
  const std::shared_lock lock(mutex_);
  std::vector<Mapping> all;
  all.reserve(by_end_.size());
  for (const auto& [end, mapping] : by_end_) all.push_back(mapping);
  return all;
}

std::vector<Mapping> MemoryMap::registered() {
  const std::shared_lock lock(mutex_);
  std::vector<Mapping> found;
  for (const auto& [end, mapping] : by_end_) {
    if (mapping.client_address != 0) found.push_back(mapping);
  }
  return found;
}

uint64_t MemoryMap::host_address_of(uint64_t address) {
  const std::optional<Mapping> mapping = mapping_at(address);
  if (!mapping || mapping->client_address == 0) return address;
  return address - mapping->window.range.begin + mapping->client_address;
}

void MemoryMap::set_xnack(bool enabled) {
  has_xnack_ = enabled;
  revoke_windows();
}

std::optional<Mapping> MemoryMap::resolve(uint64_t address) {
  constexpr AddressRange kUserSpace{kPageSize, uint64_t{1} << 47};
  const std::shared_lock lock(mutex_);
  const auto above = by_end_.upper_bound(address);
  if (above != by_end_.end() && above->second.window.range.contains(address)) return above->second;
  if (!has_xnack_ || !kUserSpace.contains(address)) return std::nullopt;
  const AddressRange gap{
      above != by_end_.begin() ? std::prev(above)->first : kUserSpace.begin,
      above != by_end_.end() ? above->second.window.range.begin : kUserSpace.end};
  return Mapping{.window = {.range = gap, .writable = true}, .client_address = gap.begin};
}

template <class Move>
size_t MemoryMap::transfer(uint64_t address, size_t size, Move move) {
  size_t done = 0;
  while (done < size) {
    const std::optional<Mapping> mapping = resolve(address + done);
    if (!mapping) break;
    const uint64_t offset = address + done - mapping->window.range.begin;
    const size_t count = std::min(size - done, mapping->window.range.size() - offset);
    const size_t moved = move(*mapping, offset, done, count);
    done += moved;
    if (moved < count) break;
  }
  return done;
}

size_t MemoryMap::read(uint64_t address, ByteSpan out) {
  return transfer(
      address, out.size(), [&](const Mapping& from, uint64_t offset, size_t done, size_t count) {
        if (from.window.host == nullptr) {
          return gate_.read_host(from.client_address + offset, out.subspan(done, count));
        }
        std::memmove(&out[done], from.window.host + offset, count);
        return count;
      });
}

size_t MemoryMap::write(uint64_t address, ByteView data) {
  return transfer(
      address, data.size(), [&](const Mapping& to, uint64_t offset, size_t done, size_t count) {
        if (to.window.host == nullptr) {
          return gate_.write_host(to.client_address + offset, data.subspan(done, count));
        }
        std::memmove(to.window.host + offset, &data[done], count);
        return count;
      });
}

std::optional<uint64_t> MemoryMap::copy(uint64_t to, uint64_t from, uint64_t size) {
  constexpr uint64_t kBounceSize = uint64_t{1} << 20;
  Bytes bounce;
  while (size != 0) {
    const std::optional<Window> source = translate(from), target = translate(to);
    if (!source) return from;
    if (!target || !target->writable) return to;
    uint64_t count = std::min({size, source->range.end - from, target->range.end - to});
    if (target->host != nullptr) {
      const size_t moved = read(from, {target->host + (to - target->range.begin), count});
      if (moved < count) return from + moved;
    } else {
      const std::byte* bytes = nullptr;
      if (source->host != nullptr) {
        bytes = source->host + (from - source->range.begin);
      } else {
        count = std::min(count, kBounceSize);
        bounce.resize(count);
        if (const size_t moved = read(from, bounce); moved < count) return from + moved;
        bytes = bounce.data();
      }
      if (const size_t moved = write(to, {bytes, count}); moved < count) return to + moved;
    }
    to += count;
    from += count;
    size -= count;
  }
  return std::nullopt;
}

std::byte* MemoryMap::find_bytes(uint64_t address, uint64_t size) {
  const std::optional<Window> window = translate(address);
  if (!window || window->host == nullptr || !window->writable) return nullptr;
  return size <= window->range.end - address ? window->host + (address - window->range.begin)
                                             : nullptr;
}

std::optional<Window> MemoryMap::translate(uint64_t address) {
  const std::optional<Mapping> mapping = resolve(address);
  return mapping ? std::optional(mapping->window) : std::nullopt;
}

bool MemoryMap::read_indirect(uint64_t address, ByteSpan out) {
  return read(address, out) == out.size();
}

bool MemoryMap::write_indirect(uint64_t address, ByteView data) {
  return write(address, data) == data.size();
}

}  // namespace wavestep::vgpu
