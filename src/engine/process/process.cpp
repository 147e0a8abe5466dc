#include "engine/process/process.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/launches/origins.h"
#include "support/error.h"
#include "target/recording.h"

namespace wavestep::engine {
namespace {

constexpr uint64_t kApertureSize = uint64_t{1} << 32;
/// The GPU shares all of the host's address space, so its apertures lie above that.
constexpr uint64_t kLowestAperture = uint64_t{1} << 47;

}  // namespace

Process::Process(Program& program, std::unique_ptr<target::Host> host,
                 std::unique_ptr<target::Gpu> gpu)
    : program_(program), gpu_(std::move(gpu)), host_(std::move(host)) {
  origins_ = std::make_shared<Origins>(
      program, [this](uint64_t address, ByteSpan out) { return read_global(address, out); });
  threads_.add(Thread::of_host(host_->pid()));
}

void Process::refresh_threads() {
  for (const pid_t id : host_->threads()) known(Thread::of_host(id));
  threads_.set_waves(gpu_->waves());
}

KnownThread& Process::known(const Thread& thread) {
  // A new wave's siblings are numbered with it, so that numbers follow the order of launch.
  if (thread.is_wave() && threads_.find(thread) == nullptr) threads_.set_waves(gpu_->waves());
  KnownThread& entry = threads_.add(thread);
  if (!thread.is_wave() && entry.thread_pointer == 0 && host_->is_halted(thread.host_id)) {
    entry.thread_pointer = to_unsigned(read_register(thread, x86::kFsBase).value_or(Bytes{}));
  }
  return entry;
}

bool Process::is_alive(const Thread& thread) {
  if (thread.is_wave()) return gpu_->find_wave(thread.wave.id).has_value();
  return std::ranges::count(host_->threads(), thread.host_id) != 0;
}

bool Process::is_halted(const Thread& thread) {
  return thread.is_wave() ? gpu_->is_halted(thread.wave.id) : host_->is_halted(thread.host_id);
}

bool Process::is_in_past() {
  const target::Recording* const recording = gpu_->recording();
  return recording != nullptr && recording->is_in_past();
}

void Process::require_present() {
  if (!is_in_past()) return;
  fail(
      "The program cannot be changed from the past, which is only a view of the recording.\n"
      "Use \"record goto end\" to return to the present.");
}

std::optional<Bytes> Process::read_register(const Thread& thread, RegisterId id) {
  return thread.is_wave() ? gpu_->read_register(thread.wave.id, id)
                          : host_->read_register(thread.host_id, id);
}

void Process::write_register(const Thread& thread, RegisterId id, ByteView value) {
  require_present();
  ++writes_;
  if (thread.is_wave()) {
    gpu_->write_register(thread.wave.id, id, value);
  } else {
    host_->write_register(thread.host_id, id, value);
  }
}

uint64_t Process::pc(const Thread& thread) {
  return to_unsigned(read_register(thread, thread.is_wave() ? amdgpu::kPc : x86::kRip).value());
}

LaneMask Process::active_lanes(const Thread& thread) {
  if (!thread.is_wave()) return lane_bit(0);
  const RegisterId exec = amdgpu::exec(thread.wave.lane_count);
  return to_unsigned(read_register(thread, exec).value());
}

target::Dispatch Process::dispatch_of(const target::Wave& wave) {
  if (wave.is_stray()) return {.queue = wave.queue, .agent = wave.agent};
  const std::optional<target::Dispatch> dispatch = gpu_->find_dispatch(wave.dispatch);
  if (!dispatch) fail("The wave has exited.");
  return *dispatch;
}

target::Agent Process::agent_of(const target::Wave& wave) {
  if (agents_.empty()) agents_ = gpu_->agents();
  const auto agent = std::ranges::find(agents_, wave.agent, &target::Agent::id);
  if (agent == agents_.end()) fail("The wave has exited.");
  return *agent;
}

Address Process::resolve(const Thread& thread, Address address) {
  if (address.space != AddressSpace::Global && address.space != AddressSpace::Generic) {
    return address;
  }
  // Upstream compilers do not mark flat pointers, so on a wave any 64-bit address may be one.
  if (thread.is_wave() && address.offset >= kLowestAperture) {
    const target::Agent agent = agent_of(thread.wave);
    if (const uint64_t offset = address.offset - agent.local_aperture; offset < kApertureSize) {
      return {offset, AddressSpace::Local};
    }
    if (const uint64_t offset = address.offset - agent.private_aperture; offset < kApertureSize) {
      return {offset, AddressSpace::PrivateLane};
    }
  }
  return {address.offset, AddressSpace::Global};
}

size_t Process::read_memory(const Thread& thread, unsigned lane, Address address, ByteSpan out) {
  address = resolve(thread, address);
  if (address.space == AddressSpace::Global) return read_global(address.offset, out);
  return thread.is_wave() ? gpu_->read_memory(thread.wave.id, lane, address, out) : 0;
}

size_t Process::write_memory(const Thread& thread, unsigned lane, Address address, ByteView data) {
  require_present();
  ++writes_;
  address = resolve(thread, address);
  const size_t count = address.space == AddressSpace::Global ? write_global(address.offset, data)
                       : thread.is_wave() ? gpu_->write_memory(thread.wave.id, lane, address, data)
                                          : 0;
  if (write_observer_ && count > 0) write_observer_(thread, lane, address, count);
  return count;
}

// The GPU is asked first: the host has no access to device memory without a large BAR.
size_t Process::read_global(uint64_t address, ByteSpan out) {
  const size_t count = gpu_->read_global(address, out);
  return count + host_->read_memory(address + count, out.subspan(count));
}

size_t Process::write_global(uint64_t address, ByteView data) {
  require_present();
  ++writes_;
  const size_t count = gpu_->write_global(address, data);
  if (count == data.size()) return count;
  // The host's writes ignore protection, and would succeed at addresses that are only reserved.
  Bytes readable(data.size() - count);
  readable.resize(host_->read_memory(address + count, readable));
  return count + host_->write_memory(address + count, data.subspan(count, readable.size()));
}

std::string Process::read_string(uint64_t address, size_t limit) {
  std::string text;
  std::array<char, 256> chunk{};
  while (text.size() < limit) {
    const size_t count = read_global(address + text.size(), writable_bytes_of(chunk));
    const size_t length = strnlen(chunk.data(), count);
    text.append(chunk.data(), length);
    if (length < chunk.size()) break;
  }
  return text.substr(0, limit);
}

std::optional<symbols::Instruction> Process::instruction_at(uint64_t address,
                                                            const Thread& thread) {
  Bytes code(symbols::Disassembler::kMaxInstructionSize);
  code.resize(read_global(address, code));
  if (code.empty()) fail_to_access({address});
  const std::string processor = thread.is_wave() ? agent_of(thread.wave).architecture : "x86-64";
  return program_.disassembler(processor, program_.image_at(address)).decode(code, address);
}

}  // namespace wavestep::engine
