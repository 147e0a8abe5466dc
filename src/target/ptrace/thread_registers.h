#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <optional>

#include "support/bytes.h"
#include "support/dwarf_registers.h"

namespace wavestep::target {

/// The registers of a thread in a ptrace stop. The general ones are fetched once for each stop.
class ThreadRegisters {
 public:
  explicit ThreadRegisters(pid_t thread) : thread_(thread) {}

  /// All zero if the thread was killed meanwhile, as it can be at any time; its exit follows.
  const user_regs_struct& general();
  void set_general(const user_regs_struct& values);

  uint64_t pc() { return general().rip; }
  void set_pc(uint64_t pc);

  std::optional<Bytes> read(RegisterId id);
  void write(RegisterId id, ByteView value);

  Bytes save();
  void restore(ByteView saved);

  /// Whether the kernel will start a system call again when the thread resumes.
  bool in_interrupted_system_call();

  /// A few calls fail with EINTR at any stop. This has them start again unless a handler runs.
  void repeat_abandoned_wait();

  /// PKRU, which holds two bits for each protection key.
  uint32_t key_rights() const;
  /// Changes the bits in `mask`.
  void set_key_rights(uint32_t mask, uint32_t rights) const;

  /// Writes changes back and forgets the rest; the thread is about to move.
  void flush();

 private:
  pid_t thread_;
  std::optional<user_regs_struct> general_;
  bool changed_ = false;
};

}  // namespace wavestep::target
