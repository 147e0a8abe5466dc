#include "target/virtual/wave_memory.h"

#include <algorithm>

#include "vgpu/device/observer.h"

namespace wavestep::target {
namespace {

size_t write_and_invalidate(vgpu::Machine& machine, uint64_t address, ByteView data) {
  const size_t written = machine.memory.write(address, data);
  if (written != 0) machine.code.invalidate();
  return written;
}

void announce(vgpu::Machine& machine, const vgpu::Edit& edit) {
  if (machine.observer) machine.observer->after_edit(edit);
}

}  // namespace

WaveMemory::Run WaveMemory::locate(Address address) const {
  const uint64_t offset = address.offset;
  const AddressRange private_memory = wave_.wave().state.private_memory;
  const unsigned lanes = wave_.wave().state.lane_count;
  switch (address.space) {
    case AddressSpace::Generic:
      if (vgpu::kLocalAperture.contains(offset)) {
        return locate({offset - vgpu::kLocalAperture.begin, AddressSpace::Local});
      }
      if (vgpu::kPrivateAperture.contains(offset)) {
        return locate({offset - vgpu::kPrivateAperture.begin, AddressSpace::PrivateLane});
      }
      break;
    case AddressSpace::Local: {
      const uint64_t size = wave_.workgroup->lds.size();
      return {address, size - std::min(offset, size)};
    }
    case AddressSpace::PrivateLane:
      if (lane_ >= lanes || offset >= private_memory.size() / lanes) return {};
      return {{private_memory.begin + vgpu::swizzle_private(offset, lane_, lanes)}, 4 - offset % 4};
    case AddressSpace::PrivateWave:
      if (offset >= private_memory.size()) return {};
      return {{private_memory.begin + offset}, private_memory.size() - offset};
    case AddressSpace::Global: break;
  }
  return {{offset}, UINT64_MAX};
}

template <class Move>
size_t WaveMemory::transfer(Address address, size_t size, Move move) const {
  size_t done = 0;
  while (done < size) {
    const Run run = locate(address + done);
    const size_t count = std::min(run.size, size - done);
    const size_t moved = count != 0 ? move(run.start, done, count) : 0;
    if (moved == 0) break;
    done += moved;
  }
  return done;
}

size_t WaveMemory::read(Address address, ByteSpan out) const {
  return transfer(address, out.size(), [&](Address from, size_t done, size_t count) {
    if (from.space == AddressSpace::Global) {
      return machine_.memory.read(from.offset, out.subspan(done, count));
    }
    std::copy_n(&wave_.workgroup->lds[from.offset], count, &out[done]);
    return count;
  });
}

size_t WaveMemory::write(Address address, ByteView data) const {
  return transfer(address, data.size(), [&](Address to, size_t done, size_t count) {
    if (to.space == AddressSpace::Global) {
      count = write_and_invalidate(machine_, to.offset, data.subspan(done, count));
    } else {
      std::copy_n(&data[done], count, &wave_.workgroup->lds[to.offset]);
    }
    announce(machine_,
             {.address = to, .size = count, .workgroup = wave_.workgroup, .wave = wave_.index});
    return count;
  });
}

size_t write_global_memory(vgpu::Machine& machine, uint64_t address, ByteView data) {
  const size_t written = write_and_invalidate(machine, address, data);
  announce(machine, {.address = {address}, .size = written});
  return written;
}

void write_wave_register(vgpu::Machine& machine, vgpu::WaveHandle wave, RegisterId id,
                         ByteView value) {
  wave.wave().state.write_register(id, value);
  announce(machine, {.written_register = id, .workgroup = wave.workgroup, .wave = wave.index});
}

}  // namespace wavestep::target
