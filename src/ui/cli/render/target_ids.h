#pragma once

#include <string>

#include "engine/process/process.h"

// ROCgdb's names for threads and GPU objects.

namespace wavestep::cli {

template <class Id>
uint64_t number_of(Id id) {
  return static_cast<uint64_t>(id);
}

std::string target_id(const target::Agent& agent);
std::string target_id(const target::Queue& queue);
std::string target_id(const target::Dispatch& dispatch);
std::string target_id(const engine::KnownThread& thread);
std::string lane_id(engine::Process& process, const target::Wave& wave, unsigned lane);

/// A host thread's own name, or a wave's kernel in at most 16 characters. Empty if it has none.
std::string thread_name(engine::Process& process, const engine::Thread& thread);
/// The same for a list of threads, in which the thousands of waves of a dispatch have one name.
class ThreadNames {
 public:
  explicit ThreadNames(engine::Process& process) : process_(process) {}

  const std::string& of(const engine::Thread& thread);

 private:
  engine::Process& process_;
  target::DispatchId dispatch_{};
  std::string name_;
};

/// `Thread 9 "scale"`
std::string thread_title(engine::Process& process, const engine::KnownThread& thread);
/// "9, lane 4 (AMDGPU Lane ...)" or "1 (Thread ...)"
std::string focus_description(engine::Process& process, const engine::KnownThread& thread);

inline constexpr const char* kHostArchitecture = "i386:x86-64";
/// That, or "amdgcn:gfx942".
std::string architecture_of(engine::Process& process, const engine::Thread& thread);

/// The name of a wave whose kernel is called `kernel`, with no scopes or template arguments.
std::string shortened_kernel_name(std::string_view kernel);

}  // namespace wavestep::cli
