#include "target/ptrace/ptrace_host.h"

#include <elf.h>

#include <fstream>

#include "support/error.h"

namespace wavestep::target {

std::vector<pid_t> PtraceHost::threads() const {
  std::vector<pid_t> ids;
  ids.reserve(threads_.size());
  for (const auto& [id, thread] : threads_) ids.push_back(id);
  return ids;
}

bool PtraceHost::is_halted(pid_t thread) const {
  const auto found = threads_.find(thread);
  return found != threads_.end() && !found->second.moving;
}

std::string PtraceHost::thread_name(pid_t thread) const {
  std::string name;
  std::getline(std::ifstream(strfmt("/proc/{}/task/{}/comm", pid(), thread)), name);
  return name;
}

std::string PtraceHost::executable() const { return executable_of(pid_); }

std::optional<uint64_t> PtraceHost::auxiliary_value(uint64_t type) const {
  std::ifstream file(strfmt("/proc/{}/auxv", pid()), std::ios::binary);
  for (Elf64_auxv_t entry{}; file.read(reinterpret_cast<char*>(&entry), sizeof entry);) {
    if (entry.a_type == type) return entry.a_un.a_val;
  }
  return std::nullopt;
}

void PtraceHost::insert_breakpoint(uint64_t address) {
  if (space_->breakpoints.contains(address)) return;
  space_->memory.plant(address);
  space_->breakpoints.insert(address);
}

void PtraceHost::remove_breakpoint(uint64_t address) {
  if (space_->breakpoints.erase(address) != 0) space_->memory.remove(address);
}

void PtraceHost::forget_breakpoints(AddressRange range) {
  std::erase_if(space_->breakpoints, [&](uint64_t address) { return range.contains(address); });
  space_->memory.forget(range);
  space_->detours.forget(range);
}

std::vector<HostWatchGap> PtraceHost::set_watches(std::span<const HostWatch> watches) {
  hold();
  std::vector<HostWatchGap> gaps;
  if (!threads_.empty()) {
    gaps = space_->watches.set(watches, threads_, space_->memory, space_->lender == 0);
  }
  release();
  return gaps;
}

TracedThread* PtraceHost::find(pid_t thread) {
  const auto found = threads_.find(thread);
  return found == threads_.end() ? nullptr : &found->second;
}

TracedThread& PtraceHost::halted(pid_t id) {
  TracedThread* thread = find(id);
  if (thread == nullptr) fail("Thread {} has exited.", id);
  if (thread->moving) fail("Selected thread is running.");
  return *thread;
}

std::optional<Bytes> PtraceHost::read_register(pid_t thread, RegisterId id) {
  return halted(thread).registers.read(id);
}

void PtraceHost::write_register(pid_t thread, RegisterId id, ByteView value) {
  halted(thread).registers.write(id, value);
}

SavedThread PtraceHost::save_thread(pid_t id) {
  TracedThread& thread = halted(id);
  return {.registers = thread.registers.save(),
          .is_stopped = thread.stopped,
          .passed_breakpoint = std::exchange(thread.passed, {})};
}

void PtraceHost::restore_thread(pid_t id, const SavedThread& saved) {
  TracedThread& thread = halted(id);
  thread.registers.restore(saved.registers);
  set_motion(thread, Motion::run());
  thread.stopped = saved.is_stopped;
  thread.passed = saved.passed_breakpoint;
}

size_t PtraceHost::read_memory(uint64_t address, ByteSpan out) {
  return space_->memory.read(address, out);
}

size_t PtraceHost::write_memory(uint64_t address, ByteView data) {
  space_->detours.forget({address, address + data.size()});
  return space_->memory.write(address, data);
}

}  // namespace wavestep::target
