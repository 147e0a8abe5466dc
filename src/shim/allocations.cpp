#include "shim/allocations.h"

#include "shim/containers.h"

namespace wavestep::shim {
namespace {

using wire::Allocation;

constexpr uint64_t kRememberedFrees = 4096;

constinit Table living;  ///< From an address to its entry.
/// Entries of freed memory, oldest first. There cannot be more than the table has.
constinit Allocation** freed = nullptr;
constinit uint64_t first_freed = 0, freed_end = 0;

Allocation*& freed_slot(uint64_t position) {
  constexpr uint64_t kSlots = wire::HipLog::kAllocations;
  if (freed == nullptr) freed = static_cast<Allocation**>(reserve_zeros(kSlots * sizeof(void*)));
  return freed[position % kSlots];
}

Allocation* take_entry(wire::HipLog& log) {
  const bool is_full = log.allocation_count == log.allocations.size();
  if (freed_end - first_freed > (is_full ? 0 : kRememberedFrees)) return freed_slot(first_freed++);
  return is_full ? nullptr : &log.allocations[log.allocation_count++];
}

}  // namespace

void note_allocation(const wire::Call& call, const Operands& operands) {
  if (operands.subject == 0) return;
  wire::HipLog& log = hip_log();
  const LogLock lock;
  // One that is there already went in a way that is not logged, such as hipDeviceReset.
  auto* entry = object_at<Allocation>(living.find(operands.subject));
  if (entry == nullptr) entry = take_entry(log);
  if (entry == nullptr) return;
  *entry = {.address = operands.subject,
            .size = operands.size,
            .call = call.number,
            .site = call.site,
            .is_device_only = call.kind == wire::CallKind::AllocateDevice};
  living.set(operands.subject, address_of(entry));
}

uint64_t call_that_made(uint64_t address) {
  const LogLock lock;
  const auto* const entry = object_at<Allocation>(living.find(address));
  return entry != nullptr ? entry->call : 0;
}

Allocation* begin_free(uint64_t address) {
  const LogLock lock;
  return object_at<Allocation>(living.erase(address));
}

void finish_free(Allocation* allocation, uint64_t site) {
  if (allocation == nullptr) return;
  const LogLock lock;
  allocation->freed_at = site;
  freed_slot(freed_end++) = allocation;
}

void cancel_free(Allocation* allocation) {
  if (allocation == nullptr) return;
  const LogLock lock;
  living.set(allocation->address, address_of(allocation));
}

}  // namespace wavestep::shim
