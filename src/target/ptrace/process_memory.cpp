#include "target/ptrace/process_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <ranges>

#include "support/error.h"
#include "target/ptrace/proc_files.h"

namespace wavestep::target {
namespace {

constexpr std::byte kInt3{0xcc};

// Unlike process_vm_writev, this file can write to read-only code.
UniqueFd open_memory(pid_t process) {
  return UniqueFd(open(strfmt("/proc/{}/mem", process).c_str(), O_RDWR | O_CLOEXEC));
}

size_t put(const UniqueFd& file, uint64_t address, ByteView data) {
  return std::max<ssize_t>(0, pwrite(file.get(), data.data(), data.size(), address));
}

auto within(auto& traps, AddressRange range) {
  return std::ranges::subrange(traps.lower_bound(range.begin),
                               traps.lower_bound(std::max(range.begin, range.end)));
}

}  // namespace

ProcessMemory::ProcessMemory(pid_t process) : thread_(process), file_(open_memory(process)) {
  if (!file_) fail_with_errno(strfmt("Cannot open the memory of process {}", process));
}

size_t ProcessMemory::read(uint64_t address, ByteSpan out) const {
  // Not through the file, which reads zeros from addresses that are only reserved. A page at a
  // time, so that a read ends exactly at a fault.
  size_t count = 0;
  while (count < out.size()) {
    const size_t size = std::min(out.size() - count, kPageSize - (address + count) % kPageSize);
    const iovec here{out.data() + count, size};
    const iovec there{reinterpret_cast<void*>(address + count), size};
    if (process_vm_readv(thread_, &here, 1, &there, 1, 0) < 0) break;
    count += size;
  }
  for (const auto& [at, trap] : within(traps_, {address, address + count})) {
    out[at - address] = trap.original;
  }
  return count;
}

size_t ProcessMemory::write(uint64_t address, ByteView data) {
  Bytes patched(data.begin(), data.end());
  for (auto& [at, trap] : within(traps_, {address, address + data.size()})) {
    trap.original = patched[at - address];
    if (!lifted_.contains(at)) patched[at - address] = kInt3;
  }
  return put(file_, address, patched);
}

void ProcessMemory::plant(uint64_t address) {
  if (!has_trap(address)) {
    Trap trap;
    if (read(address, writable_bytes_of(trap.original)) == 0 ||
        put(file_, address, bytes_of(lifted_.contains(address) ? trap.original : kInt3)) == 0) {
      fail_to_access({address});
    }
    traps_.emplace(address, trap);
  }
  ++traps_[address].users;
}

void ProcessMemory::remove(uint64_t address) {
  const auto found = traps_.find(address);
  if (found == traps_.end() || --found->second.users > 0) return;
  put(file_, address, bytes_of(found->second.original));
  traps_.erase(found);
  removed_.insert(address);
}

void ProcessMemory::forget(AddressRange range) {
  const auto gone = within(traps_, range);
  traps_.erase(gone.begin(), gone.end());
}

bool ProcessMemory::had_trap(uint64_t address) const {
  std::byte current{};
  return removed_.contains(address) && read(address, writable_bytes_of(current)) == 1 &&
         current != kInt3;
}

void ProcessMemory::lift(AddressRange range) {
  lifted_ = range;
  for (const auto& [at, trap] : within(traps_, range)) put(file_, at, bytes_of(trap.original));
}

void ProcessMemory::replant() {
  for (const auto& [at, trap] : within(traps_, std::exchange(lifted_, {})))
    put(file_, at, bytes_of(kInt3));
}

void ProcessMemory::clean_copy(pid_t child) const {
  const UniqueFd copy = open_memory(child);
  for (const auto& [at, trap] : traps_) put(copy, at, bytes_of(trap.original));
  // The fork may have come before a removal that we made before hearing of it.
  for (const uint64_t at : removed_) {
    std::byte code{};
    if (pread(copy.get(), &code, 1, at) == 1 && code == kInt3 &&
        read(at, writable_bytes_of(code)) == 1) {
      put(copy, at, bytes_of(code));
    }
  }
}

std::optional<uint64_t> ProcessMemory::system_call_site() {
  const auto is_site = [&](uint64_t address) {
    uint16_t code = 0;  // Through the file, so as to see traps.
    return pread(file_.get(), &code, sizeof code, address) > 0 && code == kSystemCallInstruction;
  };
  if (system_call_site_ && is_site(*system_call_site_)) return system_call_site_;

  // From the top, where the vDSO and the dynamic linker are: both stay, and both make calls.
  const std::vector<Mapping> mappings = mappings_of(thread_, false);
  for (auto mapping = mappings.rbegin(); mapping != mappings.rend(); ++mapping) {
    if (mapping->protection != (PROT_READ | PROT_EXEC)) continue;
    Bytes code(mapping->range.size());
    code.resize(read(mapping->range.begin, code));
    for (size_t at = 0; at + 1 < code.size(); ++at) {
      if (to_unsigned(ByteView(code).subspan(at, 2)) == kSystemCallInstruction &&
          is_site(mapping->range.begin + at)) {
        return system_call_site_ = mapping->range.begin + at;
      }
    }
  }
  return std::nullopt;
}

}  // namespace wavestep::target
