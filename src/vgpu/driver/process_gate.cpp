#include "vgpu/driver/process_gate.h"

#include <sys/uio.h>

#include <ctime>

#include "vgpu/driver/gpu_model.h"

namespace wavestep::vgpu {
namespace {

/// One system call moves at most 2 GiB.
template <class Move>
size_t move_all(Move move, pid_t process, uint64_t address, ByteView local) {
  size_t done = 0;
  while (done < local.size()) {
    const iovec here{const_cast<std::byte*>(&local[done]), local.size() - done};
    const iovec there{reinterpret_cast<void*>(address + done), local.size() - done};
    const ssize_t moved = move(process, &here, 1, &there, 1, 0);
    if (moved <= 0) break;
    done += moved;
  }
  return done;
}

}  // namespace

uint64_t ProcessGate::system_clock() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return time.tv_sec * std::nano::den + time.tv_nsec;
}

uint64_t ProcessGate::shader_clock() { return system_clock() * (kShaderMegahertz / 100) / 10; }

uint64_t ProcessGate::real_time_clock() {
  return system_clock() / (std::nano::den / wire::kGpuClockHertz);
}

void ProcessGate::interrupt(uint32_t m0) {
  // Older device libraries send only the low byte of the id. A needless wake-up does no harm.
  constexpr uint32_t kIdsSent = 256;
  for (uint32_t id = m0 % kIdsSent; id < wire::EventTable::kCapacity; id += kIdsSent) {
    control_.events.raise(id);
  }
  control_.wave_interrupts.ring();
  control_.signal_changed.ring();
}

size_t ProcessGate::read_host(uint64_t address, ByteSpan out) {
  return move_all(process_vm_readv, process_, address, out);
}

size_t ProcessGate::write_host(uint64_t address, ByteView data) {
  return move_all(process_vm_writev, process_, address, data);
}

void ProcessGate::signal_changed(uint32_t event) {
  control_.events.raise(event);
  control_.signal_changed.ring();
}

void ProcessGate::memory_fault(uint64_t address, bool read_only, unsigned gpu) {
  if (has_faulted_.test_and_set()) return;  // The first ends the process.
  control_.events.report_fault(
      {.failure = {.NotPresent = read_only ? 0U : 1U, .ReadOnly = read_only ? 1U : 0U},
       .va = address,
       .gpu_id = gpu_id_of(gpu)});
}

}  // namespace wavestep::vgpu
