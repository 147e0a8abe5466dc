#include "engine/launches/hip_log.h"

#include <hsa/amd_hsa_queue.h>

#include <algorithm>
#include <cstring>

namespace wavestep::engine {
namespace {

using Layout = wire::HipLog;

}  // namespace

/// A `wire::Ring` in the program.
template <class Entry>
class HipLog::Ring {
 public:
  Ring(const HipLog& log, uint64_t address, uint64_t capacity)
      : log_(log), address_(address), capacity_(capacity) {}

  uint64_t size() const { return address_ != 0 ? log_.read<uint64_t>(address_).value_or(0) : 0; }
  /// The number of the oldest entry that is not overwritten.
  uint64_t first() const { return std::max(size(), capacity_) - capacity_ + 1; }

  /// Those from `begin` to `last` that are there and whole.
  std::vector<Entry> entries(uint64_t begin, uint64_t last) const {
    std::vector<Entry> found;
    last = std::min(last, size());
    for (uint64_t number = std::max(begin, first()); number <= last;) {
      const uint64_t slot = number % capacity_;
      const uint64_t end = number + std::min(last - number + 1, capacity_ - slot);
      const uint64_t address = address_ + sizeof(uint64_t) + slot * sizeof(Entry);
      for (const Entry& entry : log_.read_array<Entry>(address, end - number)) {
        if (entry.number == number++) found.push_back(entry);
      }
      number = end;
    }
    // The program may have begun to overwrite some while they were read.
    std::erase_if(found, [oldest = first()](const Entry& entry) { return entry.number < oldest; });
    return found;
  }

 private:
  const HipLog& log_;
  uint64_t address_;
  uint64_t capacity_;
};

uint64_t HipLog::member_at(size_t offset) const {
  const auto images = program_.images();
  const auto shim = std::ranges::find_if(images, &Image::is_shim);
  const auto pointer =
      shim != images.end() ? (*shim)->address_of(wire::kHipLogSymbol) : std::nullopt;
  const uint64_t log = pointer ? read<uint64_t>(*pointer).value_or(0) : 0;
  return log != 0 ? log + offset : 0;
}

HipLog::Ring<wire::Call> HipLog::calls() const {
  return {*this, member_at(offsetof(Layout, calls)), decltype(Layout::calls)::kCapacity};
}

HipLog::Ring<wire::Step> HipLog::steps() const {
  return {*this, member_at(offsetof(Layout, steps)), decltype(Layout::steps)::kCapacity};
}

std::vector<wire::Movement> HipLog::movements() const {
  const Ring<wire::Movement> ring(*this, member_at(offsetof(Layout, movements)),
                                  decltype(Layout::movements)::kCapacity);
  return ring.entries(1, ring.size());
}

std::optional<wire::Call> HipLog::call(uint64_t number) const {
  const std::vector<wire::Call> found = calls().entries(number, number);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::optional<wire::Call> HipLog::last_call_of(pid_t thread) const {
  constexpr uint64_t kBatch = 512;
  const Ring<wire::Call> ring = calls();
  for (uint64_t last = ring.size(); last >= ring.first(); last -= std::min(last, kBatch)) {
    const std::vector<wire::Call> batch = ring.entries(last - std::min(last, kBatch) + 1, last);
    const auto found = std::ranges::find(batch.rbegin(), batch.rend(), thread, &wire::Call::thread);
    if (found != batch.rend()) return *found;
  }
  return std::nullopt;
}

std::vector<wire::Queue> HipLog::queues() const {
  return read_array<wire::Queue>(member_at(offsetof(Layout, queues)), Layout::kQueues);
}

uint64_t HipLog::read_index(const wire::Queue& queue) const {
  return read<uint64_t>(queue.address + offsetof(amd_queue_t, read_dispatch_id)).value_or(0);
}

std::optional<wire::Call> HipLog::writer_of(uint64_t ring, uint64_t packet) const {
  const std::vector<wire::Queue> all = queues();
  const auto queue = std::ranges::find_if(all, [&](const wire::Queue& candidate) {
    return candidate.address != 0 && candidate.ring == ring;
  });
  if (queue == all.end()) return std::nullopt;
  const uint64_t slot = (queue - all.begin()) * Layout::kWriters + packet % Layout::kWriters;
  const auto writer =
      read<wire::Writer>(member_at(offsetof(Layout, writers)) + slot * sizeof(wire::Writer));
  return writer && writer->index == packet ? call(writer->call) : std::nullopt;
}

bool HipLog::is_finished(const wire::Step::Transfer& transfer) const {
  return transfer.signal_value == 0 || read<int64_t>(transfer.signal_value).value_or(0) <= 0;
}

std::optional<wire::Call> HipLog::mover_of(
    uint64_t address, const std::function<uint64_t(uint64_t)>& for_host) const {
  constexpr uint64_t kRecent = 4096;  // HIP waits long before so many are under way.
  const Ring<wire::Step> ring = steps();
  const uint64_t last = ring.size();
  for (const wire::Step& step : ring.entries(last - std::min(last, kRecent) + 1, last)) {
    const wire::Step::Transfer& transfer = step.transfer;
    if (!step.is_transfer || is_finished(transfer)) continue;
    if (address - for_host(transfer.to) < transfer.to_size ||
        address - for_host(transfer.from) < transfer.from_size) {
      return call(step.call);
    }
  }
  return std::nullopt;
}

std::optional<wire::Call> HipLog::mover_of(uint64_t to, uint64_t from, uint64_t& finished) const {
  constexpr uint64_t kBatch = 64;
  const Ring<wire::Step> ring = steps();
  finished = std::max(finished, ring.first() - 1);
  for (uint64_t begin = finished + 1, last = ring.size(); begin <= last; begin += kBatch) {
    for (const wire::Step& step : ring.entries(begin, begin + kBatch - 1)) {
      const wire::Step::Transfer& transfer = step.transfer;
      const bool is_next = step.number == finished + 1;
      const bool matches =
          to - transfer.to < transfer.to_size && from - transfer.from < transfer.from_size;
      if (!is_next && !matches) continue;
      if (is_finished(transfer)) {
        if (is_next) ++finished;
      } else if (matches) {
        return call(step.call);
      }
    }
  }
  return std::nullopt;
}

std::vector<wire::Call> HipLog::movers_of(uint64_t to, std::optional<uint64_t> from) const {
  const Ring<wire::Step> ring = steps();
  std::array<std::vector<wire::Call>, 2> by_sides;
  for (const wire::Step& step : ring.entries(ring.first(), ring.size())) {
    const wire::Step::Transfer& transfer = step.transfer;
    const int sides = (to - transfer.to < transfer.to_size ? 1 : 0) +
                      (from && *from - transfer.from < transfer.from_size ? 1 : 0);
    const std::optional<wire::Call> mover = sides != 0 ? call(step.call) : std::nullopt;
    if (mover) by_sides[sides - 1].push_back(*mover);
  }
  return by_sides[by_sides[1].empty() ? 0 : 1];
}

std::optional<std::vector<wire::Step>> HipLog::steps_of(const wire::Call& call,
                                                        uint64_t after) const {
  const Ring<wire::Step> ring = steps();
  const uint64_t first = std::max(call.first_step, after + 1);
  std::vector<wire::Step> found = ring.entries(first, call.last_step);
  if (first <= call.last_step && first < ring.first()) return std::nullopt;
  std::erase_if(found, [&](const wire::Step& step) { return step.call != call.number; });
  return found;
}

std::vector<wire::Ordering> HipLog::orderings_after(uint64_t number) const {
  const Ring<wire::Ordering> ring(*this, member_at(offsetof(Layout, orderings)),
                                  decltype(Layout::orderings)::kCapacity);
  return ring.entries(number + 1, UINT64_MAX);
}

std::vector<wire::Allocation> HipLog::allocations() const {
  const auto count = read<uint64_t>(member_at(offsetof(Layout, allocation_count)));
  return read_array<wire::Allocation>(member_at(offsetof(Layout, allocations)), count.value_or(0));
}

std::vector<wire::Instance> HipLog::instances() const {
  const Ring<wire::Instance> ring(*this, member_at(offsetof(Layout, instances)),
                                  decltype(Layout::instances)::kCapacity);
  return ring.entries(1, ring.size());
}

std::optional<HipLog::Site> HipLog::site(uint64_t address) const {
  using wire::CallSite;
  const auto name = read<decltype(CallSite::function)>(address);
  const auto depth = read<uint64_t>(address + offsetof(CallSite, depth));
  if (!name || !depth || *depth > CallSite().return_addresses.size()) return std::nullopt;
  Site site{{name->data(), strnlen(name->data(), name->size())},
            read_array<uint64_t>(address + offsetof(CallSite, return_addresses), *depth)};
  return site.return_addresses.empty() ? std::nullopt : std::optional(std::move(site));
}

std::optional<HipLog::Kernel> HipLog::kernel(uint64_t address) const {
  const auto record = read<wire::Kernel>(address);
  if (!record) return std::nullopt;
  const std::vector<char> name = read_array<char>(record->name, record->name_length);
  return Kernel{{name.begin(), name.end()},
                read_array<wire::Kernel::Argument>(record->arguments, record->argument_count)};
}

}  // namespace wavestep::engine
