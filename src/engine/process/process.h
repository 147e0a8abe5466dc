#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "engine/process/thread_table.h"
#include "engine/process/wave_geometry.h"
#include "engine/program/program.h"
#include "target/gpu.h"
#include "target/host.h"

namespace wavestep::engine {

class Origins;

/// One run of the program: its host and its GPUs behind one set of calls that take any thread.
class Process {
 public:
  Process(Program& program, std::unique_ptr<target::Host> host, std::unique_ptr<target::Gpu> gpu);

  Program& program() { return program_; }
  target::Host& host() { return *host_; }
  target::Gpu& gpu() { return *gpu_; }
  ThreadTable& threads() { return threads_; }
  Origins& origins() { return *origins_; }
  /// The GPU's, unless it has none or that is not to be used.
  target::CallHistory* call_history() { return uses_history_ ? gpu_->call_history() : nullptr; }
  void set_uses_call_history(bool is_used) { uses_history_ = is_used; }

  /// Brings the table up to date with the waves that exist now.
  void refresh_threads();
  /// The table's entry for a thread, which is made if need be.
  KnownThread& known(const Thread& thread);
  bool is_alive(const Thread& thread);
  /// Whether its registers can be read just now.
  bool is_halted(const Thread& thread);

  /// Whether the GPU is shown as it was. The host never is.
  bool is_in_past();
  /// Throws in the past.
  void require_present();

  std::optional<Bytes> read_register(const Thread& thread, RegisterId id);
  void write_register(const Thread& thread, RegisterId id, ByteView value);
  uint64_t pc(const Thread& thread);
  /// A wave's EXEC. A host thread has one lane.
  LaneMask active_lanes(const Thread& thread);

  /// Throw if the wave is gone.
  /// A stray wave's is blank.
  target::Dispatch dispatch_of(const target::Wave& wave);
  WaveGeometry geometry_of(const target::Wave& wave) { return {wave, dispatch_of(wave)}; }
  target::Agent agent_of(const target::Wave& wave);

  /// Where a wave's flat pointer leads.
  Address resolve(const Thread& thread, Address address);
  /// Memory as a lane sees it; global memory is the same for all. Give the number of bytes moved.
  size_t read_memory(const Thread& thread, unsigned lane, Address address, ByteSpan out);
  size_t write_memory(const Thread& thread, unsigned lane, Address address, ByteView data);
  size_t read_global(uint64_t address, ByteSpan out);
  size_t write_global(uint64_t address, ByteView data);
  /// How often the debugger has changed memory or a register.
  uint64_t writes() const { return writes_; }
  /// Is told of each `write_memory`, with the address resolved.
  using WriteObserver = std::function<void(const Thread&, unsigned lane, Address, size_t size)>;
  void set_write_observer(WriteObserver observer) { write_observer_ = std::move(observer); }

  template <class T>
  std::optional<T> read_global(uint64_t address) {
    T object{};
    if (read_global(address, writable_bytes_of(object)) != sizeof object) return std::nullopt;
    return object;
  }
  /// Up to the first zero byte, fault or `limit`.
  std::string read_string(uint64_t address, size_t limit);

  /// Nothing if the bytes there are no instruction. Throws if they cannot be read.
  std::optional<symbols::Instruction> instruction_at(uint64_t address, const Thread& thread);

 private:
  Program& program_;
  // The host goes first at the end, so that the program never sees its GPU vanish.
  std::unique_ptr<target::Gpu> gpu_;
  std::unique_ptr<target::Host> host_;
  ThreadTable threads_;
  std::vector<target::Agent> agents_;
  std::shared_ptr<Origins> origins_;
  uint64_t writes_ = 0;
  WriteObserver write_observer_;
  bool uses_history_ = true;
};

/// Keeps every wave still for as long as it lives, unless `process` is null.
class [[nodiscard]] GpuHold {
 public:
  explicit GpuHold(Process* process) : process_(process) {
    if (process_ != nullptr) process_->gpu().hold();
  }
  GpuHold(const GpuHold&) = delete;
  GpuHold& operator=(const GpuHold&) = delete;
  ~GpuHold() {
    if (process_ != nullptr) process_->gpu().release();
  }

 private:
  Process* process_;
};

}  // namespace wavestep::engine
