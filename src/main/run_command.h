#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "main/gpu_options.h"
#include "support/child_process.h"

namespace wavestep {
namespace vgpu {
struct Process;
}  // namespace vgpu

struct RunOptions {
  std::vector<std::string> command;  ///< The program, then its arguments.
  GpuOptions gpu;
  std::optional<std::string> core;  ///< The file to write if a kernel faults.
};

/// Takes part in an untraced run.
class RunObserver {
 public:
  virtual ~RunObserver() = default;

  /// The program has an id, and is about to run.
  virtual void started(pid_t program) = 0;
  /// For each process that uses the GPU, on the thread that serves it, before it has a queue.
  virtual void connected(vgpu::Process& process) = 0;
  /// Whether it has a report of its own for the fault of this instruction.
  virtual bool explains_fault_at(uint64_t pc) = 0;
};

/// Runs a program on the virtual GPU, untraced. Gives the status as waitpid(2) would, once nothing
/// of the program is left. Throws if it cannot be started.
int run_to_end(const RunOptions& options, RunObserver* observer = nullptr);
/// The exit status in such a status. If it has a signal instead, that ends this process too.
int exit_as(int status);

/// `wavestep run`: ends as the program does.
int run_command(const RunOptions& options);

}  // namespace wavestep
