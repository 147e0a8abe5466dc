#pragma once

#include <mutex>
#include <vector>

#include "engine/launches/origins.h"
#include "target/untraced_process.h"

namespace wavestep::engine {

/// The code and the log of HIP calls of a process that runs on its own. It shares no module with a
/// debugger, so the GPU's threads can ask it, one at a time. Files that cannot be opened are left
/// out, and answers then have addresses for names.
class UntracedProgram {
 public:
  /// Holds the lock.
  class [[nodiscard]] Access {
   public:
    const Program& program() const { return owner_.program_; }
    const HipLog& log() const { return owner_.origins_.log(); }
    Origins& origins() const { return owner_.origins_; }

   private:
    friend UntracedProgram;
    explicit Access(UntracedProgram& owner) : owner_(owner), lock_(owner.mutex_) {}

    UntracedProgram& owner_;
    std::unique_lock<std::mutex> lock_;
  };

  explicit UntracedProgram(target::UntracedProcess process);

  pid_t pid() const { return process_.pid; }

  /// Enough for the log.
  Access with_log();
  /// With the code objects that are loaded now, which costs a few system calls for each.
  Access with_gpu_code();
  /// With the host's libraries too.
  Access with_all_code();

 private:
  void find_host_images();
  void find_code_objects();

  const target::UntracedProcess process_;
  std::mutex mutex_;
  Program program_;
  Origins origins_;
  std::vector<target::CodeObject> loaded_;
};

}  // namespace wavestep::engine
