#include "vgpu/check/memory/memory_check.h"

#include <algorithm>
#include <map>

#include "support/format.h"
#include "vgpu/check/memory/wave_check.h"
#include "vgpu/check/memory/wording.h"

namespace wavestep::vgpu {
namespace {

using findings::Finding;
using wire::MemoryNote;

class MemoryCheck final : public DeviceObserver {
 public:
  MemoryCheck(Machine& machine, findings::Client& client)
      : machine_(machine),
        process_{client.memory_facts(), CheckedAllocations(machine.memory, client.memory_facts()),
                 HostStores(client.memory_facts().pid()), Reporter(client),
                 client.kinds().has(findings::Kind::Uninitialized)} {}

  std::unique_ptr<TurnObserver> make_turn_observer() override {
    return std::make_unique<WaveCheck>(process_);
  }

  void dispatch_began(RunningDispatch& dispatch) override {
    const uint64_t changes = machine_.code.changes();
    if (std::exchange(code_changes_, changes) != changes) kernels_.clear();
    const uint64_t entry = dispatch.launch.entry();
    std::shared_ptr<KernelMemory>& kernel = kernels_[entry];
    if (!kernel) kernel = std::make_shared<KernelMemory>(process_.facts, entry);
    dispatch.attachments.get<CheckedDispatch>().kernel = kernel;
  }

  void mapped(const Mapping&) override { process_.allocations.note_change(); }
  void unmapped(const Mapping&) override { process_.allocations.note_change(); }

  void after_edit(const Edit& edit) override {
    if (edit.workgroup != nullptr) WaveCheck::after_edit(edit);
    if (edit.address.space == AddressSpace::Global)
      before_copy({.to = edit.address.offset, .size = edit.size});
  }

  void before_copy(const Copy& copy) override {
    for (uint64_t done = 0; done < copy.size;) {
      uint64_t size = copy.size - done;
      const auto to = allocation_at(copy.to + done, size);
      const auto from = copy.from ? allocation_at(*copy.from + done, size) : nullptr;
      copy_shadow(to.get(), to ? copy.to + done - to->range.begin : 0, from.get(),
                  from ? *copy.from + done - from->range.begin : 0, size, process_.host_stores);
      done += size;
    }
  }

  void note(const MemoryNote& note) override {
    using Verb = MemoryNote::Verb;
    if (note.verb == Verb::CopiedByHost) return;
    if (note.verb == Verb::Allocated) return add(note);
    if (note.verb == Verb::Read || note.verb == Verb::Written) return check_copy(note);
    const auto allocation = note.verb == Verb::Released ? process_.allocations.remove(note.address)
                                                        : process_.allocations.find(note.address);
    if (!allocation) return;
    if (note.verb == Verb::Released) {
      process_.host_stores.release(*allocation);
    } else if (note.verb == Verb::Exported) {
      allocation->is_exported = true;
    } else if (allocation->call == note.allocated_by) {
      allocation->first_stale_call = note.verb == Verb::FreedInStream ? note.call : 0;
      allocation->freed_at = note.site;
      if (note.verb == Verb::Freed) HostStores::discard(*allocation);
    }
  }

 private:
  /// The one that has the address. Cuts `size` down to the bytes for which the answer is the same.
  std::shared_ptr<CheckedAllocation> allocation_at(uint64_t address, uint64_t& size) {
    Territory territory = process_.allocations.territory_of(address);
    const bool is_inside = territory.allocation && territory.allocation->range.contains(address);
    const AddressRange alike = is_inside ? territory.allocation->range : territory.range;
    if (!alike.empty()) size = std::min(size, alike.end - address);
    return is_inside ? std::move(territory.allocation) : nullptr;
  }

  void add(const MemoryNote& note) {
    // A note is the program's word, so it is believed only within one mapping.
    const std::optional<Mapping> mapping = machine_.memory.mapping_at(note.address);
    if (!mapping || note.size == 0 || note.size > note.room ||
        note.room > mapping->window.range.end - note.address) {
      return;
    }
    auto allocation = std::make_shared<CheckedAllocation>();
    allocation->range = AddressRange{0, note.size} + note.address;
    allocation->padding_end = note.address + note.room;
    allocation->call = note.call;
    allocation->site = note.site;
    if (const Window& window = mapping->window; window.host != nullptr)
      allocation->host = window.host + (note.address - window.range.begin);
    if (process_.follows_writes) process_.host_stores.prepare(*allocation, note.is_device_only);
    process_.allocations.add(allocation);
  }

  void check_copy(const MemoryNote& note) {
    const bool writes = note.verb == MemoryNote::Verb::Written;
    const std::string deed = deed_of(writes ? Direction::Store : Direction::Load, note.size);
    const auto report = [&](findings::Kind kind, const Reporter::Describe& describe) {
      process_.reporter.report(kind, note.site, 2 * note.node + writes, [&](Finding& finding) {
        describe(finding);
        if (note.node == 0) return;
        finding.notes.push_back(
            strfmt("Graph {}, launch {}, node {}.", note.graph, note.launch, note.node));
        if (note.node_site != 0)
          finding.others.push_back({.deed = "the node was made", .site = note.node_site});
      });
    };
    const AddressRange bytes = AddressRange{0, note.size} + note.address;
    if (note.variable != 0) {
      const AddressRange variable = AddressRange{0, note.room} + note.variable;
      if (encloses(variable, bytes)) return;
      return report(findings::Kind::OutOfBounds, [&](Finding& finding) {
        finding.what = describe_overrun(deed, bytes, variable);
        finding.address = {note.variable};
      });
    }
    const auto allocation = process_.allocations.territory_of(note.address).allocation;
    if (!allocation) return;
    if (allocation->freed_at != 0 && allocation->range.contains(note.address)) {
      report(findings::Kind::UseAfterFree, [&](Finding& finding) {
        blame_use_after_free(finding, deed, note.address, allocation->object());
      });
    } else if (!encloses(allocation->range, bytes) || bytes.empty()) {
      report(findings::Kind::OutOfBounds, [&](Finding& finding) {
        const auto nearest = process_.allocations.nearest(note.address);
        blame_overrun(finding, deed, {note.address}, note.size,
                      (nearest ? nearest : allocation)->object());
      });
    }
  }

  Machine& machine_;
  CheckedProcess process_;
  // Under the device's lock.
  std::map<uint64_t, std::shared_ptr<KernelMemory>> kernels_;  ///< By entry.
  uint64_t code_changes_ = 0;
};

}  // namespace

std::unique_ptr<DeviceObserver> make_memory_check(Machine& machine, findings::Client& client) {
  return std::make_unique<MemoryCheck>(machine, client);
}

}  // namespace wavestep::vgpu
